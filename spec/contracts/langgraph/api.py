"""`Api`: the sync or the async methods of an object that may have both."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sessiontck.spec.contract import Operation


class Api:
    """Has each of `operations` under its sync name, or None where `target` has no such method.

    With `needs_loop`, the sync methods run on another thread: those of an async saver wait for its
    event loop, which must be running meanwhile.
    """

    def __init__(
        self, target: Any, operations: Mapping[str, Operation], is_async: bool, needs_loop: bool
    ) -> None:
        self.target, self.is_async, self.needs_loop = target, is_async, needs_loop
        self._hidden_names = {operation.async_name for operation in operations.values()}
        for name, operation in operations.items():
            method = getattr(target, (is_async and operation.async_name) or name, None)
            if method and operation.async_name and needs_loop and not is_async:
                method = _run_in_thread(method)
            setattr(self, name, method)

    def __getattr__(self, name: str) -> Any:
        """A user's own check may call what else `target` has."""
        if name.startswith("_") or name in self._hidden_names:
            raise AttributeError(name)
        return getattr(self.target, name)


def _run_in_thread(method: Callable[..., Any]) -> Callable[..., Any]:
    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        def call_sync() -> Any:
            reply = method(*arguments, **keywords)
            return list(reply) if isinstance(reply, Iterator) else reply

        return await asyncio.to_thread(call_sync)

    return call_async

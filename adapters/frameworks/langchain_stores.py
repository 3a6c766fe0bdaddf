"""LangChain's `BaseChatMessageHistory`: one object for each session."""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial, partialmethod
from pathlib import Path
from typing import Any

from sessiontck.adapters.frameworks.chat_transcripts import unwrap_messages, wrap_messages
from sessiontck.adapters.frameworks.session_pool import AsyncSessionPool, SessionPool
from sessiontck.spec.adapter import Bridge
from sessiontck.spec.contracts.langchain import import_messages
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.factories import needs_loop

# The SQL and PostgreSQL histories raise such a ValueError if their connection is of the other kind.
_WRONG_MODE = re.compile(r"\ba?sync\b")


def langchain(factory: Callable[[Path, str], Any]) -> Bridge:
    """`factory(location, session_id)` must return a `BaseChatMessageHistory`."""

    def open_store(location: Path) -> _Histories:
        return _Histories(partial(factory, location))

    def open_transcripts(location: Path) -> _Transcripts:
        return _Transcripts(open_store(location))

    probes = {"atomic_batch": _Histories.probe_batches}
    return Bridge(open_transcripts, "langchain", open_store, probes)


class _NeedsLoop(NotImplementedError):
    """The history is opened asynchronously, so only its async methods are called."""


class _Histories:
    """The `langchain` contract: each method finds the session's history, and calls it."""

    def __init__(self, factory: Callable[[str], Any]) -> None:
        self._factory = factory
        self._pool = SessionPool(self._create_source, "clear")
        self._async_pool = AsyncSessionPool(self._take_source, "clear")
        self._unopened: dict[str, Any] = {}
        self._needs_loop = False

    def _call_sync(self, name: str, session_id: str, *arguments: Any) -> Any:
        with self._pool.use_session(session_id) as history, _translate_wrong_mode():
            return (
                history.messages if name == "messages" else _get_method(history, name)(*arguments)
            )

    async def _call_async(self, name: str, session_id: str, *arguments: Any) -> Any:
        async with AsyncExitStack() as stack:
            try:
                history = stack.enter_context(self._pool.use_session(session_id))
            except _NeedsLoop:
                history = await stack.enter_async_context(self._async_pool.use_session(session_id))
            with _translate_wrong_mode():
                return await _get_method(history, name)(*arguments)

    messages = partialmethod(_call_sync, "messages")
    add_message = partialmethod(_call_sync, "add_message")
    add_messages = partialmethod(_call_sync, "add_messages")
    add_user_message = partialmethod(_call_sync, "add_user_message")
    add_ai_message = partialmethod(_call_sync, "add_ai_message")
    clear = partialmethod(_call_sync, "clear")
    aget_messages = partialmethod(_call_async, "aget_messages")
    aadd_messages = partialmethod(_call_async, "aadd_messages")
    aclear = partialmethod(_call_async, "aclear")

    def probe_batches(self) -> str | None:
        """Return why a batch cannot be atomic, or None. The checks report a factory that raises."""
        with suppress(Exception), self._pool.use_session("s") as history:
            if _overrides(history, "add_message") and not _overrides(history, "add_messages"):
                return "it inherits add_messages, which adds one message at a time"
        return None

    def close(self) -> Awaitable[None] | None:
        self._pool.close()
        return self._async_pool.aclose() if self._needs_loop else None

    def _create_source(self, session_id: str) -> Any:
        if not self._needs_loop:
            if not needs_loop(source := self._factory(session_id)):
                return source
            self._needs_loop, self._unopened[session_id] = True, source
        raise _NeedsLoop

    def _take_source(self, session_id: str) -> Any:
        source = self._unopened.pop(session_id, None)
        return self._factory(session_id) if source is None else source


def _overrides(history: object, name: str) -> bool:
    method = getattr(type(history), name, None)
    qualified_name = getattr(method, "__qualname__", "")
    return method is not None and qualified_name != f"BaseChatMessageHistory.{name}"


def _get_method(history: object, name: str) -> Any:
    if not hasattr(history, name):
        raise NotImplementedError(f"the history has no {name}()")
    return getattr(history, name)


@contextmanager
def _translate_wrong_mode() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if type(error) is ValueError and _WRONG_MODE.search(str(error)):
            raise NotImplementedError(str(error)) from error
        raise


class _Transcripts:
    """Calls the sync methods, or returns a coroutine where a history has only the async ones."""

    def __init__(self, histories: _Histories) -> None:
        self._histories, self.close = histories, histories.close
        self._wrap = partial(wrap_messages, import_messages().HumanMessage)

    def append(self, session_id: str, messages: list[Message]) -> Any:
        batch = self._wrap(messages)
        with suppress(NotImplementedError):
            return self._histories.add_messages(session_id, batch)
        with suppress(NotImplementedError):  # Old releases have no add_messages.
            for message in batch:
                self._histories.add_message(session_id, message)
            return None
        return self._histories.aadd_messages(session_id, batch)

    def read(self, session_id: str, last: int | None = None) -> Any:
        with suppress(NotImplementedError):
            return unwrap_messages(self._histories.messages(session_id), last)
        return self._read_async(session_id, last)

    def delete(self, session_id: str) -> Any:
        with suppress(NotImplementedError):
            return self._histories.clear(session_id)
        return self._histories.aclear(session_id)

    async def _read_async(self, session_id: str, last: int | None) -> list[Any]:
        return unwrap_messages(await self._histories.aget_messages(session_id), last)

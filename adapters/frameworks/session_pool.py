"""Pools for the frameworks whose stores are one object for each session.

A pool keeps each object, as an application would, so that the object's own caches are tested. Each
may have connections of its own, and checks use thousands of ids. So idle objects are closed only
above a file descriptor limit, since closing an in-memory session would empty it.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from sessiontck.adapters.frameworks.native_store import open_native_store, require_method
from sessiontck.spec.factories import open_result

_SPARE_DESCRIPTORS = 64


@dataclass
class _Entry:
    open_lock: Any
    """Concurrent callers must share one object."""
    stack: Any
    session: Any = None
    caller_count: int = 0


class _Pool:
    _lock_type: Callable[[], Any]
    _stack_type: type

    def __init__(self, factory: Callable[[str], Any], method: str) -> None:
        """`factory(session_id)` must give an object that has the attribute `method`."""
        self._factory, self._method = factory, method
        self._entries: dict[str, _Entry] = {}  # The least recently used comes first.
        self._entries_lock = threading.Lock()
        self._max_descriptors = _count_descriptors() + _SPARE_DESCRIPTORS

    @contextmanager
    def _borrow_entry(self, session_id: str) -> Iterator[_Entry]:
        with self._entries_lock:
            entry = self._entries.pop(session_id, None)
            entry = entry or _Entry(type(self)._lock_type(), self._stack_type())
            self._entries[session_id] = entry
            entry.caller_count += 1
        try:
            yield entry
        finally:
            with self._entries_lock:
                entry.caller_count -= 1

    def _evict_idle_entries(self) -> Iterator[_Entry]:
        while _count_descriptors() > self._max_descriptors:
            with self._entries_lock:
                idle = (key for key, entry in self._entries.items() if not entry.caller_count)
                if (key := next(idle, None)) is None:
                    return
                entry = self._entries.pop(key)
            yield entry


class SessionPool(_Pool):
    _lock_type, _stack_type = threading.Lock, ExitStack

    @contextmanager
    def use_session(self, session_id: str) -> Iterator[Any]:
        with self._borrow_entry(session_id) as entry:
            with entry.open_lock:
                if entry.session is None:
                    for idle in self._evict_idle_entries():
                        idle.stack.close()
                    session = open_result(self._factory(session_id), [self._method])
                    entry.session = require_method(self._method, entry.stack.enter_context(session))
            yield entry.session

    def close(self) -> None:
        with ExitStack() as stack:
            while self._entries:
                stack.callback(self._entries.popitem()[1].stack.close)


class AsyncSessionPool(_Pool):
    _lock_type, _stack_type = asyncio.Lock, AsyncExitStack

    @asynccontextmanager
    async def use_session(self, session_id: str) -> AsyncIterator[Any]:
        with self._borrow_entry(session_id) as entry:
            async with entry.open_lock:
                if entry.session is None:
                    for idle in self._evict_idle_entries():
                        await idle.stack.aclose()
                    session = open_native_store(self._factory(session_id), self._method)
                    entry.session = await entry.stack.enter_async_context(session)
            yield entry.session

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            while self._entries:
                stack.push_async_callback(self._entries.popitem()[1].stack.aclose)


def _count_descriptors() -> int:
    import psutil

    process = psutil.Process()
    count: int = (getattr(process, "num_handles", None) or process.num_fds)()
    return count

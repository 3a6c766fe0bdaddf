"""LangGraph's `BaseCheckpointSaver`: a session is a thread, and each append is one checkpoint.

A checkpoint holds only its own batch. Holding the whole history would make the bridge, not the
saver, lose one of two simultaneous appends and make each append cost O(history).
"""

from asyncio import AbstractEventLoop
from collections import UserDict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

from sessiontck.adapters.frameworks.native_store import open_native_store, require_method
from sessiontck.spec.adapter import Bridge
from sessiontck.spec.contracts.langgraph import OPERATIONS
from sessiontck.spec.contracts.langgraph.api import Api
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.factories import needs_loop, open_result

_CHANNEL = "messages"
_BASE = "langgraph.checkpoint.base"

_Wrapper = Callable[[Any, bool], object]
"""Takes a saver, and whether it is async."""


def langgraph(factory: Callable[[Path], Any]) -> Bridge:
    """Return a transcript factory. `factory(location)` must return a `BaseCheckpointSaver`.

    A saver that needs an event loop, or has no sync methods, is driven through its async methods.
    Any other is driven through its sync methods, and so is tested with real threads.
    """

    def open_saver(wrap: _Wrapper, location: Path) -> object:
        source = factory(location)
        return _open_async(source, wrap) if needs_loop(source) else _open_sync(source, wrap)

    return Bridge(partial(open_saver, _make_threads), "langgraph", partial(open_saver, _make_api))


def _open_sync(source: object, wrap: _Wrapper) -> Iterator[object]:
    with open_result(source, ["get_tuple"]) as store:
        yield wrap(store, _is_async(require_method("get_tuple", store)))


async def _open_async(source: object, wrap: _Wrapper) -> AsyncIterator[object]:
    async with open_native_store(source, "get_tuple") as saver:
        yield wrap(saver, True)


def _make_api(saver: Any, is_async: bool) -> Api:
    return Api(saver, OPERATIONS, is_async, needs_loop=is_async)


def _make_threads(saver: Any, is_async: bool) -> object:
    return (_AsyncThreads if is_async else _Threads)(_make_api(saver, is_async))


class _EmptyConfig(UserDict[str, Any]):
    """Records whether it was read. It names no thread, so a call with it reads no storage."""

    is_read = False

    def __getattribute__(self, name: str) -> Any:
        if name == "data":  # Every method of a UserDict reads this attribute.
            self.is_read = True
        return super().__getattribute__(name)


def _is_async(saver: Any) -> bool:
    def is_inherited(name: str) -> bool:
        stub = getattr(resolve_name(f"{_BASE}:BaseCheckpointSaver"), name)
        return getattr(getattr(saver, name, None), "__func__", None) is stub

    if is_inherited("aput"):
        return False
    if is_inherited("put") or isinstance(getattr(saver, "loop", None), AbstractEventLoop):
        return True
    config = _EmptyConfig()
    try:
        saver.get_tuple(config)
    except Exception:
        return not config.is_read  # An override that only raises ignores its argument.
    return False


class _BaseThreads:
    def __init__(self, saver: Api) -> None:
        self._saver = saver
        self._has_listed = False

    def _delete_thread(self, session_id: str) -> Any:
        if self._saver.delete_thread is None:
            raise NotImplementedError("this release of LangGraph has no delete_thread")
        return self._saver.delete_thread(session_id)

    @contextmanager
    def _collect_ids(self) -> Iterator[set[str]]:
        """`list(None)` is optional: until it has returned a checkpoint, it may be unsupported."""
        ids: set[str] = set()
        try:
            yield ids
        except Exception:
            if self._has_listed or ids:
                raise
        if not (self._has_listed or ids):
            raise NotImplementedError("list(None) raised or returned nothing")
        self._has_listed = True


class _Threads(_BaseThreads):
    def append(self, session_id: str, messages: list[Message]) -> None:
        if messages:
            head = self._saver.get_tuple(_make_config(session_id))
            self._saver.put(*_make_child(self._saver, session_id, head, messages))

    def read(self, session_id: str, last: int | None = None) -> list[Any]:
        # A graph resumes through get_tuple, so the newest checkpoint must come from there.
        head = self._saver.get_tuple(_make_config(session_id))
        query = _make_history_query(head, last)
        older = list(self._saver.list(_make_config(session_id), **query)) if query else []
        return _join_batches(head, older, last)

    def delete(self, session_id: str) -> None:
        self._delete_thread(session_id)

    def list_ids(self) -> list[str]:
        with self._collect_ids() as ids:
            ids.update(map(_get_thread_id, self._saver.list(None)))
        return list(ids)


class _AsyncThreads(_BaseThreads):
    async def append(self, session_id: str, messages: list[Message]) -> None:
        if messages:
            head = await self._saver.get_tuple(_make_config(session_id))
            await self._saver.put(*_make_child(self._saver, session_id, head, messages))

    async def read(self, session_id: str, last: int | None = None) -> list[Any]:
        config = _make_config(session_id)
        head = await self._saver.get_tuple(config)
        query = _make_history_query(head, last)
        older = [item async for item in self._saver.list(config, **query)] if query else []
        return _join_batches(head, older, last)

    async def delete(self, session_id: str) -> None:
        await self._delete_thread(session_id)

    async def list_ids(self) -> list[str]:
        with self._collect_ids() as ids:
            async for item in self._saver.list(None):
                ids.add(_get_thread_id(item))
        return list(ids)


def _make_config(session_id: str) -> dict[str, Any]:
    return {"configurable": {"thread_id": session_id, "checkpoint_ns": ""}}


def _get_thread_id(item: Any) -> Any:
    return item.config["configurable"]["thread_id"]


def _get_batch(item: Any) -> Any:
    """A torn checkpoint reads as one message that says so, which no check expects."""
    torn = [{"torn checkpoint": f"it was returned without its {_CHANNEL} channel"}]
    return (item.checkpoint.get("channel_values") or {}).get(_CHANNEL, torn)


def _make_child(saver: Any, session_id: str, head: Any, messages: list[Message]) -> tuple[Any, ...]:
    """Return the arguments of `put` for a child checkpoint of `head` that contains `messages`."""
    config, checkpoint = _make_config(session_id), resolve_name(f"{_BASE}:empty_checkpoint")()
    version, step = None, 0
    if head is not None:
        config["configurable"]["checkpoint_id"] = head.checkpoint["id"]
        checkpoint["id"] = _make_next_id(head.checkpoint["id"], checkpoint["id"])
        version = head.checkpoint.get("channel_versions", {}).get(_CHANNEL)
        step = head.metadata.get("step", 0) + 1
    versions = {_CHANNEL: saver.get_next_version(version, None)}
    checkpoint.update(channel_values={_CHANNEL: messages}, channel_versions=dict(versions))
    return config, checkpoint, {"source": "update", "step": step, "parents": {}}, versions


def _make_next_id(parent: str, candidate: str) -> str:
    """Return an id above `parent`, even if the clock went back. Savers sort checkpoints by id."""
    if candidate > parent:
        return candidate
    ticks, _ = divmod(UUID(parent).int, 2**80)  # A version 6 UUID begins with its time.
    return str(UUID(int=(ticks + 1) * 2**80 + UUID(candidate).int % 2**80))


def _make_history_query(head: Any, last: int | None) -> dict[str, Any] | None:
    """Return the keywords of the `list` call that completes a read, or None if `head` suffices."""
    if head is None:
        return None
    if last is None:
        return {"before": head.config}
    missing = last - len(_get_batch(head))
    return {"before": head.config, "limit": missing} if missing > 0 else None


def _join_batches(head: Any, older: list[Any], last: int | None) -> list[Any]:
    newest_first = [] if head is None or last == 0 else [head, *older]
    messages = [message for item in reversed(newest_first) for message in _get_batch(item)]
    # Trim the excess within batches, but not excess checkpoints, which are the saver's fault.
    return messages[-last:] if last and len(newest_first) <= last else messages

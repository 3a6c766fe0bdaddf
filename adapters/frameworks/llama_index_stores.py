"""LlamaIndex's `BaseChatStore` and `AsyncDBChatStore`: a session is a key."""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sessiontck.adapters.frameworks.chat_transcripts import (
    select_newest,
    unwrap_messages,
    wrap_messages,
)
from sessiontck.adapters.frameworks.native_store import open_native_store, require_method
from sessiontck.spec.adapter import Bridge
from sessiontck.spec.contracts.llama_index import is_queue_store
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.factories import needs_loop, open_result


def llama_index(factory: Callable[[Path], Any]) -> Bridge:
    """`factory(location)` must return a `BaseChatStore` or an `AsyncDBChatStore`."""

    def open_transcripts(location: Path) -> object:
        source = factory(location)
        return _open_async(source) if needs_loop(source) else _open_sync(source)

    return Bridge(open_transcripts, "llama_index", factory)


def _open_sync(source: object) -> Iterator[object]:
    with open_result(source, ["get_messages"]) as store:
        yield _make_transcripts(require_method("get_messages", store))


async def _open_async(source: object) -> AsyncIterator[object]:
    async with open_native_store(source, "get_messages") as store:
        yield _make_transcripts(store)


def _make_transcripts(store: Any) -> object:
    wrap = partial(wrap_messages, resolve_name("llama_index.core.llms:ChatMessage"))
    return (_QueueTranscripts if is_queue_store(store) else _Transcripts)(store, wrap)


class _Transcripts:
    """`BaseChatStore` cannot add a batch, so one chat message holds all of an append's messages."""

    def __init__(self, store: Any, wrap: Callable[[list[Message]], list[Any]]) -> None:
        self._store, self._wrap = store, wrap

    def append(self, session_id: str, messages: list[Message]) -> None:
        if messages:
            self._store.add_message(session_id, *self._wrap([{"batch": messages}]))

    def read(self, session_id: str, last: int | None = None) -> list[Any]:
        appends = unwrap_messages(self._store.get_messages(session_id))
        # A store that has dropped a batch gives None, which the kit reports as an invalid message.
        batches = (one.get("batch") if isinstance(one, dict) else None for one in appends)
        return select_newest([message for batch in batches for message in batch or [None]], last)

    def delete(self, session_id: str) -> None:
        self._store.delete_messages(session_id)

    def list_ids(self) -> Any:
        return self._store.get_keys()


class _QueueTranscripts:
    def __init__(self, store: Any, wrap: Callable[[list[Message]], list[Any]]) -> None:
        self._store, self._wrap = store, wrap

    async def append(self, session_id: str, messages: list[Message]) -> None:
        await self._store.add_messages(session_id, self._wrap(messages))

    async def read(self, session_id: str, last: int | None = None) -> list[Any]:
        return unwrap_messages(await self._store.get_messages(session_id), last)

    async def delete(self, session_id: str) -> None:
        await self._store.delete_messages(session_id)

    async def list_ids(self) -> Any:
        return await self._store.get_keys()

"""The Claude Agent SDK's `SessionStore`: a message is stored in one transcript entry."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

from sessiontck.adapters.frameworks.native_store import open_native_store
from sessiontck.spec.adapter import Bridge
from sessiontck.spec.contracts.transcript import Message

_PROJECT = "sessiontck"


def claude_agent(factory: Callable[[Path], Any]) -> Bridge:
    """Return a transcript factory. `factory(location)` must return a `SessionStore`."""

    async def open_transcripts(location: Path) -> AsyncIterator[_Entries]:
        async with open_native_store(factory(location), "load") as store:
            yield _Entries(store)

    async def open_store(location: Path) -> AsyncIterator[Any]:
        async with open_native_store(factory(location), "load") as store:
            yield store

    return Bridge(open_transcripts, "claude_agent", open_store)


class _Entries:
    def __init__(self, store: Any) -> None:
        self._store = store

    async def append(self, session_id: str, messages: list[Message]) -> None:
        # Stores should deduplicate by uuid, and the SDK parses entries of the types that it knows.
        entries = [{"type": "sessiontck", "uuid": str(uuid4()), "message": m} for m in messages]
        await self._store.append(_make_key(session_id), entries)

    async def read(self, session_id: str, last: int | None = None) -> list[Any]:
        entries = await self._store.load(_make_key(session_id)) or []
        start = 0 if last is None else max(len(entries) - last, 0)  # The SDK has no tail read.
        return [entry.get("message") for entry in entries[start:]]

    async def delete(self, session_id: str) -> None:
        await self._get_method("delete")(_make_key(session_id))

    async def list_ids(self) -> list[str]:
        return [item["session_id"] for item in await self._get_method("list_sessions")(_PROJECT)]

    def _get_method(self, name: str) -> Any:
        if (method := getattr(self._store, name, None)) is None:
            raise NotImplementedError(f"the store has no {name}()")
        return method


def _make_key(session_id: str) -> dict[str, str]:
    return {"project_key": _PROJECT, "session_id": session_id}

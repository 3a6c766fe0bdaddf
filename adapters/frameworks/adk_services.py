"""Google ADK's `BaseSessionService`: a message is stored in an event's `custom_metadata`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sessiontck.adapters.frameworks.native_store import open_native_store
from sessiontck.spec.adapter import Bridge
from sessiontck.spec.contracts.transcript import Message

_BASE = "google.adk.sessions.base_session_service"


def google_adk(factory: Callable[[Path], Any]) -> Bridge:
    """Return a transcript factory. `factory(location)` must return a `BaseSessionService`."""

    async def open_service(location: Path) -> AsyncIterator[Any]:
        async with open_native_store(factory(location), "append_event") as service:
            try:
                yield service
            finally:
                if hasattr(service, "flush"):
                    await service.flush()  # As ADK's runner does when it closes.

    async def open_transcripts(location: Path) -> AsyncIterator[_Events]:
        async with asynccontextmanager(open_service)(location) as service:
            yield _Events(service, app_name=location.name)

    return Bridge(open_transcripts, "google_adk", open_service, {"atomic_batch": _probe_batch})


def _probe_batch(service: Any) -> str | None:
    if not hasattr(service, "append_events"):
        return "this release of ADK has no append_events"
    default = getattr(resolve_name(f"{_BASE}:BaseSessionService"), "append_events", None)
    if default and getattr(service.append_events, "__func__", None) is default:
        return "it inherits append_events, which stores one event at a time"
    return None


class _Events:
    def __init__(self, service: Any, app_name: str) -> None:
        """`app_name` separates the locations of a service that has no key prefix."""
        self._service = service
        self._owner = {"app_name": app_name, "user_id": "sessiontck"}
        self._event_type = resolve_name("google.adk.events:Event")
        self._config_type = resolve_name(f"{_BASE}:GetSessionConfig")

    async def append(self, session_id: str, messages: list[Message]) -> None:
        """Append in the runner's order: get or create the session, then create the events."""
        if not messages:
            return
        if not session_id.strip():
            raise ValueError("a blank session_id asks an ADK service to generate one")
        session = await self._get_session(session_id, 0)
        if session is None:
            session = await self._service.create_session(**self._owner, session_id=session_id)
        fields = {"author": "user", "invocation_id": "sessiontck"}
        events = [self._event_type(**fields, custom_metadata={"message": m}) for m in messages]
        if hasattr(self._service, "append_events"):  # Older releases have no batch.
            await self._service.append_events(session, events)
        else:
            for event in events:
                await self._service.append_event(session, event)

    async def read(self, session_id: str, last: int | None = None) -> list[Any]:
        session = await self._get_session(session_id, last)
        events = [] if session is None else session.events
        return [(event.custom_metadata or {}).get("message") for event in events]

    async def delete(self, session_id: str) -> None:
        await self._service.delete_session(**self._owner, session_id=session_id)

    async def list_ids(self) -> list[str]:
        listing = await self._service.list_sessions(**self._owner)
        return [item.id for item in listing.sessions if not await self._is_empty(item.id)]

    async def _is_empty(self, session_id: str) -> bool:
        """Whether the session has no events, as when `append` created it and the write failed."""
        try:
            session = await self._get_session(session_id, 1)
        except Exception:
            return False  # It stays listed, and `read` reports the error.
        return session is not None and not session.events

    async def _get_session(self, session_id: str, last: int | None) -> Any:
        config = None if last is None else self._config_type(num_recent_events=last)
        return await self._service.get_session(**self._owner, session_id=session_id, config=config)

"""The store interface of Google ADK: `BaseSessionService`."""

from pathlib import Path
from typing import Any, Protocol, TypeAlias

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.contracts.google_adk.codec import encode_model
from sessiontck.spec.validation import Schema, make_array, or_null
from sessiontck.spec.values import JsonObject

Event: TypeAlias = Any
"""`google.adk.events.Event`. The kit does not depend on ADK, so it cannot name the class."""


class Session(Protocol):
    id: str
    app_name: str
    user_id: str
    state: JsonObject
    events: list[Event]
    last_update_time: float


class ListSessionsResponse(Protocol):
    sessions: list[Session]


class SessionService(Protocol):
    """Each method is a coroutine function in ADK."""

    def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: JsonObject | None = None,
        session_id: str | None = None,
    ) -> Session: ...

    def get_session(
        self, *, app_name: str, user_id: str, session_id: str, config: object = None
    ) -> Session | None: ...

    def list_sessions(
        self, *, app_name: str, user_id: str | None = None
    ) -> ListSessionsResponse: ...

    def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None: ...

    def append_event(self, session: Session, event: Event) -> Event: ...

    def append_events(self, session: Session, events: list[Event]) -> list[Event]: ...

    def get_user_state(self, *, app_name: str, user_id: str) -> JsonObject: ...

    def flush(self) -> None: ...

    def flush_session(self, *, app_name: str, user_id: str, session_id: str) -> None: ...


def _make_schema(class_name: str, **fields: Schema) -> Schema:
    properties = {"$type": {"const": class_name}, **fields}
    return {"type": "object", "required": ["$type"], "properties": properties}


_SESSION = _make_schema(
    "Session", events=make_array(_make_schema("Event")), state={"type": "object"}
)

OPERATIONS = {
    "create_session": Operation(_SESSION, writes=True),
    "get_session": Operation(or_null(_SESSION)),
    "list_sessions": Operation(_make_schema("ListSessionsResponse", sessions=make_array(_SESSION))),
    "delete_session": Operation(writes=True),
    "append_event": Operation(writes=True),
    "append_events": Operation(writes=True, optional=True),
    "get_user_state": Operation({"type": "object"}, optional=True),
    "flush": Operation(writes=True, optional=True),
    "flush_session": Operation(writes=True, optional=True),
}

CONTRACT = Contract(
    "google_adk",
    SessionService,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    encode=encode_model,
    is_bridged=True,
)

"""The Strands contract: `strands.session.SessionRepository`."""

from enum import Enum
from pathlib import Path
from typing import Any, Protocol

from sessiontck.spec.codec import encode_object
from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import Schema, make_array, or_null
from sessiontck.spec.values import Json, JsonObject

# Dataclasses of the framework, which is not a dependency.
Session = Any
SessionAgent = Any
SessionMessage = Any


class MultiAgent(Protocol):
    """What a repository uses of a graph or a swarm."""

    id: str

    def serialize_state(self) -> JsonObject: ...


class SessionRepository(Protocol):
    """A session has agents and multi-agents, and an agent has numbered messages."""

    def create_session(self, session: Session) -> Session: ...

    def read_session(self, session_id: str) -> Session | None: ...

    def delete_session(self, session_id: str) -> None:
        """Not in the base class, but in both of the framework's stores."""

    def create_agent(self, session_id: str, session_agent: SessionAgent) -> None: ...

    def read_agent(self, session_id: str, agent_id: str) -> SessionAgent | None: ...

    def update_agent(self, session_id: str, session_agent: SessionAgent) -> None: ...

    def create_message(
        self, session_id: str, agent_id: str, session_message: SessionMessage
    ) -> None: ...

    def read_message(
        self, session_id: str, agent_id: str, message_id: int
    ) -> SessionMessage | None: ...

    def update_message(
        self, session_id: str, agent_id: str, session_message: SessionMessage
    ) -> None: ...

    def list_messages(
        self, session_id: str, agent_id: str, limit: int | None = None, offset: int = 0
    ) -> list[SessionMessage]: ...

    def create_multi_agent(self, session_id: str, multi_agent: MultiAgent) -> None: ...

    def read_multi_agent(self, session_id: str, multi_agent_id: str) -> JsonObject | None: ...

    def update_multi_agent(self, session_id: str, multi_agent: MultiAgent) -> None: ...


def _encode_value(value: Any) -> Json:
    """A session's type is the enum's value: the framework's own stores return that string."""
    encoded = encode_object(value)
    if isinstance(session_type := getattr(value, "session_type", None), Enum):
        encoded["session_type"] = session_type.value
    return encoded


def _make_dataclass_schema(*fields: str) -> Schema:
    return {"type": "object", "required": ["$type", *fields, "created_at", "updated_at"]}


_SESSION = _make_dataclass_schema("session_id", "session_type")
_AGENT = _make_dataclass_schema("agent_id", "state", "conversation_manager_state")
_MESSAGE = _make_dataclass_schema("message", "message_id", "redact_message")

OPERATIONS = {
    "create_session": Operation(writes=True),
    "read_session": Operation(or_null(_SESSION)),
    "delete_session": Operation(writes=True, optional=True),
    "create_agent": Operation(writes=True),
    "read_agent": Operation(or_null(_AGENT)),
    "update_agent": Operation(writes=True),
    "create_message": Operation(writes=True),
    "read_message": Operation(or_null(_MESSAGE)),
    "update_message": Operation(writes=True),
    # With allOf, an iterator is not converted to a list: the session manager calls len() on it.
    "list_messages": Operation({"allOf": [make_array(_MESSAGE)]}),
    "create_multi_agent": Operation(writes=True, optional=True),
    "read_multi_agent": Operation(or_null({"type": "object"}), optional=True),
    "update_multi_agent": Operation(writes=True, optional=True),
}

CONTRACT = Contract(
    "strands",
    SessionRepository,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    encode=_encode_value,
    is_bridged=True,
)

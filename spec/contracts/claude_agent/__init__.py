"""The store interface of the Claude Agent SDK."""

from pathlib import Path
from typing import Protocol

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import STRING, Schema, make_array, or_null
from sessiontck.spec.values import JsonObject

SessionKey = dict[str, str]
"""`project_key`, `session_id` and, except for the main transcript, `subpath`."""
Entry = JsonObject


class SessionStore(Protocol):
    """The SDK's `SessionStore`, whose methods are coroutines. The last four are optional."""

    def append(self, key: SessionKey, entries: list[Entry]) -> None:
        """Append `entries` to the transcript of `key`."""

    def load(self, key: SessionKey) -> list[Entry] | None:
        """Every entry of `key`, or None if it was never written."""

    def list_sessions(self, project_key: str) -> list[JsonObject]:
        """The `session_id` and `mtime` of each main transcript, in any order."""

    def list_session_summaries(self, project_key: str) -> list[JsonObject]:
        """The `session_id`, `mtime` and summary `data` of each main transcript, in any order."""

    def delete(self, key: SessionKey) -> None:
        """Remove one subpath, or a main transcript with all of its subpaths."""

    def list_subkeys(self, key: SessionKey) -> list[str]:
        """The subpaths of a session, in any order."""


def _make_listing_schema(**extra_properties: Schema) -> Schema:
    properties = {"session_id": STRING, "mtime": {"type": "number"}, **extra_properties}
    return make_array({"type": "object", "properties": properties, "required": list(properties)})


def _is_implemented(store: object, name: str) -> bool:
    method = getattr(store, name, None)
    return method is not None and getattr(method, "__module__", "") != "claude_agent_sdk.types"


OPERATIONS = {
    "append": Operation(writes=True),
    "load": Operation(or_null(make_array({"type": "object"}))),
    "list_sessions": Operation(_make_listing_schema(), optional=True),
    "list_session_summaries": Operation(
        _make_listing_schema(data={"type": "object"}), optional=True
    ),
    "delete": Operation(writes=True, optional=True),
    "list_subkeys": Operation(make_array(STRING), optional=True),
}

CONTRACT = Contract(
    "claude_agent",
    SessionStore,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    is_implemented=_is_implemented,
    is_bridged=True,
)

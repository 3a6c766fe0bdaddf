"""The `Session` protocol of the OpenAI Agents SDK."""

from pathlib import Path
from typing import Protocol

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import make_array, make_ref, or_null
from sessiontck.spec.values import Json, JsonObject

Item = JsonObject
"""An input item of the Responses API."""


class Sessions(Protocol):
    """Each operation is that member of the `Session` object whose id is the first argument."""

    def add_items(self, session_id: str, items: list[Item]) -> None: ...

    def get_items(self, session_id: str, limit: int | None = None) -> list[Item]:
        """Without `limit`, every item, unless the handle was opened with `default_limit`."""

    def pop_item(self, session_id: str) -> Item | None: ...

    def clear_session(self, session_id: str) -> None: ...

    def session_id(self, session_id: str) -> Json: ...

    def session_settings(self, session_id: str) -> JsonObject | None:
        """`{"limit": limit}`, or None where the attribute is None."""

    def get_conversation_turns(self, session_id: str) -> list[JsonObject]: ...


_ITEM = make_ref("message")

# A missing `pop_item` or `clear_session` fails `openai_agents.protocol` and no other requirement.
OPERATIONS = {
    "add_items": Operation(writes=True),
    "get_items": Operation(make_array(_ITEM)),
    "pop_item": Operation(or_null(_ITEM), writes=True, optional=True),
    "clear_session": Operation(writes=True, optional=True),
    "session_id": Operation(optional=True),
    "session_settings": Operation(optional=True),
    "get_conversation_turns": Operation(optional=True),
}

CONTRACT = Contract(
    "openai_agents",
    Sessions,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    is_bridged=True,
)

"""The transcript contract: the operations common to every agent framework's store."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import STRING, make_array, make_ref
from sessiontck.spec.values import JsonObject

Message = JsonObject


class TranscriptStore(Protocol):
    """Messages by session, in append order. Each method may be a coroutine instead."""

    def append(self, session_id: str, messages: Sequence[Message]) -> None:
        """Append `messages`, creating the session if it does not exist."""

    def read(self, session_id: str, last: int | None = None) -> list[Message]:
        """Every message or the newest `last`, oldest first."""


class FullTranscriptStore(TranscriptStore, Protocol):
    """A transcript store that has both optional operations."""

    def delete(self, session_id: str) -> None:
        """Remove the session, if there is one."""

    def list_ids(self) -> list[str]:
        """The id of each session that has messages, in any order."""


OPERATIONS = {
    "append": Operation(writes=True),
    "read": Operation(make_array(make_ref("message"))),
    "delete": Operation(writes=True, optional=True),
    "list_ids": Operation(make_array(STRING), optional=True),
}

CONTRACT = Contract(
    "transcript",
    FullTranscriptStore,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    routes_module=f"{__name__}.routes",
)

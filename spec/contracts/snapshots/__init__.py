"""The snapshots contract: whole sessions, saved and loaded by id within a workspace."""

import builtins
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Protocol

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.contracts.session import Entry, Page, PageOptions, Snapshot
from sessiontck.spec.validation import BOOLEAN, COUNT, STRING, make_array, make_ref, or_null

TurnFlush = Literal["snapshot", "incremental"]
Workspace = str | Callable[[], str | None] | None
"""A workspace's key, or a getter not called before the first operation. None means `default`."""


class SnapshotStore(Protocol):
    """What a `snapshots` factory returns. Each method may be a coroutine instead.

    The factory may take the options `workspace`, `max_load_entries`, `can_start_history`,
    `strip_inactive_replacements` and `write_lease`.
    """

    @property
    def turn_flush(self) -> TurnFlush:
        """Whether a save replaces the session or appends its new entries. Optional."""

    def save(self, snapshot: Snapshot) -> None: ...

    def load(self, session_id: str) -> Snapshot | None: ...

    def delete(self, session_id: str) -> bool:
        """Remove the session, and return whether it existed."""

    def list(self) -> builtins.list[str]:
        """The id of every session in the workspace, in any order."""

    def list_paginated(self, options: PageOptions) -> Page[str]: ...

    def list_recent_meta(self, limit: int) -> builtins.list[str]:
        """The ids of the sessions that are not archived, most recently active first."""


class FullSnapshotStore(SnapshotStore, Protocol):
    """An incremental store that has every optional operation."""

    def get_persisted_cursor(self, session_id: str) -> str | None:
        """The id of the last entry that this handle knows to be stored."""

    def hydrate_replacements(self, session_id: str, entries: Sequence[Entry]) -> list[Entry]:
        """A copy of `entries` in which each stripped compaction has its replacement again."""

    def archive_session(self, session_id: str) -> str:
        """Copy the entries to a `.jsonl.gz`, mark the session archived and return the path."""

    def restore_archived_session(self, session_id: str) -> int:
        """Append the archived entries that are missing, and return their count."""


_IDS = make_array(STRING)

OPERATIONS = {
    "turn_flush": Operation(
        {"enum": ["snapshot", "incremental", None]}, optional=True, form="attribute"
    ),
    "save": Operation(writes=True),
    "load": Operation(or_null(make_ref("live-snapshot"))),
    "delete": Operation(BOOLEAN, writes=True),
    "list": Operation(_IDS),
    "list_paginated": Operation({**make_ref("page"), "properties": {"items": _IDS}}),
    "list_recent_meta": Operation(_IDS),
    "get_persisted_cursor": Operation(or_null(STRING), optional=True),
    "hydrate_replacements": Operation(make_array(make_ref("entry")), optional=True),
    "archive_session": Operation(STRING, writes=True, optional=True),
    "restore_archived_session": Operation(COUNT, writes=True, optional=True),
}

CONTRACT = Contract(
    "snapshots",
    FullSnapshotStore,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    routes_module=f"{__name__}.routes",
)

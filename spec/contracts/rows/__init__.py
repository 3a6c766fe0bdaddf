"""The rows contract: workspaces, sessions, their entries in sequence, and shared blobs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NotRequired, Protocol, TypedDict

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.contracts.session import EntryType, TitleSource
from sessiontck.spec.validation import BOOLEAN, COUNT, STRING, make_array, make_ref, or_null
from sessiontck.spec.values import Json, JsonObject

DEFAULT_WORKSPACE = "default"


class WorkspaceRow(TypedDict):
    id: str
    name: str
    ownerId: NotRequired[str]
    orgId: NotRequired[str]
    createdAt: int


class SessionRow(TypedDict):
    id: str
    workspaceKey: NotRequired[str]
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    parentSessionId: NotRequired[str]
    forkPoint: NotRequired[int]
    leafId: NotRequired[str]
    ownerId: NotRequired[str]
    tags: list[str]
    config: NotRequired[Json]
    createdAt: int
    lastActiveAt: int
    entryCount: NotRequired[int]
    archived: NotRequired[bool]
    pinned: NotRequired[bool]
    pinGroup: NotRequired[str]
    extra: NotRequired[JsonObject]


class EntryInput(TypedDict):
    entryId: str
    parentId: NotRequired[str]
    type: EntryType
    data: Json
    createdAt: int


class EntryRow(EntryInput):
    sessionId: str
    seq: int


class Blob(TypedDict):
    hash: str
    content: str


class Touched(TypedDict):
    leafPersisted: bool


class RowStore(Protocol):
    """Sessions as rows. Each method may be a coroutine instead."""

    def upsert_workspace(self, workspace: WorkspaceRow) -> None:
        """Store the workspace, replacing any that has its id."""

    def get_workspace(self, workspace_id: str) -> WorkspaceRow | None: ...

    def list_workspaces(self) -> list[WorkspaceRow]:
        """Every workspace, in any order."""

    def create_session(self, row: SessionRow) -> None:
        """Store `row`, unless its id is in use."""

    def touch_session(
        self,
        session_id: str,
        leaf_id: str | None,
        last_active_at: int | None,
        title: str | None = None,
        title_source: TitleSource | None = None,
        config: Json = None,
        archived: bool | None = None,
        pinned: bool | None = None,
        pin_group: str | None = None,
        tags: list[str] | None = None,
        extra: JsonObject | None = None,
    ) -> Touched:
        """Replace each field that is not None; the leaf only if it is an entry of the session."""

    def get_session(self, session_id: str) -> SessionRow | None: ...

    def list_sessions(self, workspace_key: str | None = None) -> list[SessionRow]:
        """The sessions of one workspace, archived ones included, in any order."""

    def list_recent_session_ids(self, workspace_key: str, limit: int) -> list[str]:
        """The sessions that have entries and are not archived, most recently active first."""

    def list_all_session_ids(self) -> list[str]:
        """The sessions of every workspace, in any order."""

    def delete_session(self, session_id: str) -> bool:
        """Remove the row and its entries, and return whether it existed."""

    def append_entry(self, session_id: str, entry: EntryInput) -> int:
        """Store the entry unless the session has its id already, and return its `seq`."""

    def load_entries(self, session_id: str, since_seq: int | None = None) -> list[EntryRow]:
        """Every entry, or those from `since_seq` on. Like every load, by ascending `seq`."""

    def load_tail_entries(self, session_id: str, count: int) -> list[EntryRow]:
        """The newest `count` entries."""

    def load_entries_before(self, session_id: str, before_seq: int, limit: int) -> list[EntryRow]:
        """The newest `limit` entries below `before_seq`."""

    def load_entries_by_ids(self, session_id: str, entry_ids: Sequence[str]) -> list[EntryRow]:
        """The stored entries among `entry_ids`, each once."""

    def get_entry_count(self, session_id: str) -> int: ...

    def count_entries_by_type(self, session_id: str, entry_type: str) -> int: ...

    def put_blobs(self, blobs: Sequence[Blob]) -> None:
        """Store each blob whose hash is new."""

    def get_blobs(self, hashes: Sequence[str]) -> dict[str, str]:
        """The content of each hash that is stored."""


class FullRowStore(RowStore, Protocol):
    """A row store that has both optional operations."""

    def append_entries(self, session_id: str, entries: Sequence[EntryInput]) -> list[int]:
        """`append_entry` for each, as one write."""

    def transaction(self) -> AbstractContextManager[object]:
        """Make the caller's calls on this handle one write, rolled back if the block raises."""


_STORED_SESSION = {**make_ref("session-row"), "required": ["workspaceKey", "entryCount"]}
_TOUCH_REPLY = {
    "type": "object",
    "properties": {"leafPersisted": BOOLEAN},
    "required": ["leafPersisted"],
}
_ENTRIES = make_array(make_ref("entry-row"))

OPERATIONS = {
    "upsert_workspace": Operation(writes=True),
    "get_workspace": Operation(or_null(make_ref("workspace-row")), row=WorkspaceRow),
    "list_workspaces": Operation(make_array(make_ref("workspace-row")), row=WorkspaceRow),
    "create_session": Operation(writes=True),
    "touch_session": Operation(_TOUCH_REPLY, writes=True),
    "get_session": Operation(or_null(_STORED_SESSION), row=SessionRow),
    "list_sessions": Operation(make_array(_STORED_SESSION), row=SessionRow),
    "list_recent_session_ids": Operation(make_array(STRING)),
    "list_all_session_ids": Operation(make_array(STRING)),
    "delete_session": Operation(BOOLEAN, writes=True),
    "append_entry": Operation(COUNT, writes=True),
    "append_entries": Operation(make_array(COUNT), writes=True, optional=True),
    "load_entries": Operation(_ENTRIES, row=EntryRow),
    "load_tail_entries": Operation(_ENTRIES, row=EntryRow),
    "load_entries_before": Operation(_ENTRIES, row=EntryRow),
    "load_entries_by_ids": Operation(_ENTRIES, row=EntryRow),
    "get_entry_count": Operation(COUNT),
    "count_entries_by_type": Operation(COUNT),
    "put_blobs": Operation(writes=True),
    "get_blobs": Operation({"type": "object", "additionalProperties": STRING}),
    "transaction": Operation(optional=True, form="context"),
}

CONTRACT = Contract(
    "rows",
    FullRowStore,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    routes_module=f"{__name__}.routes",
)

"""The session contract: a conversation as a tree in memory, and the store of such trees."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, Generic, Literal, NotRequired, Protocol, TypedDict, TypeVar

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import BOOLEAN, COUNT, STRING, Schema, make_array, make_ref, or_null
from sessiontck.spec.values import Json

SESSION_SNAPSHOT_VERSION: Final = 1
SESSION_PAGE_SIZE: Final = 20
# Defaults for an application that pools live sessions. No store evicts by itself.
SESSION_MAX: Final = 50
SESSION_IDLE_TIMEOUT_MS: Final = 30 * 60 * 1000

_Item = TypeVar("_Item")

TitleSource = Literal["custom", "ai", "derived"]
EntryType = Literal["message", "compaction", "clear"]
CanStart = Callable[[Json], bool]
"""Whether a history may begin with this message. A tool result, for example, may not."""


class MessageEntry(TypedDict):
    type: Literal["message"]
    id: str
    parentId: NotRequired[str]
    message: Json
    timestamp: int


class CompactionEntry(TypedDict):
    type: Literal["compaction"]
    id: str
    parentId: NotRequired[str]
    summary: str
    compactedCount: int
    replacement: NotRequired[list[Json]]
    replacementStripped: NotRequired[Literal[True]]
    timestamp: int


class ClearEntry(TypedDict):
    type: Literal["clear"]
    id: str
    parentId: NotRequired[str]
    timestamp: int


Entry = MessageEntry | CompactionEntry | ClearEntry


class Config(TypedDict, total=False):
    interactive: bool
    depth: int
    agentName: str
    thinkingLevel: str
    maxToolTurnExtensions: int
    transient: bool
    modelId: str
    workspaceDir: str
    maxToolTurns: int
    systemTail: list[str]
    permissionAlwaysAllow: list[str]
    availableModels: list[str]
    inputHistory: list[str]
    turnCount: int


class Metadata(TypedDict):
    createdAt: int
    lastActiveAt: int
    messageCount: int
    compactionCount: int
    parentSessionId: NotRequired[str]
    forkPoint: NotRequired[int]
    tags: list[str]
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    sdkVersion: NotRequired[str]
    archived: NotRequired[bool]
    pinned: NotRequired[bool]
    pinGroup: NotRequired[str]
    config: NotRequired[Config]


class Snapshot(TypedDict):
    version: Literal[1]
    id: str
    entries: list[Entry]
    metadata: Metadata
    leafId: NotRequired[str]


class Context(TypedDict):
    summary: NotRequired[str]
    messages: list[Json]


class CapResult(TypedDict):
    capped: bool
    removedCount: int
    boundaryLimited: bool
    activeOversized: bool


class PurgeResult(TypedDict):
    removedCount: int
    strippedReplacements: int


class Recount(TypedDict):
    counter: int
    recomputed: int
    drift: int


class PageOptions(TypedDict):
    page: int
    pageSize: NotRequired[int]
    order: NotRequired[Literal["asc", "desc"]]
    sortBy: NotRequired[Literal["lastActiveAt", "createdAt"]]


class Page(TypedDict, Generic[_Item]):
    items: list[_Item]
    total: int
    page: int
    pageSize: int
    totalPages: int
    hasNext: bool
    hasPrevious: bool


class TodoItem(TypedDict, total=False):
    id: str
    title: str
    status: Literal["pending", "in_progress", "done", "skipped", "failed"]
    turn: int


class EditedFile(TypedDict):
    path: str
    operation: Literal["edit", "write", "delete"]
    addedLines: int
    removedLines: int
    timestamp: int
    turnId: NotRequired[str]
    toolCallId: NotRequired[str]


class Subagent(TypedDict):
    id: str
    name: str
    status: Literal["running", "done", "error", "killed"]
    startedAt: int
    turnId: NotRequired[str]


class Draft(TypedDict):
    id: str
    name: str
    text: str
    savedAt: int


class TurnSummary(TypedDict):
    turn: int
    status: Literal["done", "error", "interrupted", "incomplete"]
    toolCount: int
    elapsedMs: float
    tokensUsed: NotRequired[int]
    cacheHitRatio: NotRequired[float]
    model: NotRequired[str]
    effort: NotRequired[str]
    tasksDone: NotRequired[int]
    tasksTotal: NotRequired[int]
    completedAt: int


class PanelState(TypedDict, total=False):
    todoList: list[TodoItem]
    editedFiles: list[EditedFile]
    subagents: list[Subagent]
    drafts: list[Draft]
    turnSummaries: list[TurnSummary]


class LiveSession(Protocol):
    """A tree of entries with a leaf, its metadata, and the panels that are shown beside it."""

    @property
    def id(self) -> str: ...
    @property
    def leaf_id(self) -> str | None: ...
    @property
    def message_count(self) -> int: ...
    @property
    def estimated_content_bytes(self) -> int: ...

    def append(self, message: Json) -> None: ...
    def remove_last(self) -> None: ...
    def compact(self, summary: str, compacted_count: int) -> None: ...
    def record_compaction(self, summary: str, replacement: Sequence[Json]) -> None: ...
    def clear_context(self, *, purge: bool = False) -> None: ...
    def branch(self, entry_id: str) -> None: ...

    def entries(self) -> list[Entry]: ...
    def branch_entries(self) -> list[Entry]: ...
    def messages(self) -> list[Json]: ...
    def visible_messages(self) -> list[Json]: ...
    def build_context(self) -> Context: ...

    def set_replacement_strip_eligibility(self, predicate: Callable[[str], bool]) -> None: ...
    def purge_cleared_history(self) -> PurgeResult: ...
    def cap_stored_history(
        self, max_messages: int, can_start_history: CanStart | None = None
    ) -> CapResult: ...
    def cap_stored_history_by_bytes(
        self, max_bytes: int, can_start_history: CanStart | None = None
    ) -> CapResult: ...
    def would_trim_touch_active_context(self, target_messages: int) -> bool: ...
    def would_byte_trim_touch_active_context(self, target_bytes: int) -> bool: ...
    def verify_estimated_content_bytes(self) -> Recount: ...

    def to_snapshot(self) -> Snapshot: ...
    def restore_entries(
        self, entries: Sequence[Entry], metadata: Metadata, leaf_id: str | None = None
    ) -> None: ...

    def metadata(self) -> Metadata: ...
    def set_title(self, title: str, source: TitleSource) -> bool: ...
    def set_archived(self, archived: bool) -> None: ...
    def set_pinned(self, pinned: bool, group: str | None = None) -> None: ...
    def set_tags(self, tags: Sequence[str]) -> None: ...
    def add_tag(self, tag: str) -> None: ...
    def set_sdk_version(self, version: str) -> None: ...
    def get_turn_count(self) -> int | None: ...
    def set_turn_count(self, count: int) -> None: ...
    def get_input_history(self) -> list[str] | None: ...
    def set_input_history(self, history: Sequence[str]) -> None: ...

    def get_todo_list(self) -> list[TodoItem] | None: ...
    def set_todo_list(self, todos: Sequence[TodoItem]) -> None: ...
    def get_edited_files(self) -> list[EditedFile] | None: ...
    def set_edited_files(self, files: Sequence[EditedFile]) -> None: ...
    def get_subagents(self) -> list[Subagent] | None: ...
    def set_subagents(self, subagents: Sequence[Subagent]) -> None: ...
    def get_drafts(self) -> list[Draft] | None: ...
    def set_drafts(self, drafts: Sequence[Draft]) -> None: ...
    def get_turn_summaries(self) -> list[TurnSummary] | None: ...
    def set_turn_summaries(self, summaries: Sequence[TurnSummary]) -> None: ...


class LiveSessionStore(Protocol):
    """What a `session` factory returns. It may take the options `clock` and `new_id`."""

    def create_session(self, session_id: str | None = None) -> LiveSession: ...
    def get_session(self, session_id: str) -> LiveSession | None: ...
    def list_sessions(self) -> Sequence[LiveSession]: ...
    def list_sessions_paginated(self, options: PageOptions) -> Page[LiveSession]: ...
    def delete_session(self, session_id: str) -> bool: ...
    def fork_session(self, source_id: str, new_id: str | None = None) -> LiveSession | None: ...


def _make_panel_schema(name: str) -> Schema:
    return or_null({"type": "array", "$ref": f"panel-state.json#/properties/{name}"})


_WRITE = Operation(writes=True)
_SNAPSHOT_REPLY: Schema = {
    "type": "object",
    "required": ["entries", "metadata"],
    "properties": {"entries": make_array(make_ref("live-entry")), "metadata": make_ref("metadata")},
}

SESSION_OPERATIONS = {
    "id": Operation(STRING, form="attribute"),
    "leaf_id": Operation(or_null(STRING), form="attribute"),
    "message_count": Operation(COUNT, form="attribute"),
    "estimated_content_bytes": Operation(COUNT, form="attribute"),
    "append": _WRITE,
    "remove_last": _WRITE,
    "compact": _WRITE,
    "record_compaction": _WRITE,
    "clear_context": _WRITE,
    "branch": _WRITE,
    "entries": Operation(make_array(make_ref("live-entry"))),
    "branch_entries": Operation(make_array(make_ref("live-entry"))),
    "messages": Operation({"type": "array"}),
    "visible_messages": Operation({"type": "array"}),
    "build_context": Operation(make_ref("context"), row=Context),
    "set_replacement_strip_eligibility": _WRITE,
    "purge_cleared_history": Operation(make_ref("purge-result"), writes=True),
    "cap_stored_history": Operation(make_ref("cap-result"), writes=True),
    "cap_stored_history_by_bytes": Operation(make_ref("cap-result"), writes=True),
    "would_trim_touch_active_context": Operation(BOOLEAN),
    "would_byte_trim_touch_active_context": Operation(BOOLEAN),
    "verify_estimated_content_bytes": Operation(make_ref("recount")),
    "to_snapshot": Operation(_SNAPSHOT_REPLY),
    "restore_entries": _WRITE,
    "metadata": Operation(make_ref("metadata")),
    "set_title": Operation(BOOLEAN, writes=True),
    "set_archived": _WRITE,
    "set_pinned": _WRITE,
    "set_tags": _WRITE,
    "add_tag": _WRITE,
    "set_sdk_version": _WRITE,
    "get_turn_count": Operation(or_null(COUNT)),
    "set_turn_count": _WRITE,
    "get_input_history": Operation(or_null(make_array(STRING))),
    "set_input_history": _WRITE,
    "get_todo_list": Operation(_make_panel_schema("todoList")),
    "set_todo_list": _WRITE,
    "get_edited_files": Operation(_make_panel_schema("editedFiles")),
    "set_edited_files": _WRITE,
    "get_subagents": Operation(_make_panel_schema("subagents")),
    "set_subagents": _WRITE,
    "get_drafts": Operation(_make_panel_schema("drafts")),
    "set_drafts": _WRITE,
    "get_turn_summaries": Operation(_make_panel_schema("turnSummaries")),
    "set_turn_summaries": _WRITE,
}

OPERATIONS = {
    "create_session": Operation(writes=True, live=SESSION_OPERATIONS),
    "get_session": Operation(live=SESSION_OPERATIONS),
    "list_sessions": Operation(live=SESSION_OPERATIONS),
    "list_sessions_paginated": Operation(make_ref("page"), live=SESSION_OPERATIONS),
    "delete_session": Operation(BOOLEAN, writes=True),
    "fork_session": Operation(writes=True, live=SESSION_OPERATIONS),
}

CONTRACT = Contract(
    "session", LiveSessionStore, OPERATIONS, Path(__file__).with_name("requirements.md")
)

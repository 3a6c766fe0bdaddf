"""The state of a live session other than its entries: metadata and UI panels."""

import threading
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from sessiontck.reference import codec
from sessiontck.reference.limits import check_list, check_schema
from sessiontck.spec.contracts.session import (
    Draft,
    EditedFile,
    Metadata,
    Subagent,
    TitleSource,
    TodoItem,
    TurnSummary,
)
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.values import Json, deep_copy

_T = TypeVar("_T")
_Self = TypeVar("_Self", bound="SessionDetails")
_P = ParamSpec("_P")

_TITLE_RANKS = {"derived": 1, "ai": 2, "custom": 3}
_INPUT_HISTORY_SLICE = slice(-100, None)
_PANEL_SLICES = {
    "todoList": slice(None),
    "editedFiles": slice(50),
    "subagents": slice(-100, None),
    "drafts": slice(50),
    "turnSummaries": slice(-200, None),
}


def copy_json(value: _T) -> _T:
    """Return a deep copy of `value`. Reject non-JSON values, which would fail every later save."""
    copy: _T = codec.decode(codec.encode(value))
    return copy


def synchronized(
    method: Callable[Concatenate[_Self, _P], _T],
) -> Callable[Concatenate[_Self, _P], _T]:
    """Decorate `method` to hold the session's lock."""

    @wraps(method)
    def call_with_lock(self: _Self, /, *arguments: _P.args, **options: _P.kwargs) -> _T:
        with self._lock:
            return method(self, *arguments, **options)

    return call_with_lock


class SessionDetails:
    def __init__(self, metadata: Metadata) -> None:
        self._lock = threading.RLock()
        check_schema("metadata", metadata)
        self._metadata = metadata
        self._panels: dict[str, Any] = {}

    @synchronized
    def metadata(self) -> Metadata:
        return deep_copy(self._metadata)

    @synchronized
    def set_title(self, title: str, source: TitleSource) -> bool:
        """Set the title unless its current source outranks `source`. Return whether it was set."""
        if source not in _TITLE_RANKS:
            raise InvalidInput(format_unknown_name("title source", str(source), _TITLE_RANKS))
        if _TITLE_RANKS[source] < _TITLE_RANKS[self._metadata.get("titleSource", "derived")]:
            return False
        self._update_metadata(title=title, titleSource=source)
        return True

    def set_archived(self, archived: bool) -> None:
        self._update_metadata(archived=archived)

    @synchronized
    def set_pinned(self, pinned: bool, group: str | None = None) -> None:
        if pinned and group is not None:
            self._update_metadata(pinned=pinned, pinGroup=group)
        else:
            self._update_metadata(pinned=pinned)
            self._metadata.pop("pinGroup", None)

    def set_tags(self, tags: Sequence[str]) -> None:
        tags = check_list(tags, "the tags")
        if not all(isinstance(tag, str) for tag in tags):
            raise InvalidInput("a tag must be a string")
        self._update_metadata(tags=list(dict.fromkeys(tags)))

    @synchronized
    def add_tag(self, tag: str) -> None:
        self.set_tags([*self._metadata["tags"], tag])

    def set_sdk_version(self, version: str) -> None:
        self._update_metadata(sdkVersion=version)

    def get_turn_count(self) -> int | None:
        return self._metadata.get("config", {}).get("turnCount")

    def set_turn_count(self, count: int) -> None:
        self._update_config(turnCount=count)

    def get_input_history(self) -> list[str] | None:
        return deep_copy(self._metadata.get("config", {}).get("inputHistory"))

    @synchronized
    def set_input_history(self, history: Sequence[str]) -> None:
        if retained := check_list(history, "the history")[_INPUT_HISTORY_SLICE]:
            self._update_config(inputHistory=retained)
        else:
            self._metadata.get("config", {}).pop("inputHistory", None)

    def get_todo_list(self) -> list[TodoItem] | None:
        return self._get_panel("todoList")

    def set_todo_list(self, todos: Sequence[TodoItem]) -> None:
        self._set_panel("todoList", todos)

    def get_edited_files(self) -> list[EditedFile] | None:
        return self._get_panel("editedFiles")

    def set_edited_files(self, files: Sequence[EditedFile]) -> None:
        self._set_panel("editedFiles", files)

    def get_subagents(self) -> list[Subagent] | None:
        return self._get_panel("subagents")

    def set_subagents(self, subagents: Sequence[Subagent]) -> None:
        self._set_panel("subagents", subagents)

    def get_drafts(self) -> list[Draft] | None:
        return self._get_panel("drafts")

    def set_drafts(self, drafts: Sequence[Draft]) -> None:
        self._set_panel("drafts", drafts)

    def get_turn_summaries(self) -> list[TurnSummary] | None:
        return self._get_panel("turnSummaries")

    def set_turn_summaries(self, summaries: Sequence[TurnSummary]) -> None:
        self._set_panel("turnSummaries", summaries)

    @synchronized
    def _update_metadata(self, /, **fields: Json) -> None:
        updated: Json = {**self._metadata, **copy_json(fields)}
        check_schema("metadata", updated)
        self._metadata = updated

    @synchronized
    def _update_config(self, /, **settings: Json) -> None:
        self._update_metadata(config={**self._metadata.get("config", {}), **settings})

    def _get_panel(self, name: str) -> list[Any] | None:
        return deep_copy(self._panels.get(name))

    def _set_panel(self, name: str, items: Sequence[Json]) -> None:
        retained = copy_json(check_list(items, name)[_PANEL_SLICES[name]])
        check_schema("panel-state", {name: retained})
        self._panels[name] = retained

"""Snapshots, saved whole or incrementally. Each client of an operation is one handle."""

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from sessiontck.reference.models.base import Mismatch, Model, Operation, expect, expect_same_items
from sessiontck.reference.models.listings import expect_pages, expect_ranked
from sessiontck.reference.session import tree
from sessiontck.spec.errors import Conflict, StoreError
from sessiontck.spec.values import Json, JsonObject, same


class HandleState(NamedTuple):
    """What one handle knows of one session. A save is identified by its start time."""

    seen_save: float | None = None
    # The rest is for the optional `Conflict` of `snapshots.conflict-justified`.
    loaded_changes: frozenset[float | None] = frozenset()
    second_load_time: float = math.inf
    has_reloaded: bool | None = None
    """Whether it has loaded since a `Conflict` that no save has followed. None without one."""


class SessionState(NamedTuple):
    snapshot: Json = None
    """What a load must return."""
    # A save of equal content may or may not make a revision.
    last_save: float | None = None
    last_change: float | None = None
    handles: Mapping[int, HandleState] = {}


Sessions = Mapping[str, SessionState]
ABSENT, _NEW_HANDLE = SessionState(), HandleState()


class SnapshotsModel(Model[Sessions]):
    read_only = ("load",)

    def __init__(self, turn_flush: str | None, has_conflicts: bool) -> None:
        self.initial_state = {}
        self.turn_flush, self.has_conflicts = turn_flush, has_conflicts
        self.is_whole = turn_flush == "snapshot"

    def step(self, state: Sessions, operation: Operation) -> Sessions:
        state = super().step(state, operation)
        if operation.name == "save" and "Conflict" in operation.error_kinds:
            id = operation.arguments[0]["id"]
            return _update_handle(state, id, state.get(id, ABSENT), operation, has_reloaded=False)
        return state

    def save(self, sessions: Sessions, call: Operation, snapshot: Json) -> Sessions:
        session = sessions.get(id := snapshot["id"], ABSENT)
        saved_ids = set() if self.is_whole else collect_entry_ids(session.snapshot)
        new_entries = [entry for entry in snapshot["entries"] if entry["id"] not in saved_ids]
        if any(map(tree.is_stripped, new_entries)):
            raise StoreError
        if not self.is_whole:
            merged = _merge_snapshots(session.snapshot, snapshot, new_entries)
            return {**sessions, id: session._replace(snapshot=merged)}
        if not same(snapshot, session.snapshot):
            handle = session.handles.get(call.client, _NEW_HANDLE)
            is_current = handle.seen_save == session.last_save
            has_seen_content = (session.last_change or math.inf) <= (handle.seen_save or 0)
            if self.has_conflicts and not (is_current or has_seen_content):
                raise Conflict
            if call.status == "failed" and (
                not is_current or _drops_leaf(session, handle, snapshot)
            ):
                raise Conflict
            session = session._replace(snapshot=snapshot, last_change=call.start)
        session = session._replace(last_save=call.start)
        return _update_handle(sessions, id, session, call, seen_save=call.start, has_reloaded=None)

    def load(self, sessions: Sessions, call: Operation, id: str) -> Sessions:
        if call.result:
            self._expect_saved_entries(sessions, call, id)
        expect(call.result, sessions.get(id, ABSENT).snapshot)
        return _record_load(sessions, call, id)

    def delete(self, sessions: Sessions, call: Operation, id: str) -> Sessions:
        expect(call.result, sessions.get(id, ABSENT).snapshot is not None)
        return _remove_session(sessions, call, id)

    def load_and_delete(self, sessions: Sessions, call: Operation, id: str) -> Sessions:
        """After a refusal without `atomic_batch`, any part of the save may be there."""
        self._expect_saved_entries(sessions, call, id)
        return _remove_session(_record_load(sessions, call, id), call, id)

    def list_recent_meta(self, sessions: Sessions, call: Operation, limit: int) -> None:
        listed = {id: one for id, one in get_metadata(sessions).items() if not one.get("archived")}
        times = {id: one["lastActiveAt"] for id, one in listed.items()}
        with suppress(Mismatch):  # To leave out the empty is only a SHOULD.
            return expect_ranked(call.result, times, limit)
        times = {id: time for id, time in times.items() if sessions[id].snapshot["entries"]}
        return expect_ranked(call.result, times, limit)

    def list_pages(self, sessions: Sessions, call: Operation, options: Json) -> None:
        expect_pages(call.result, options, get_metadata(sessions))

    def list(self, sessions: Sessions, call: Operation) -> None:
        expect_same_items(call.result, get_metadata(sessions), "the reply")

    def get_partition_key(self, operation: Operation) -> Json:
        session = operation.arguments[0]
        return session["id"] if operation.name == "save" else session

    def _expect_saved_entries(self, sessions: Sessions, call: Operation, id: str) -> None:
        lost = collect_entry_ids(sessions.get(id, ABSENT).snapshot) - collect_entry_ids(call.result)
        if lost and not self.is_whole:
            raise Mismatch(f"the saved entry {min(lost)!r} is lost")


def collect_entry_ids(snapshot: Json) -> set[str]:
    return {entry["id"] for entry in snapshot["entries"]} if snapshot else set()


def count_entries(entries: list[Json]) -> JsonObject:
    kinds = Counter(entry["type"] for entry in entries)
    return {"messageCount": kinds["message"], "compactionCount": kinds["compaction"]}


def get_metadata(sessions: Sessions) -> dict[str, Json]:
    return {id: one.snapshot["metadata"] for id, one in sessions.items() if one.snapshot}


def _merge_snapshots(stored: Json, saved: Json, new_entries: list[Json]) -> Json:
    """What an incremental save leaves out stays, and so does the time of creation."""
    if stored is None:
        return saved
    entries, created = stored["entries"] + new_entries, stored["metadata"]["createdAt"]
    metadata = stored["metadata"] | saved["metadata"] | {"createdAt": created}
    return stored | saved | {"entries": entries, "metadata": metadata | count_entries(entries)}


def _drops_leaf(session: SessionState, handle: HandleState, snapshot: Json) -> bool:
    """Whether `snapshot` drops a leaf stored after two loads of one revision, in no retry."""
    if (session.last_save or 0) <= handle.second_load_time or handle.has_reloaded:
        return False
    leaf_id = tree.resolve_leaf(
        tree.index_entries(session.snapshot["entries"]), session.snapshot.get("leafId")
    )
    return leaf_id is not None and leaf_id not in collect_entry_ids(snapshot)


def _update_handle(
    sessions: Sessions, id: str, session: SessionState, call: Operation, **changes: Json
) -> Sessions:
    handle = session.handles.get(call.client, _NEW_HANDLE)._replace(**changes)
    return {**sessions, id: session._replace(handles={**session.handles, call.client: handle})}


def _record_load(sessions: Sessions, call: Operation, id: str) -> Sessions:
    session = sessions.get(id, ABSENT)
    handle = session.handles.get(call.client, _NEW_HANDLE)
    is_second = session.last_change in handle.loaded_changes
    handle = HandleState(
        session.last_save,
        handle.loaded_changes | {session.last_change},
        min(handle.second_load_time, call.start if is_second else math.inf),
        None if handle.has_reloaded is None else True,
    )
    return {**sessions, id: session._replace(handles={**session.handles, call.client: handle})}


def _remove_session(sessions: Sessions, call: Operation, id: str) -> Sessions:
    deleted = SessionState(handles=sessions.get(id, ABSENT).handles)
    return _update_handle(sessions, id, deleted, call, seen_save=None, has_reloaded=None)

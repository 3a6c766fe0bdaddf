"""Snapshots, as applications use them: each handle edits its own copy of a session and saves it."""

from functools import cached_property
from itertools import pairwise
from typing import Any

from sessiontck.conformance.fuzz.arguments import (
    FLAG,
    ID,
    MESSAGE,
    NUMBER,
    PAGING,
    TIME,
    list_of,
    list_page_options,
    object_of,
    one_of,
)
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case, Unsupported
from sessiontck.reference.models.snapshots import (
    ABSENT,
    Sessions,
    SnapshotsModel,
    collect_entry_ids,
    count_entries,
    get_metadata,
)
from sessiontck.reference.session import tree
from sessiontck.spec.values import Json, JsonObject

_NEW_ENTRY = object_of(
    {"type": one_of("message", "message", "compaction", "clear"), "message": MESSAGE}
)
_METADATA = object_of(
    {},
    lastActiveAt=TIME,
    title=one_of("a", "b", ""),
    archived=FLAG,
    pinned=FLAG,
    tags=one_of([], ["a"], ["b", "a"]),
    config=one_of({"turnCount": 0}, {"turnCount": 1}),
    unknown=NUMBER,
)
_EDIT = object_of(
    {"add": list_of(_NEW_ENTRY, (1, 0, 1, 2, 3))},
    metadata=_METADATA,
    createdAt=TIME,
    branch=NUMBER,
    cap=NUMBER,
    strip=FLAG,
)


class SnapshotsWorkload(Workload[Sessions]):
    STATES = (
        *("a stale save", "a save after another's delete", "an equal save"),
        *("a capped save", "a stripped entry", "tied times"),
    )

    model: SnapshotsModel
    delete = action(3, ID)
    list = action(1)
    list_recent_meta = action(2, one_of(1, 2, 9))
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> SnapshotsModel:
        try:
            return SnapshotsModel(store.turn_flush, case.has_guarantee("conflicts"))
        except Unsupported:
            return SnapshotsModel(None, has_conflicts=False)

    def is_stored(self, id: str) -> bool:
        return self._get_stored(id) is not None

    @cached_property
    def copies(self) -> dict[tuple[int, str], Json]:
        """By handle index and id. They outlast a reopen, though the new handle has seen nothing."""
        return {}

    @action(12, ID, _EDIT, essential=True)
    def save(self, id: str, edit: JsonObject) -> Calls:
        """Edit the handle's copy, or a new session if it has none, and save that."""
        if self.model.turn_flush is None:
            # Only where both kinds agree: on top of what is stored, and leaving nothing out.
            yield from self._load_copy(id)
            edit = {key: value for key, value in edit.items() if key not in ("cap", "strip")}
        copy, stored = self.copies.get((self.handle_index, id)), self._get_stored(id)
        snapshot = _apply_edit(copy, id, edit, f"e{self.step_number}")
        saved_ids = set() if self.model.is_whole else collect_entry_ids(stored)
        pairs = pairwise(entry["id"] in saved_ids for entry in snapshot["entries"])
        if (False, True) in pairs:
            return  # The stored one may be the cursor, before which a save need not look.
        has_stripped = any(map(tree.is_stripped, snapshot["entries"]))
        self.count_state("a save after another's delete", copy and not stored)
        self.count_state("a stripped entry", has_stripped)
        self.count_state("a capped save", saved_ids - collect_entry_ids(snapshot))
        self.count_state("an equal save", snapshot == stored)
        yield make_call("save", snapshot, id=id)
        if self.status == "ok":
            self.copies[self.handle_index, id] = snapshot
        elif self.status == "failed" and not has_stripped:
            self.count_state("a stale save")
        elif not self.is_atomic:
            yield make_call(
                "load_and_delete", id, id=id, via=lambda s: (s.load(id), s.delete(id))[0]
            )

    def _load_copy(self, id: str) -> Calls:
        yield make_call("load", id, id=id)
        self.copies[self.handle_index, id] = self._get_stored(id)

    load = action(8, ID, essential=True)(_load_copy)

    @action(2, PAGING)
    def list_pages(self, options: JsonObject) -> Calls:
        times = [one["lastActiveAt"] for one in get_metadata(self.state).values()]
        self.count_state("tied times", len(set(times)) < len(times))
        pages = list_page_options(options, len(times))
        yield make_call(
            "list_pages", options, via=lambda store: [*map(store.list_paginated, pages)]
        )

    def _get_stored(self, id: str) -> Json:
        return self.state.get(id, ABSENT).snapshot


def _apply_edit(old: Json, id: str, edit: JsonObject, prefix: str) -> Json:
    """A new snapshot, after the turn that `edit` describes. Entry ids begin with `prefix`."""
    blank = {"createdAt": edit.get("createdAt", 1), "lastActiveAt": 1, "tags": []}
    old = old or {"entries": [], "metadata": blank}
    entries, leaf = [*old["entries"]], old.get("leafId")
    if entries and "branch" in edit:
        leaf = entries[-1 - edit["branch"] % len(entries)]["id"]
    if edit.get("strip"):
        active = tree.find_boundary(tree.index_entries(entries), leaf)
        entries = [entry if entry is active else tree.strip_replacement(entry) for entry in entries]
    for number, new in enumerate(edit["add"]):
        entry = {"type": new["type"], "id": f"{prefix}-{number}", "timestamp": 1}
        if new["type"] == "message":
            entry["message"] = new["message"]
        elif new["type"] == "compaction":
            entry |= {"summary": "summary", "compactedCount": 1, "replacement": [new["message"]]}
        entries.append(entry | ({"parentId": leaf} if leaf else {}))
        leaf = entry["id"]
    oldest = entries[: edit.get("cap", 0)]
    dropped = {entry["id"] for entry in oldest if entry["type"] == "message"} - {leaf}
    entries = [entry for entry in entries if entry["id"] not in dropped]
    metadata = old["metadata"] | edit.get("metadata", {}) | count_entries(entries)
    snapshot = {"version": 1, "id": id, "entries": entries, "metadata": metadata}
    return snapshot | ({"leafId": leaf} if leaf else {})


WORKLOAD = SnapshotsWorkload

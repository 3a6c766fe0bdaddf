"""Rows."""

from contextlib import suppress
from functools import partial
from typing import Any

from sessiontck.conformance.fuzz.arguments import (
    FLAG,
    ID,
    NAME,
    NUMBER,
    TIME,
    Argument,
    list_of,
    object_of,
    one_of,
)
from sessiontck.conformance.fuzz.choices import Choices, is_awkward
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.reference.models.rows import Rows, RowsModel
from sessiontck.reference.snapshots.blobs import HASHES, hash_message_content
from sessiontck.spec.validation import make_ref
from sessiontck.spec.values import Json, JsonObject, deep_copy

_BLOBS = {hash_message_content(text): text for text in ('{"a":1}', '{"a":2}', '"é\U0001f600"')}
_ENTRY_IDS = ("e1", "e2", "E1", "e10", "e01", "e_", "e3", "e4", "e5", "e6")
_ENTRY_ID = one_of(*_ENTRY_IDS)
_HASH = one_of(*_BLOBS)
_WORKSPACE = one_of("default", "default", "w", "W")
_ORG = one_of("a", "b")
_CHANGES = {
    "title": one_of("a", ""),
    "config": one_of({}, {"a": 1}, {"b": None}),
    "archived": FLAG,
    "pinned": FLAG,
    "tags": one_of([], ["a"], ["b", "a"]),
    "extra": one_of({"a": 0}, {"a": 1}, {"a": 2}),  # One key, since a store may merge them.
}
_ROW = object_of(
    {"id": ID, "tags": _CHANGES["tags"], "createdAt": TIME, "lastActiveAt": TIME},
    workspaceKey=_WORKSPACE,
    **{key: _CHANGES[key] for key in ("title", "config", "archived", "pinned", "extra")},
)


def _draw_entry(choices: Choices) -> JsonObject:
    entry = {"entryId": choices.choose_from(_ENTRY_IDS), "createdAt": TIME.draw(choices)}
    kind = choices.choose_from(("message", "message", "compaction", "compaction", "clear"))
    data: JsonObject = {"message": choices.draw_message()} if kind == "message" else {}
    if kind == "compaction":
        data = {
            "summary": "summary",
            HASHES: [_HASH.draw(choices) for _ in range(choices.choose_from((1, 2)))],
        }
    parent = {"parentId": choices.choose_from(_ENTRY_IDS)} if choices.one_in(2) else {}
    return entry | parent | {"type": kind, "data": data}


_DATA = {"type": "object", "properties": {HASHES: {"type": "array", "items": NAME}}}
_ENTRY = Argument(_draw_entry, {**make_ref("entry-input"), "properties": {"data": _DATA}})


class _Abort(Exception):
    pass


class RowsWorkload(Workload[Rows]):
    STATES = (
        *("a repeated entry id", "a re-created session", "a shared blob", "a collectable blob"),
        *("an undone transaction", "a refused write"),
    )

    get_session = action(3, ID, essential=True)
    list_recent_session_ids = action(2, _WORKSPACE, one_of(1, 2, 9))
    load_tail_entries = action(2, ID, NUMBER)
    load_entries_before = action(2, ID, NUMBER, one_of(1, 2, 9))
    load_entries_by_ids = action(2, ID, list_of(_ENTRY_ID, (1, 0, 3, 6)))
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> RowsModel:
        return RowsModel()

    def is_stored(self, id: str) -> bool:
        return id in self.state.sessions

    @action(
        1, object_of({"id": _WORKSPACE, "name": _CHANGES["title"], "createdAt": TIME}, orgId=_ORG)
    )
    def upsert_workspace(self, workspace: Json) -> Calls:
        yield make_call("upsert_workspace", workspace)
        yield make_call("get_workspace", workspace["id"])

    @action(7, _ROW, essential=True)
    def create_session(self, row: Json) -> Calls:
        id = row["id"]
        self.count_state(
            "a re-created session", id in self.state.entries and not self.is_stored(id)
        )
        yield make_call("create_session", row, id=id)

    @action(
        4, ID, one_of(None, *_ENTRY_IDS[:3]), TIME, object_of({}, **_CHANGES, pin_group=_WORKSPACE)
    )
    def touch_session(self, id: str, leaf_id: str | None, time: int, changes: Json) -> Calls:
        yield make_call("touch_session", id, leaf_id, time, id=id, **changes)

    @action(2, ID)
    def delete_session(self, id: str) -> Calls:
        hashes = self.state.collect_hashes(id)
        yield make_call("delete_session", id, id=id)
        self.count_state("a shared blob", hashes & self.state.collect_hashes(*self.state.sessions))
        self.count_state("a collectable blob", hashes - self.state.required_hashes)

    @action(1, _WORKSPACE)
    def list_sessions(self, workspace: str) -> Calls:
        return make_call("list_sessions", workspace), make_call("list_all_session_ids")

    @action(12, ID, _ENTRY, essential=True)
    def append_entry(self, id: str, entry: Json) -> Calls:
        self.count_state("a repeated entry id", entry["entryId"] in self.state.entries.get(id, ()))
        yield make_call("append_entry", id, self._drop_missing_blobs(entry), id=id)
        self.count_state("a refused write", self.status != "ok")

    @action(3, ID, list_of(_ENTRY))
    def append_entries(self, id: str, entries: list[Json]) -> Calls:
        entries = list(map(self._drop_missing_blobs, entries))
        yield make_call("append_entries", id, entries, id=id)
        if self.status == "declined" and self.is_stored(id) and not self.is_atomic:
            yield make_call("count_after_refusal", id, entries, via=lambda s: s.get_entry_count(id))

    @action(1, ID)
    def append_stripped(self, id: str) -> Calls:
        data = {"summary": "summary", "replacementStripped": True}
        entry = {"entryId": "x", "type": "compaction", "data": data, "createdAt": 1}
        yield make_call("append_entry", id, entry, id=id)

    @action(2, ID, list_of(_ENTRY), FLAG)
    def transaction(self, id: str, entries: list[Json], commit: bool) -> Calls:
        """Append each of the entries in one transaction, and then commit it or raise."""
        if self.is_stored(id) and not is_awkward(entries):
            entries = list(map(self._drop_missing_blobs, entries))
            name = "append_entries" if commit else "transaction"
            yield make_call(name, id, entries, via=partial(_run_transaction, id, entries, commit))
            self.count_state("an undone transaction", self.status == "ok" and not commit)

    @action(4, ID, one_of(None, None, 0, 1, 3), essential=True)
    def load_entries(self, id: str, since: int | None) -> Calls:
        yield make_call("load_entries", id, *([] if since is None else [since]), id=id)

    @action(2, ID, one_of("message", "compaction", "clear"))
    def count_entries(self, id: str, kind: str) -> Calls:
        yield make_call("get_entry_count", id, id=id)
        yield make_call("count_entries_by_type", id, kind, id=id)

    @action(3, list_of(_HASH))
    def put_blobs(self, hashes: list[str]) -> Calls:
        yield make_call("put_blobs", [{"hash": hash, "content": _BLOBS[hash]} for hash in hashes])

    @action(3)
    def get_blobs(self) -> Calls:
        yield make_call("get_blobs", list(_BLOBS))

    def _drop_missing_blobs(self, entry: Json) -> Json:
        """The contract does not say what an entry that names a missing blob does."""
        if HASHES not in (data := entry["data"]):
            return entry
        hashes = [hash for hash in data[HASHES] if hash in self.state.required_hashes]
        return entry | {"data": data | {HASHES: hashes}}


def _run_transaction(id: str, entries: list[Json], commit: bool, store: Any) -> list[int]:
    seqs = []
    with suppress(_Abort), store.transaction():
        seqs = [store.append_entry(id, entry) for entry in deep_copy(entries)]
        if not commit:
            raise _Abort
    return seqs


WORKLOAD = RowsWorkload

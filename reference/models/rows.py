"""Rows, independent of the reference store. A store may keep a blob that it could collect."""

from collections.abc import Mapping
from typing import NamedTuple

from sessiontck.reference.models.base import UNKNOWN, Model, Operation, expect, expect_same_items
from sessiontck.reference.models.listings import expect_ranked
from sessiontck.reference.snapshots.blobs import HASHES
from sessiontck.spec.contracts.rows import DEFAULT_WORKSPACE, OPERATIONS
from sessiontck.spec.errors import NotFound, StoreError
from sessiontck.spec.values import Json, JsonObject


class Rows(NamedTuple):
    workspaces: Mapping[str, Json] = {}
    sessions: Mapping[str, JsonObject] = {}
    entries: Mapping[str, Mapping[str, Json]] = {}
    """The rows of each session by entry id, in the order of `seq`."""
    blobs: Mapping[str, str] = {}
    """Every blob that was ever put."""
    required_hashes: frozenset[str] = frozenset()
    """The blobs that no deletion has been free to collect since they were put."""
    awaited_hashes: frozenset[str] = frozenset()
    """The blobs that were put, and that no entry has referred to since."""

    def list_entries(self, id: str) -> list[Json]:
        return list(self.entries.get(id, {}).values())

    def collect_hashes(self, *ids: str) -> set[str]:
        rows = (row for id in ids for row in self.list_entries(id))
        return {hash for row in rows for hash in row["data"].get(HASHES, ())}


class RowsModel(Model[Rows]):
    initial_state = Rows()
    read_only = frozenset(name for name, one in OPERATIONS.items() if not one.writes)

    def upsert_workspace(self, rows: Rows, _: Operation, workspace: Json) -> Rows:
        return rows._replace(workspaces={**rows.workspaces, workspace["id"]: workspace})

    def get_workspace(self, rows: Rows, call: Operation, id: str) -> None:
        expect(call.result, rows.workspaces.get(id))

    def create_session(self, rows: Rows, _: Operation, row: Json) -> Rows:
        row = {"workspaceKey": DEFAULT_WORKSPACE, **row, "entryCount": 0}
        return rows._replace(sessions={row["id"]: row, **rows.sessions})

    def touch_session(
        self, rows: Rows, call: Operation, id: str, leaf_id: str | None, time: int, **fields: Json
    ) -> Rows:
        if id not in rows.sessions:
            if call.status == "failed":  # It may also do nothing.
                raise NotFound
            return rows
        has_leaf = leaf_id in rows.entries.get(id, ())
        if call.result is not UNKNOWN:
            expect(call.result["leafPersisted"], has_leaf, "leafPersisted")
        row = rows.sessions[id] | {"lastActiveAt": time} | ({"leafId": leaf_id} if has_leaf else {})
        row |= {key.replace("pin_group", "pinGroup"): value for key, value in fields.items()}
        if fields.get("pinned") is False:
            row.pop("pinGroup", None)
        return rows._replace(sessions={**rows.sessions, id: row})

    def delete_session(self, rows: Rows, call: Operation, id: str) -> Rows:
        expect(call.result, id in rows.sessions)
        sessions = {key: row for key, row in rows.sessions.items() if key != id}
        unused = rows.collect_hashes(id) - rows.collect_hashes(*sessions) - rows.awaited_hashes
        return rows._replace(
            sessions=sessions,
            entries={**rows.entries, id: {}},
            required_hashes=rows.required_hashes - unused,
        )

    def get_session(self, rows: Rows, call: Operation, id: str) -> None:
        expect(call.result, rows.sessions.get(id))

    def list_sessions(self, rows: Rows, call: Operation, workspace: str) -> None:
        expected = [row for _, row in sorted(rows.sessions.items()) if _is_in(row, workspace)]
        expect(sorted(call.result, key=lambda row: row["id"]), expected, "the reply, sorted,")

    def list_all_session_ids(self, rows: Rows, call: Operation) -> None:
        expect_same_items(call.result, rows.sessions, "the reply")

    def list_recent_session_ids(self, rows: Rows, call: Operation, key: str, limit: int) -> None:
        listed = (row for row in rows.sessions.values() if _is_in(row, key) and row["entryCount"])
        times = {row["id"]: row["lastActiveAt"] for row in listed if not row.get("archived")}
        expect_ranked(call.result, times, limit)

    def append_entry(self, rows: Rows, call: Operation, id: str, entry: Json) -> Rows:
        rows = _add_entries(rows, id, [entry])
        expect(call.result, rows.entries[id][entry["entryId"]]["seq"])
        return rows

    def append_entries(self, rows: Rows, call: Operation, id: str, entries: list[Json]) -> Rows:
        rows = _add_entries(rows, id, entries)
        expect(call.result, [rows.entries[id][entry["entryId"]]["seq"] for entry in entries])
        return rows

    def transaction(self, rows: Rows, *_: Json) -> None:
        """One that is aborted. A committed one is an `append_entries`."""

    def count_after_refusal(self, rows: Rows, call: Operation, id: str, batch: list[Json]) -> Rows:
        """Without `atomic_batch`, as many of the first entries stay as the entry count shows."""
        for entry in batch:
            if rows.sessions[id]["entryCount"] < call.result:
                rows = _add_entries(rows, id, [entry])
        return rows

    def load_entries(self, rows: Rows, call: Operation, id: str, since: int = 0) -> None:
        expect(call.result, rows.list_entries(id)[since:])

    def load_tail_entries(self, rows: Rows, call: Operation, id: str, count: int) -> None:
        expect(call.result, rows.list_entries(id)[-count:] if count else [])

    def load_entries_before(self, rows: Rows, call: Operation, id: str, seq: int, n: int) -> None:
        expect(call.result, rows.list_entries(id)[:seq][-n:])

    def load_entries_by_ids(self, rows: Rows, call: Operation, id: str, ids: list[str]) -> None:
        expect(call.result, [row for row in rows.list_entries(id) if row["entryId"] in ids])

    def get_entry_count(self, rows: Rows, call: Operation, id: str) -> None:
        expect(call.result, len(rows.list_entries(id)))

    def count_entries_by_type(self, rows: Rows, call: Operation, id: str, kind: str) -> None:
        expect(call.result, sum(row["type"] == kind for row in rows.list_entries(id)))

    def put_blobs(self, rows: Rows, _: Operation, blobs: list[Json]) -> Rows:
        contents = {blob["hash"]: blob["content"] for blob in blobs}
        # To spare a blob that an entry already refers to, for being put again, is only a SHOULD.
        unreferenced = contents.keys() - rows.collect_hashes(*rows.sessions)
        return rows._replace(
            blobs={**contents, **rows.blobs},
            required_hashes=rows.required_hashes.union(contents),
            awaited_hashes=rows.awaited_hashes | unreferenced,
        )

    def get_blobs(self, rows: Rows, call: Operation, hashes: list[str]) -> None:
        present = rows.required_hashes.union(call.result).intersection(hashes)
        expect(call.result, {hash: text for hash, text in rows.blobs.items() if hash in present})

    def get_partition_key(self, operation: Operation) -> Json:
        session = operation.arguments[0]
        return session["id"] if operation.name == "create_session" else session

    def prepare_history(self, operations: list[Operation]) -> list[Operation]:
        """An append that raised can only have taken the `seq` that its retry was given."""
        appends = [one for one in operations if one.name == "append_entry"]
        if any(one.name == "delete_session" for one in operations):
            return operations
        seqs = {one.arguments[1]["entryId"]: one.result for one in appends if one.status == "ok"}
        return [
            one._replace(result=seqs.get(one.arguments[1]["entryId"], UNKNOWN))
            if one.name == "append_entry" and one.status != "ok"
            else one
            for one in operations
        ]


def _is_in(row: JsonObject, workspace: str) -> bool:
    return bool(row["workspaceKey"] == workspace)


def _add_entries(rows: Rows, id: str, batch: list[Json]) -> Rows:
    if any(entry["data"].get("replacementStripped") for entry in batch):
        raise StoreError
    if id not in rows.sessions:
        raise NotFound
    entries, awaited = dict(rows.entries.get(id, {})), rows.awaited_hashes
    for entry in batch:
        if entry["entryId"] not in entries:
            entries[entry["entryId"]] = entry | {"sessionId": id, "seq": len(entries)}
            awaited = awaited.difference(entry["data"].get(HASHES, ()))
    sessions = {**rows.sessions, id: rows.sessions[id] | {"entryCount": len(entries)}}
    return rows._replace(
        sessions=sessions, entries={**rows.entries, id: entries}, awaited_hashes=awaited
    )

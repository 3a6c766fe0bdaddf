"""Guarantees of the built-in row and snapshot stores beyond their contracts."""

import gzip
import json
from pathlib import Path

import pytest

from sessiontck.adapters import builtin
from sessiontck.adapters.disk import cold_archive
from sessiontck.adapters.file.snapshots import FileSnapshots
from sessiontck.adapters.leases import LeaseManager
from sessiontck.adapters.sqlite.stores import SqliteRows, SqliteShelf, SqliteSnapshots
from sessiontck.conformance.suites.rows.support import add_session, make_entries, make_entry
from sessiontck.conformance.suites.snapshots.support import make_chain, make_snapshot
from sessiontck.reference import codec
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.spec.errors import (
    Conflict,
    Corrupt,
    InvalidInput,
    LeaseDenied,
    NotFound,
    Unavailable,
)


def open_store(request, location, contract):
    with getattr(getattr(builtin, request.param), contract)(location) as store:
        yield store
    builtin.memory.cleanup(location)


@pytest.fixture(params=["memory", "file", "sqlite"])
def store(request, tmp_path):
    yield from open_store(request, tmp_path, "snapshots")


@pytest.fixture(params=["memory", "sqlite"])
def rows(request, tmp_path):
    yield from open_store(request, tmp_path, "rows")


def make_snapshot_with(message, field):
    m1, c1 = make_chain("m1 c1")
    if field == "message":
        return make_snapshot([m1 | {"message": message}, c1])
    return make_snapshot([m1, c1 | {"replacement": [message]}])


def make_nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.requirement("limits.refused")
@pytest.mark.parametrize("field", ["message", "replacement"])
def test_limits_hold_for_each_message(store, field):
    cycle = []
    cycle.append(cycle)
    for invalid in (make_nested(201), "x" * codec.MAX_BYTES, float("nan"), {1: 2}, {3}, b"", cycle):
        with pytest.raises(InvalidInput):
            store.save(make_snapshot_with(invalid, field))
        assert store.list() == []
    store.save(make_snapshot_with(make_nested(200), field))
    assert store.load("s") == make_snapshot_with(make_nested(200), field)


def test_bad_arguments_are_invalid_input(store):
    for call, argument in [
        *(
            (store.save, invalid)
            for invalid in (None, [], {}, make_snapshot([], id=""), make_snapshot([], id=7))
        ),
        (store.save, make_snapshot([]) | {"entries": [None]}),
        (store.load, "x" * 257),
        (store.delete, None),
        (store.list_recent_meta, -1),
        (store.list_recent_meta, True),
        (store.list_paginated, {"page": -1}),
    ]:
        with pytest.raises(InvalidInput):
            call(argument)


def test_bad_row_arguments_are_invalid_input(rows):
    add_session(rows, "s", make_entries(1))
    before = rows.get_session("s")
    for call, *arguments in [
        (rows.create_session, {"id": "t"}),
        (rows.upsert_workspace, None),
        (rows.append_entry, "s", None),
        (rows.append_entry, "s", make_entry("x" * 257)),
        (rows.append_entries, "s", make_entry("e1")),
        (rows.touch_session, "s", None, "today"),
        (rows.load_tail_entries, "s", -1),
        (rows.load_entries_by_ids, "s", "e0"),
        (rows.put_blobs, [{"hash": "h", "content": b"bytes"}]),
    ]:
        with pytest.raises(InvalidInput):
            call(*arguments)
    assert rows.get_session("s") == before
    assert len(rows.load_entries_before("s", 10**30, 10**30)) == 1
    assert rows.load_entries("s", 10**30) == []


def test_inner_transaction_rolls_back_independently(rows):
    add_session(rows, "s", [])
    with rows.transaction():
        rows.append_entry("s", make_entry("e0"))
        with pytest.raises(NotFound), rows.transaction():
            rows.append_entry("s", make_entry("undone"))
            rows.append_entry("unknown", make_entry("e0"))
        assert rows.append_entry("s", make_entry("e1")) == 1
    assert [row["entryId"] for row in rows.load_entries("s")] == ["e0", "e1"]


@pytest.mark.requirement("rows.blobs-collected")
def test_blob_is_deleted_with_its_last_reference(rows):
    store = IncrementalSnapshots(rows)
    for id in ("a", "b"):
        store.save(make_snapshot("c1", id=id))
        IncrementalSnapshots(rows).save(make_snapshot("c1 c2", id=id))
    hashes = [h for row in rows.load_entries("a") for h in row["data"]["replacementHashes"]]
    store.delete("a")
    assert len(rows.get_blobs(hashes)) == 3
    store.delete("b")
    assert rows.get_blobs(hashes) == {}


def test_repeated_image_is_stored_once(tmp_path):
    compactions = make_chain(" ".join(f"c{n}" for n in range(50)))
    for compaction in compactions:
        compaction["replacement"] = [{"image": "x" * 2**20}]
    with SqliteSnapshots(tmp_path) as store:
        for count in range(1, 51):
            store.save(make_snapshot(compactions[:count]))
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 6 * 2**20


def test_damaged_row_stays_in_its_workspace(tmp_path):
    with SqliteSnapshots(tmp_path) as owner, SqliteSnapshots(tmp_path, workspace="w") as other:
        owner.save(make_snapshot([]))
        builtin.sqlite.get_damage_hook("snapshots")(tmp_path, "s")
        assert (other.load("s"), other.delete("s")) == (None, False)
        with pytest.raises(Corrupt):
            owner.save(make_snapshot("m1"))
        assert owner.delete("s")


def test_missing_entry_row_is_corrupt(tmp_path):
    with SqliteRows(tmp_path) as rows:
        add_session(rows, "s", make_entries(3))
        rows.database.execute("DELETE FROM session_entries WHERE seq = 1")
        with pytest.raises(Corrupt):
            rows.load_entries("s")


@pytest.mark.parametrize(
    "corrupt",
    [lambda _: b"", lambda data: data[:-9], lambda data: data.replace(b"user", b"usex")],
    ids=["emptied", "cut short", "still JSON"],
)
def test_damaged_file_is_kept(tmp_path, corrupt):
    store, path = FileSnapshots(tmp_path), tmp_path / "snapshots/default/s.jsonl"
    store.save(make_snapshot("m1"))
    store.save(make_snapshot("m1", id="sound"))
    path.write_bytes(damaged := corrupt(path.read_bytes()))
    for call, argument in [(store.load, "s"), (store.save, make_snapshot("m2"))]:
        with pytest.raises(Corrupt, match="'s' is damaged"):
            call(argument)
    assert "sound" in store.list()
    assert path.read_bytes() == damaged


def test_file_may_gain_a_bom_and_other_line_ends(tmp_path):
    store, path = FileSnapshots(tmp_path), tmp_path / "snapshots/default/s.jsonl"
    store.save(make_snapshot("m1"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert (store.load("s"), store.list()) == (make_snapshot("m1"), ["s"])


def test_longest_header_is_listed(tmp_path):
    store = FileSnapshots(tmp_path, workspace="\ud800" * 256)
    store.save(make_snapshot("m1", id="\0" * 256))
    assert store.list() == ["\0" * 256]


def test_shelf_checks_expected_revision_per_workspace(tmp_path):
    shelf = SqliteShelf(tmp_path)
    first = shelf.put("a", make_snapshot("m1"), None)
    shelf.put("b", make_snapshot("m2"), None)
    second = shelf.put("a", make_snapshot("m1 m2"), first)
    with pytest.raises(Conflict):
        shelf.put("a", make_snapshot("m3"), first)
    assert shelf.put("a", make_snapshot("m1 m2"), None) == second
    assert shelf.get("a", "s") == (make_snapshot("m1 m2"), second)
    assert (shelf.delete("a", "s"), shelf.list("a"), shelf.list("b")) == (True, [], ["s"])
    shelf.close()


def test_save_requires_the_lease(tmp_path):
    with (
        LeaseManager(tmp_path) as owner,
        LeaseManager(tmp_path) as other,
        SqliteSnapshots(tmp_path, write_lease=owner) as store,
    ):
        store.save(make_snapshot("m1"))
        other.force_release("s")
        assert other.acquire("s")
        with pytest.raises(LeaseDenied) as denied:
            store.save(make_snapshot("m1 m2"))
        assert (denied.value.session_id, store.load("s")) == ("s", make_snapshot("m1"))


@pytest.mark.requirement("snapshots.archive-safe")
class TestColdArchive:
    @pytest.fixture
    def store(self, tmp_path):
        with SqliteSnapshots(tmp_path) as store:
            store.save(make_snapshot("m1 c1 m2", leaf="c1", title="T"))
            yield store

    def test_restores_a_deleted_session(self, store):
        path = Path(store.archive_session("s"))
        lines = gzip.decompress(path.read_bytes()).splitlines()
        assert list(map(json.loads, lines)) == make_chain("m1 c1 m2")
        store.delete("s")
        assert store.restore_archived_session("s") == 3
        assert store.load("s") == make_snapshot("m1 c1 m2", leaf="c1", title="T")

    def test_replaces_archive_only_if_it_is_a_prefix(self, store):
        first = store.archive_session("s")
        store.save(make_snapshot("m1 c1 m2 m3"))
        assert store.archive_session("s") == first
        original = Path(first).read_bytes()
        store.delete("s")
        store.save(make_snapshot("m9"))
        assert store.archive_session("s") != first
        assert Path(first).read_bytes() == original

    def test_failure_leaves_session_unarchived_and_no_partial_file(
        self, store, tmp_path, monkeypatch
    ):
        def encode_or_fail(entry, _):
            if entry["id"] == "m2":
                raise OSError("no space left")
            return codec.encode(entry)

        monkeypatch.setattr(cold_archive, "encode_record", encode_or_fail)
        with pytest.raises(Unavailable):
            store.archive_session("s")
        assert store.list_recent_meta(1) == ["s"]
        assert list(tmp_path.rglob("*.gz")) == []
        with pytest.raises(NotFound):
            store.restore_archived_session("s")

    @pytest.mark.parametrize("length", [0, 30, -4])
    def test_truncated_archive_restores_nothing(self, store, length):
        path = Path(store.archive_session("s"))
        path.write_bytes(path.read_bytes()[:length])
        store.delete("s")
        with pytest.raises(Corrupt):
            store.restore_archived_session("s")
        assert store.load("s") is None

    def test_database_in_memory_writes_no_file(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        with SqliteSnapshots(":memory:") as store:
            store.save(make_snapshot("m1"))
            store.archive_session("s")
            store.delete("s")
            assert store.restore_archived_session("s") == 1
        assert list(tmp_path.iterdir()) == []

import gc
import json
import random

import pytest

from sessiontck.adapters.file.transcripts import FileTranscripts
from sessiontck.adapters.sqlite.stores import SqliteTranscripts
from sessiontck.reference.transcripts import MemoryTranscripts
from sessiontck.spec.errors import Corrupt, InvalidInput, Unavailable

STORES = {
    "memory": lambda _: MemoryTranscripts(),
    "file": FileTranscripts,
    "sqlite": SqliteTranscripts,
}


@pytest.fixture(params=STORES)
def store(request, tmp_path):
    with STORES[request.param](tmp_path) as store:
        yield store


def test_large_read_does_not_disable_cycle_collector(store, monkeypatch):
    store.append("s", [{}] * 5000)
    monkeypatch.setattr(gc, "disable", lambda: pytest.fail("gc.disable() was called"))
    assert len(store.read("s")) == 5000


def make_nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.requirement("limits.refused")
def test_message_over_limit_rejects_batch_with_its_index(store):
    cycle = {}
    cycle["self"] = [cycle]
    invalid_cases = [
        (make_nested(201), "deeper than the limit of 200"),
        (cycle, "contains itself"),
        ({"a": "x" * 2**26}, "64 MiB"),
        ({"a": [float("nan")]}, "nan"),
        ({"a": float("-inf")}, "-inf"),
        ({"a": (1,)}, "tuple"),
        ({"a": {1}}, "set"),
        ({"a": b""}, "bytes"),
        ({1: "a"}, "key"),
        ({"a": 10**5000}, "digits"),
        ({"a": "\ud83d\ude00"}, "surrogates"),
        ([], "object"),
    ]
    store.append("s", [make_nested(200)])
    for message, cause in invalid_cases:
        with pytest.raises(InvalidInput, match=rf"messages\[1\]: .*{cause}"):
            store.append("s", [{}, message])
    assert store.read("s") == [make_nested(200)]


@pytest.mark.requirement("limits.refused")
def test_an_id_past_a_limit_is_refused_by_every_operation(store):
    for id in ["x" * 257, "", 7, None]:
        for call in (store.read, store.delete, lambda id: store.append(id, [{}])):
            with pytest.raises(InvalidInput, match="session id"):
                call(id)
    store.append("😀" * 256, [{}])
    assert store.list_ids() == ["😀" * 256]


def test_arguments_of_the_wrong_shape_are_refused(store):
    with pytest.raises(InvalidInput, match="must be a list, not dict"):
        store.append("s", {"role": "user"})
    for last in (-1, 1.5, True, "2"):
        with pytest.raises(InvalidInput, match="last"):
            store.read("s", last)


def test_a_tail_may_be_longer_than_any_machine_integer(store):
    store.append("s", [{}])
    assert store.read("s", 10**30) == [{}]


@pytest.mark.parametrize("store_class", [FileTranscripts, SqliteTranscripts])
def test_location_is_private_and_unaffected_by_chdir(store_class, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with store_class("new/store") as store:
        monkeypatch.chdir(tmp_path / "new")
        store.append("s", [{}])
        assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []
    with store_class("store") as store:
        assert store.read("s") == [{}]


@pytest.mark.parametrize("store_class", [FileTranscripts, SqliteTranscripts])
def test_a_location_that_is_a_file_is_unavailable(store_class, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match="file"):
        store_class(tmp_path / "file")


def test_append_reuses_and_delete_removes_orphaned_temporary_file(tmp_path):
    store = FileTranscripts(tmp_path)
    for name in ("a", "b"):
        (store.folder / f"{name}.jsonl.tmp").write_text("half of a first batch")
    assert store.list_ids() == []
    store.append("a", [{}])
    store.delete("b")
    assert [path.name for path in store.folder.glob("[!.]*")] == ["a.jsonl"]


def test_listing_tolerates_empty_and_foreign_files(tmp_path):
    store = FileTranscripts(tmp_path)
    for id in ("emptied", "L" * 200):
        store.append(id, [{}])
    for path in [*store.folder.glob("*.jsonl"), store.folder / "Notes (copy).jsonl"]:
        path.write_bytes(b"")
    store.append("sound", [{}])
    assert store.list_ids() == ["emptied", "sound"]
    with pytest.raises(Corrupt):
        store.read("emptied")


def test_sqlite_keeps_no_copy_of_deleted_rows_that_it_had_moved_between_pages(tmp_path):
    for seed in range(12):
        randint = random.Random(seed).randint
        with SqliteTranscripts(tmp_path / str(seed)) as store:
            with store.database.begin_write():
                for _ in range(400):
                    number = randint(0, 7)
                    store.append(f"s{number}", [{"t": f"text{number}" * randint(1, 100)}] * 2)
            for number in range(5):
                store.delete(f"s{number}")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("*/*"))
    assert [number for number in range(8) if b"text%d" % number in stored] == [5, 6, 7]

"""The rows, files and limits of the built-in lifecycle stores, beyond the contract."""

import gzip
import sqlite3
import threading
from contextlib import closing

import pytest
import zstandard

from sessiontck.adapters.damage import corrupt_log
from sessiontck.adapters.file.identities import Identities
from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.file.log import Log
from sessiontck.adapters.sqlite.stores import SqliteLifecycle
from sessiontck.conformance.suites.lifecycle.fixtures import (
    NEXT_RECORD,
    REMOVALS,
    ROLES,
    make_holder,
    make_record,
)
from sessiontck.spec.errors import Corrupt, InvalidInput, Unavailable

NOW_MS = 1_767_225_600_000
TIMESTAMP = "2026-01-01T00-00-00"
LINES = b'{"id":"e1"}\n{"id":"e2"}\n'
EVENTS = [{"id": "e1"}, {"id": "e2"}]


@pytest.fixture(params=[SqliteLifecycle, FileLifecycle])
def store(request, tmp_path):
    with request.param(tmp_path, clock=lambda: NOW_MS) as opened:
        yield opened


def append_events(store, *ids):
    for id in ids:
        for event in EVENTS:
            store.append_event(id, event)


def write_archive_file(location, name, content):
    (location / "archive").mkdir(exist_ok=True)
    (location / "archive" / name).write_bytes(content)


@pytest.mark.requirement("lifecycle.tables")
@pytest.mark.parametrize("removal", REMOVALS.values(), ids=REMOVALS)
@pytest.mark.parametrize("role", ROLES.values())
def test_only_referenced_rows_remain(tmp_path, removal, role):
    removed = make_record("current", compactions=[("before", "shared")], usage=["counted"])
    with SqliteLifecycle(tmp_path) as store:
        append_events(store, "current", "before", "shared", "counted")
        store.put_record("removed", removed)
        store.put_record("survivor", make_holder(role, "shared"))
        removal.apply(store, "removed", removed, NEXT_RECORD)
    keys = {"survivor", "removed"} if removal.reason == "reset" else {"survivor"}
    with closing(sqlite3.connect(tmp_path / "lifecycle.db")) as database:
        for table in ("sessions", "transcript_events", "transcript_event_identities"):
            assert set(database.execute(f"SELECT session_id FROM {table}")) == {("shared",)}
        for table in ("session_entries", "session_routes", "session_families"):
            assert {key for (key,) in database.execute(f"SELECT session_key FROM {table}")} == keys


def test_file_store_leaves_no_file_of_a_removed_family(tmp_path):
    store = FileLifecycle(tmp_path)
    append_events(store, "s1", "s0")
    store.put_record("k", make_record("s1", usage=["gone"]))
    store.put_record("k", make_record("s1", usage=["s0"]))
    store.reset_record("k", make_record("s2", usage=["s1"]))
    store.delete_record("k")
    assert list(store.directory.rglob("[!.]*")) in ([], [store.directory / "holders"])


@pytest.mark.requirement("lifecycle.archive-files")
def test_archives_are_named_files_a_millisecond_apart(store, tmp_path):
    for _ in range(2):
        append_events(store, "s1")
        store.put_record("k", make_record("s1"))
        store.delete_record("k")
    assert {path.name: path.read_bytes() for path in (tmp_path / "archive").iterdir()} == {
        f"s1.jsonl.deleted.{TIMESTAMP}.000Z": LINES,
        f"s1.jsonl.deleted.{TIMESTAMP}.001Z": LINES,
    }
    assert [archive["archivedAt"] for archive in store.list_archives()] == [NOW_MS, NOW_MS + 1]


@pytest.mark.requirement("lifecycle.archive-files")
@pytest.mark.parametrize(
    "id", ["../up", "a\0b", "\ud83d", "\u00e9" * 256, "a\r\n" * 80, "CON", "a%41"], ids=ascii
)
def test_any_id_round_trips_through_archive(store, id):
    append_events(store, id)
    store.put_record(id, make_record(id))
    (archive,) = store.delete_record(id)
    assert store.list_archives() == [archive]
    assert (archive["sessionId"], store.read_archive(archive["name"])) == (id, EVENTS)


@pytest.mark.requirement("lifecycle.archive-files")
@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (f"bak.{TIMESTAMP}Z", b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n").strip()),
        (f"reset.{TIMESTAMP}.000Z.gz", gzip.compress(LINES)),
        (
            f"deleted.{TIMESTAMP}Z.zst",
            zstandard.compress(LINES[:15]) + zstandard.compress(LINES[15:]),
        ),
    ],
    ids=["plain", "gzip", "two zstd frames"],
)
def test_archives_of_other_programs_are_read(store, tmp_path, suffix, content):
    write_archive_file(tmp_path, name := f"Old.One.jsonl.{suffix}", content)
    write_archive_file(tmp_path, "notes.txt", b"")
    write_archive_file(tmp_path, "s.jsonl.reset.2026-13-01T00-00-00Z", b"")
    reason = suffix.partition(".")[0]
    assert store.list_archives() == [
        {"name": name, "sessionId": "Old.One", "reason": reason, "archivedAt": NOW_MS}
    ]
    assert store.read_archive(name) == EVENTS


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("", LINES[:-4]),
        (".gz", gzip.compress(LINES)[:-4]),
        (".zst", zstandard.compress(LINES)[:-4]),
        (".zst", LINES),
    ],
    ids=["plain", "gzip", "zstd", "not zstd"],
)
def test_truncated_archive_is_corrupt(store, tmp_path, suffix, content):
    write_archive_file(tmp_path, name := f"s.jsonl.reset.{TIMESTAMP}Z{suffix}", content)
    with pytest.raises(Corrupt, match="line"):
        store.read_archive(name)


def test_failed_removal_deletes_its_archives(store, monkeypatch):
    append_events(store, "s1", "s0")
    store.put_record("k", make_record("s1", usage=["s0"]))
    write = store.archives.write

    def fail_second_write(id, *rest):
        if id == "s0":
            raise Unavailable("the disk is full")
        return write(id, *rest)

    monkeypatch.setattr(store.archives, "write", fail_second_write)
    with pytest.raises(Unavailable):
        store.delete_record("k")
    assert (store.list_archives(), store.list_transcripts()) == ([], ["s0", "s1"])


def test_failed_archive_write_releases_handle_lock(store, monkeypatch):
    append_events(store, "s1")
    store.put_record("k", make_record("s1"))

    def fail_mid_write(id, reason, time_ms, events):
        next(events)
        raise Unavailable("the disk is full")

    monkeypatch.setattr(store.archives, "write", fail_mid_write)
    with pytest.raises(Unavailable) as raised:  # Its traceback keeps `events` alive.
        store.delete_record("k")
    loaded = []
    other = threading.Thread(target=lambda: loaded.extend(store.load_events("s1")), daemon=True)
    other.start()
    other.join(30)
    assert loaded == EVENTS, raised


def test_damaged_transcript_is_archived_with_its_bytes(store, tmp_path):
    append_events(store, "s1")
    store.append_event("s1", {"text": "precious"})
    store.put_record("k", make_record("s1"))
    if isinstance(store, FileLifecycle):
        corrupt_log(Log(store.directory / "transcripts" / "s1.jsonl", "s1"))
    else:
        store.database.execute("UPDATE transcript_events SET event_json = '{' WHERE seq = 1")
    with pytest.raises(Corrupt):
        store.load_events("s1")
    (archive,) = store.delete_record("k")
    archived = (tmp_path / "archive" / archive["name"]).read_bytes()
    assert b'"e1"' in archived and b"precious" in archived
    assert store.list_transcripts() == []


@pytest.mark.parametrize(
    "call",
    [
        lambda store: store.put_record("k", {"sessionId": "s2"}),
        lambda store: store.reset_record("k", make_record("s2", usage=["x" * 257])),
        lambda store: store.reset_record("k", make_record("s2", cost=float("nan"))),
        lambda store: store.append_event("s1", ["not an object"]),
        lambda store: store.maintain(2**62, max_age_ms=1, keep="k"),
        lambda store: store.maintain(2**62, max_age_ms=True),
        lambda store: store.maintain("now", max_age_ms=1),
        lambda store: store.delete_record(None),
    ],
)
def test_bad_input_changes_nothing(store, call):
    append_events(store, "s1")
    store.put_record("k", make_record("s1"))
    with pytest.raises(InvalidInput):
        call(store)
    assert (store.get_record("k"), store.load_events("s1")) == (make_record("s1"), EVENTS)


def test_ids_of_any_length_are_identities_and_other_values_are_not(store):
    expected = [{"id": "x" * 9000 + "a"}, {"id": "x" * 9000 + "b"}, *[{"id": 7}, {"id": ""}] * 2]
    for event in [*expected, expected[0]]:
        store.append_event("s1", event)
    assert store.load_events("s1") == expected


def test_missing_identity_index_is_rebuilt(tmp_path):
    store = FileLifecycle(tmp_path)
    append_events(store, "s1")
    (store.directory / "transcripts" / "s1.ids").unlink()
    append_events(store, "s1")
    assert store.load_events("s1") == EVENTS


def test_index_of_manually_removed_transcript_is_discarded(tmp_path):
    store = FileLifecycle(tmp_path)
    append_events(store, "s1")
    (store.directory / "transcripts" / "s1.jsonl").unlink()
    for event in EVENTS[::-1]:
        store.append_event("s1", event)
    assert store.load_events("s1") == EVENTS[::-1]


@pytest.mark.parametrize("size", [1, 10**5], ids=["indexed later", "indexed at once"])
def test_first_event_of_any_size_keeps_its_identity(store, size):
    store.append_event("s1", first := {"id": "e1", "text": "x" * size})
    append_events(store, "s1")
    assert store.load_events("s1") == [first, EVENTS[1]]


def test_temporary_identities_spill_to_disk_and_are_copied(tmp_path, monkeypatch):
    monkeypatch.setattr("sessiontck.adapters.file.identities._SPOOLED_BYTES", 2000)
    ids = [f"e{number}" for number in range(500)]
    with (
        closing(Identities.open_temporary(tmp_path)) as identities,
        (tmp_path / "ids").open("wb") as file,
    ):
        assert all(identities.add(id) for id in ids)
        identities.copy(file, 700)
    with closing(Identities.open_file(tmp_path / "ids")) as copy:
        assert copy.event_count == 700
        assert all(id in copy and f"{id}!" not in copy for id in ids)


def test_identities_are_a_set_that_grows_with_its_content(tmp_path):
    ids = [f"e{number}" for number in range(3000)]
    with closing(Identities.open_file(path := tmp_path / "ids")) as identities:
        assert all(identities.add(id) for id in ids)
    with closing(Identities.open_file(path)) as identities:
        assert not any(identities.add(id) or f"{id}!" in identities for id in ids)
    assert path.stat().st_size < 64 * len(ids)

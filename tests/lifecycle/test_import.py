"""The importer, through its command and as a library."""

import gzip
import json
import os
import sys
from functools import partial
from itertools import count
from unittest.mock import Mock, patch

import pytest
from click.testing import CliRunner

from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.legacy.importer import import_legacy
from sessiontck.adapters.sqlite.stores import SqliteLifecycle
from sessiontck.cli.import_legacy import command
from sessiontck.conformance.faults.kill import StepKill
from sessiontck.conformance.faults.size_limit import SizeLimit
from sessiontck.conformance.suites.lifecycle.fixtures import make_record
from sessiontck.reference.lifecycle.markers import parse_marker
from sessiontck.spec.jsonlines import MAX_DOCUMENT_BYTES
from tests.cli.memory_limit import run_with_memory_limit, write_sparse_file

STORES = {"sqlite": SqliteLifecycle, "file": FileLifecycle}
ARCHIVE = "old.jsonl.deleted.2025-03-01T10-00-00Z"
A, B = "agent:ops:a", "b"

each_backend = pytest.mark.parametrize("backend", STORES)


def make_transcript(id):
    return [{"type": "session", "id": id}, {"id": "e1", "text": f"caf\u00e9 {id}"}, {"note": 1}]


def dump_lines(events):
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


def write_legacy(directory, records, files):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "sessions.json").write_text(json.dumps(records))
    for name, content in files.items():
        (directory / name).write_bytes(
            dump_lines(make_transcript(content)) if type(content) is str else content
        )
    return directory


@pytest.fixture
def source(tmp_path):
    records = {
        A: make_record("s1", compactions=[("s0", "s1")], label="A", sessionFile="/home/x/s1.jsonl"),
        B: make_record("s2", usage=["s0", "long-gone"]),
    }
    files = {"s0.jsonl": "s0", "s1.jsonl": "s1", "s2.jsonl": "s2", ARCHIVE: "old"}
    return write_legacy(tmp_path / "legacy", records, files | {"s1.trajectory.jsonl": b"\xff raw"})


@pytest.fixture
def destination(tmp_path):
    return tmp_path / "store"


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def read_files(directory):
    return {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }


def dump_store(destination, backend="sqlite"):
    with STORES[backend](destination) as store:
        return {
            "keys": [item["key"] for item in store.list_records()],
            "live": {id: store.load_events(id) for id in store.list_transcripts()},
            "archives": [store.read_archive(archive["name"]) for archive in store.list_archives()],
            "aside": read_files(destination / "set-aside"),
        }


EXPECTED = {
    "keys": [A, B],
    "live": {id: make_transcript(id) for id in ("s0", "s1", "s2")},
    "archives": [make_transcript("old")],
    "aside": {"s1.trajectory.jsonl": b"\xff raw"},
}


@pytest.mark.requirement("import.whole", "import.archives")
@each_backend
def test_everything_is_imported_beside_what_is_there(source, destination, backend):
    with STORES[backend](destination) as store:
        store.put_record("z", make_record("mine"))
    result = run(source, destination, "--backend", backend, "--strict")
    assert result.exit_code == 0
    assert "2 records, 3 transcripts, 9 events, 1 archive\n" in result.stdout
    assert "100%" in result.stderr
    assert dump_store(destination, backend) == EXPECTED | {"keys": [A, B, "z"]}
    with STORES[backend](destination) as store:
        imported = store.get_record(A)
    marker = parse_marker(imported.pop("sessionFile"))
    assert imported == make_record("s1", compactions=[("s0", "s1")], label="A")
    assert (marker["agentId"], marker["sessionId"]) == ("ops", "s1")
    assert os.path.exists(marker["storePath"])  # noqa: PTH110


@pytest.mark.requirement("import.finds-transcripts", "import.sets-aside")
def test_each_transcript_is_found_and_the_rest_set_aside(tmp_path, destination):
    write_legacy(tmp_path / "elsewhere", {}, {"far.jsonl": "far", "secret.jsonl": "other"})
    copied = make_record("copied", compactions=[("copied", "copied")])
    copied["compactionCheckpoints"][0]["preCompaction"]["sessionFile"] = "copied.checkpoint.jsonl"
    records = {
        "windows": make_record("w", sessionFile="C:\\Users\\me\\renamed.jsonl"),
        "fork": make_record("fork"),
        "copied": copied,
        "only-topic": make_record("t", sessionFile="/x/t-topic-7.jsonl"),
        "also-topic": make_record("u", sessionFile="/x/u-topic-7.jsonl"),
        "far": make_record("far", sessionFile=str(tmp_path / "elsewhere" / "far.jsonl")),
        "traversal": make_record("../elsewhere/secret", sessionFile="../elsewhere/secret.jsonl"),
    }
    used = {"renamed.jsonl": "w", "2025-01-01T00-00-00-000Z_fork.jsonl": "fork"}
    used |= {"copied.jsonl": "copied", "u.jsonl": "u"}
    aside = {"t-topic-7.jsonl": "t", "u-topic-7.jsonl": b"{", "u.trajectory-path.json": b"{"}
    aside |= {"copied.checkpoint.jsonl": b"{}", "orphan.jsonl": "orphan"}
    summary = import_legacy(write_legacy(tmp_path / "legacy", records, used | aside), destination)
    actual = dump_store(destination)
    assert actual["live"] == {
        id: make_transcript(id) for id in ("w", "fork", "copied", "t", "u", "far")
    }
    assert actual["aside"].keys() == aside.keys()
    assert summary.skipped == {"transcript": 1}


@pytest.mark.requirement("import.bad-lines")
@each_backend
def test_bad_lines_are_reported_and_the_rest_imported(source, destination, backend):
    good = dump_lines(make_transcript("s1"))
    bad = b'{"torn\n[1]\n\n{"id": "e1"}\n{"n": NaN}\n"\xff"\n' + b'{"a":' * 300 + b"1" + b"}" * 300
    (source / "s1.jsonl").write_bytes(good + bad + b'\n{"id": "last"}')
    index = json.loads((source / "sessions.json").read_text())
    write_legacy(source, index | {"no\x1btime": {"sessionId": "s9"}, "null": None}, {})
    result = run(source, destination, "--backend", backend)
    assert result.exit_code == 0
    for number in (4, 5, 7, 8, 9, 10):
        assert f"s1.jsonl:{number}: " in result.stderr
    assert "sessions.json: 'no\\x1btime': not a valid record: $: 'updatedAt'" in result.stderr
    assert "Skipped:          2 records, 6 lines\n" in result.stdout
    actual = dump_store(destination, backend)
    assert actual["live"] == EXPECTED["live"] | {"s1": [*make_transcript("s1"), {"id": "last"}]}
    assert actual["aside"].keys() == {"s1.jsonl", "sessions.json", "s1.trajectory.jsonl"}
    assert run(source, destination, "--backend", backend, "--strict").exit_code == 1


@pytest.mark.requirement("import.archives")
def test_compressed_torn_and_colliding_archives_are_readable(source, destination):
    compressed = gzip.compress(dump_lines(make_transcript("packed")))
    torn = gzip.compress(dump_lines(make_transcript("torn")) + b'{"cut')
    stamp = "reset.2025-04-01T10-00-00.000Z.gz"
    (source / f"p.jsonl.{stamp}").write_bytes(compressed)
    (source / f"t.jsonl.{stamp}").write_bytes(torn)
    (destination / "archive").mkdir(parents=True)
    (destination / "archive" / ARCHIVE).write_bytes(dump_lines(make_transcript("mine")))
    assert f"t.jsonl.{stamp}:4: not JSON" in run(source, destination).stderr
    actual = dump_store(destination)
    assert actual["archives"] == [make_transcript(id) for id in ("mine", "old", "packed", "torn")]
    assert actual["aside"][f"t.jsonl.{stamp}"] == torn


def test_record_too_deep_in_the_field_that_is_replaced_stops_no_other(source, destination):
    deep = make_record("s9", sessionFile=json.loads("[" * 250 + "]" * 250))
    write_legacy(source, {"deep": deep} | json.loads((source / "sessions.json").read_text()), {})
    assert import_legacy(source, destination).skipped == {"record": 1}
    assert dump_store(destination)["keys"] == [A, B]


def test_empty_transcript_is_reported_and_imported_once_it_is_restored(source, destination):
    (source / "s1.jsonl").write_bytes(b"")
    assert "s1.jsonl: it holds no events" in run(source, destination).stderr
    (source / "s1.jsonl").write_bytes(dump_lines(make_transcript("s1")))
    import_legacy(source, destination)
    assert dump_store(destination) == EXPECTED


def test_files_saved_on_windows_give_the_same_result(source, destination):
    for path in (source / "sessions.json", source / "s1.jsonl"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n").strip())
    assert not import_legacy(source, destination).skipped
    assert dump_store(destination) == EXPECTED


@pytest.mark.requirement("import.source-unchanged")
@each_backend
def test_dry_run_predicts_the_summary_and_writes_nothing(source, destination, backend):
    with (source / "s1.jsonl").open("a") as file:
        file.write('{"id": "e1"}\n')
    original = read_files(source)
    for _ in ("into nothing", "into the result"):
        before = destination.exists() and read_files(destination)
        predicted = import_legacy(source, destination, backend=backend, dry_run=True)
        assert (destination.exists() and read_files(destination)) == before
        assert import_legacy(source, destination, backend=backend) == predicted
    assert read_files(source) == original


@pytest.mark.requirement("import.repeatable")
@each_backend
def test_second_run_restores_and_overwrites_nothing(source, destination, backend):
    late = (source / "s2.jsonl").rename(source.with_name("s2.jsonl"))
    import_legacy(source, destination, backend=backend)
    with STORES[backend](destination) as store:
        store.delete_record(A)
        store.reset_record(B, make_record("new"))
    (destination / "archive" / ARCHIVE).unlink()
    before = dump_store(destination, backend)
    late.rename(source / "s2.jsonl")
    assert not import_legacy(source, destination, backend=backend).imported
    assert dump_store(destination, backend) | {"aside": 0} == before | {"aside": 0}
    with STORES[backend](destination) as store:
        assert store.get_record(B) == make_record("new")


@pytest.mark.requirement("import.repeatable")
def test_what_the_destination_or_the_source_has_gained_is_reported_and_kept(source, destination):
    with SqliteLifecycle(destination) as store:
        store.put_record(B, make_record("s2", day=5))
        store.append_event("s2", {"text": "mine"})
    assert import_legacy(source, destination).skipped == {"record": 1, "transcript": 1}
    (source / "s1.jsonl").write_bytes(
        grown := dump_lines([*make_transcript("s1"), {"text": "more"}])
    )
    with SqliteLifecycle(destination) as store:
        store.append_event("s1", {"text": "mine"})
    assert "s1.jsonl: it has changed since it was imported" in run(source, destination).stderr
    actual = dump_store(destination)
    assert actual["live"]["s1"] == [*make_transcript("s1"), {"text": "mine"}]
    assert actual["live"]["s2"] == [{"text": "mine"}]
    assert actual["aside"]["s1.jsonl"] == grown
    assert actual["aside"]["s2.jsonl"] == dump_lines(make_transcript("s2"))


@pytest.mark.requirement("import.repeatable")
@each_backend
@pytest.mark.parametrize("name", ["s1.jsonl", ARCHIVE])
def test_edit_that_keeps_size_and_time_is_reported_and_kept(source, destination, backend, name):
    import_legacy(source, destination, backend=backend)
    path, before = source / name, (source / name).stat()
    path.write_bytes(edited := path.read_bytes().replace(b"caf", b"bar"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    result = run(source, destination, "--backend", backend, "--strict")
    assert (result.exit_code, f"{name}: it has changed" in result.stderr) == (1, True)
    assert dump_store(destination, backend) == EXPECTED | {
        "aside": EXPECTED["aside"] | {name: edited}
    }


@pytest.mark.requirement("import.repeatable")
@each_backend
def test_skipped_record_never_counts_as_imported(source, destination, backend):
    with STORES[backend](destination) as store:
        store.put_record(B, make_record("mine"))
    import_legacy(source, destination, backend=backend)
    (destination / "set-aside" / "sessions.json").unlink()  # As if killed before the last step.
    with STORES[backend](destination) as store:
        store.delete_record(B)
    again = import_legacy(source, destination, backend=backend)
    assert (again.imported_before["record"], again.skipped) == (1, {"record": 1})
    actual = dump_store(destination, backend)
    assert actual["keys"] == [A]
    assert actual["aside"]["sessions.json"] == (source / "sessions.json").read_bytes()


NO_HEADER = [{"id": "e1", "text": "no header"}]
OTHER = dump_lines([{"id": "e1", "text": "other"}])


@pytest.mark.requirement("import.finds-transcripts")
@pytest.mark.parametrize("has_own_file", [True, False])
@pytest.mark.parametrize("in_checkpoint", [False, True])
@pytest.mark.parametrize(
    ("name", "content", "other_records"),
    [
        ("old.jsonl", dump_lines(make_transcript("old")), {}),
        ("old.jsonl", b"{torn\n" + dump_lines(make_transcript("old")), {}),
        ("old-topic-7.jsonl", dump_lines(make_transcript("old")), {}),
        ("old.jsonl", OTHER, {"z": make_record("old")}),
        ("old-topic-7.jsonl", OTHER, {"z": make_record("old")}),
        ("2025-01-01T00-00-00-000Z_old.jsonl", OTHER, {"z": make_record("z", usage=["old"])}),
        ("shared.jsonl", OTHER, {"z": make_record("old", sessionFile="shared.jsonl")}),
    ],
    ids=["header", "late header", "topic header", "name", "topic name", "dated name", "shared"],
)
def test_stale_session_file_is_not_followed(
    tmp_path, destination, name, content, other_records, in_checkpoint, has_own_file
):
    stale = make_record("new", compactions=[("new", "new")])
    owner = stale["compactionCheckpoints"][0]["postCompaction"] if in_checkpoint else stale
    owner["sessionFile"] = f"/x/{name}"
    files = {name: content} | ({"new.jsonl": dump_lines(NO_HEADER)} if has_own_file else {})
    result = run(
        write_legacy(tmp_path / "legacy", {"k": stale} | other_records, files), destination
    )
    actual = dump_store(destination)
    assert actual["live"].get("new") == (NO_HEADER if has_own_file else None)
    assert ("no transcript was found for the session 'new'" in result.stderr) != has_own_file
    assert name in actual["aside"] or "old" in actual["live"]


@pytest.mark.requirement("import.finds-transcripts")
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"recorded.jsonl": dump_lines(NO_HEADER)}, NO_HEADER),
        ({"recorded.jsonl": OTHER, "s.jsonl": dump_lines(NO_HEADER)}, NO_HEADER),
        ({"recorded.jsonl": "s", "s.jsonl": OTHER}, make_transcript("s")),
        ({"s.jsonl": "not-in-index"}, make_transcript("not-in-index")),
        ({"s.jsonl": "z"}, None),
    ],
)
def test_header_outranks_name_and_name_outranks_session_file(
    tmp_path, destination, files, expected
):
    records = {"k": make_record("s", sessionFile="recorded.jsonl"), "z": make_record("z")}
    import_legacy(write_legacy(tmp_path / "legacy", records, files), destination)
    assert dump_store(destination)["live"].get("s") == expected


@pytest.mark.requirement("import.bad-lines")
@pytest.mark.parametrize(
    ("original", "replacement", "key"),
    [
        ('"b": ', '"b": {"sessionId": "s3", "updatedAt": 1}, "b": ', "b"),
        ('"sessionId": "s2"', '"sessionId": "s3", "sessionId": "s2"', "sessionId"),
        ('"sessionId": "s2"', '"sessionId": "s2", "x": [{"n": 1, "n": 2}]', "n"),
    ],
)
def test_record_with_a_duplicate_key_is_skipped_until_repaired(
    source, destination, original, replacement, key
):
    index = (source / "sessions.json").read_text()
    (source / "sessions.json").write_text(index.replace(original, replacement))
    result = run(source, destination, "--strict")
    assert result.exit_code == 1
    assert f"sessions.json: 'b': the key '{key}' occurs more than once" in result.stderr
    actual = dump_store(destination)
    assert actual["keys"] == [A]
    assert actual["aside"].keys() >= {"sessions.json", "s2.jsonl"}
    (source / "sessions.json").write_text(index)
    assert run(source, destination, "--strict").exit_code == 0
    assert dump_store(destination)["live"] == EXPECTED["live"]


@pytest.mark.requirement("import.bad-lines")
@pytest.mark.parametrize("name", ["s1.jsonl", ARCHIVE])
def test_event_with_a_duplicate_key_is_reported_and_set_aside(source, destination, name):
    data = (source / name).read_bytes() + b'{"content": [{"text": "a", "text": "b"}]}\n'
    (source / name).write_bytes(data)
    assert f"{name}:4: the key 'text' occurs more than once" in run(source, destination).stderr
    assert dump_store(destination) == EXPECTED | {"aside": EXPECTED["aside"] | {name: data}}


def test_stored_archive_with_a_duplicate_key_stays_readable(destination):
    (destination / "archive").mkdir(parents=True)
    (destination / "archive" / ARCHIVE).write_bytes(b'{"n": 1, "n": 2}\n')
    assert dump_store(destination)["archives"] == [[{"n": 2}]]


def read_imported_events(destination, backend, name):
    actual = dump_store(destination, backend)
    return actual["archives"] if name == ARCHIVE else [actual["live"]["s1"]]


@pytest.mark.requirement("import.repeatable")
@each_backend
@pytest.mark.parametrize("name", ["s1.jsonl", ARCHIVE])
def test_resaved_file_is_appended_after_the_stored_prefix(source, destination, backend, name):
    text = '{"id":"e1","n":1}\n{}\n{"id":"e2","text":"caf\u00e9"}\n'
    (source / name).write_bytes(text.encode("cp1252"))
    assert "save it as UTF-8" in run(source, destination, "--backend", backend).stderr
    resaved = text.replace('"id":"e1","n":1', '"n": 1, "id": "e1"').replace("\n", "\r\n")
    (source / name).write_bytes(resaved.encode("utf-8-sig"))
    before = read_files(destination)
    dry_run = import_legacy(source, destination, backend=backend, dry_run=True)
    assert read_files(destination) == before
    assert import_legacy(source, destination, backend=backend) == dry_run
    assert not dry_run.skipped
    expected = [json.loads(line) for line in text.splitlines()]
    assert read_imported_events(destination, backend, name) == [expected]
    with STORES[backend](destination) as store:
        store.append_event("s1", {"text": "mine"})
    rerun = import_legacy(source, destination, backend=backend)
    assert (rerun.imported, rerun.skipped) == ({}, {})


@each_backend
def test_duplicate_id_within_the_prefix_does_not_block_appending(source, destination, backend):
    events = [{"id": "e1"}, {"id": "e1", "n": 2}, {"id": "e2"}]
    for content in (events, [*events, {"id": "e2"}, {"id": "e3"}]):
        (source / "s1.jsonl").write_bytes(dump_lines(content))
        summary = import_legacy(source, destination, backend=backend)
    assert (summary.imported["event"], summary.skipped) == (1, {"line": 2})
    assert dump_store(destination, backend)["live"]["s1"] == [{"id": f"e{n}"} for n in (1, 2, 3)]


@pytest.mark.requirement("import.repeatable")
@each_backend
@pytest.mark.parametrize("name", ["s1.jsonl", ARCHIVE])
def test_advice_for_a_repaired_middle_line_works(source, destination, backend, name):
    events = [{"id": "e1"}, {"text": "caf\u00e9"}, {"id": "e3"}]
    text = "\n".join(json.dumps(event, ensure_ascii=False) for event in events)
    for encoding in ("cp1252", "utf-8"):
        (source / name).write_bytes(text.encode(encoding))
        result = run(source, destination, "--backend", backend)
    assert "run again with a new, empty destination directory" in result.stderr
    assert read_imported_events(destination, backend, name) == [[events[0], events[2]]]
    new_destination = destination.with_name("new")
    assert run(source, new_destination, "--backend", backend, "--strict").exit_code == 0
    assert read_imported_events(new_destination, backend, name) == [events]


@pytest.mark.requirement("import.repeatable")
@each_backend
def test_appended_file_restores_no_deleted_data(source, destination, backend):
    import_legacy(source, destination, backend=backend)
    (destination / "archive" / ARCHIVE).unlink()
    with STORES[backend](destination) as store:
        store.delete_record(A)
    before = dump_store(destination, backend)
    for name in ("s1.jsonl", ARCHIVE):
        (source / name).write_bytes((source / name).read_bytes() + b"{}\n")
    summary = import_legacy(source, destination, backend=backend)
    assert summary.skipped == {"transcript": 1, "archive": 1}
    assert dump_store(destination, backend) | {"aside": 0} == before | {"aside": 0}


def test_oversized_index_is_refused_under_a_memory_limit(source, destination):
    write_sparse_file(source / "sessions.json", b"{", MAX_DOCUMENT_BYTES + 1)
    result = run_with_memory_limit("import-legacy", source, destination)
    assert (result.returncode, destination.exists()) == (2, False)
    assert "larger than the limit of 512 MiB" in result.stderr


def test_compressed_oversized_line_is_skipped_under_a_memory_limit(source, destination):
    name = "big.jsonl.reset.2025-04-01T10-00-00.000Z.gz"
    (source / name).write_bytes(gzip.compress(b"x" * 2**20) * 600 + gzip.compress(b"\n{}\n"))
    result = run_with_memory_limit("import-legacy", source, destination)
    assert f"{name}:1: longer than the limit of 64 MiB" in result.stderr
    assert [{}] in dump_store(destination)["archives"]


def is_import_interrupted(make_fault, *arguments, **options):
    if (pid := os.fork()) == 0:
        try:
            with make_fault().activate(Mock()):
                import_legacy(*arguments, **options)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] != 0


@pytest.mark.requirement("import.repeatable")
@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@each_backend
@pytest.mark.parametrize(
    "make_fault",
    [
        lambda step: StepKill(1 + 3 * step),
        lambda step: SizeLimit(int(1.7**step), kills=True),
        lambda step: SizeLimit(int(1.7**step), kills=False),
    ],
    ids=["kill", "torn write", "full disk"],
)
def test_interrupted_import_is_resumed(source, tmp_path, backend, make_fault):
    for step in count():
        destination = tmp_path / str(step)
        STORES[backend](destination).close()
        was_interrupted = is_import_interrupted(
            partial(make_fault, step), source, destination, backend=backend
        )
        partial_state = dump_store(destination, backend)
        assert partial_state["live"].items() <= EXPECTED["live"].items()
        assert partial_state["archives"] in ([], EXPECTED["archives"])
        import_legacy(source, destination, backend=backend)
        assert dump_store(destination, backend) == EXPECTED
        if not was_interrupted:
            break
    assert step > 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent", "store"], "absent does not exist. Give the directory"),
        ([".", "store"], "holds no sessions.json"),
        (["legacy", "legacy/s1.jsonl"], "is a file. Give the store's directory"),
        (["legacy", "legacy/inner"], "would write in the source"),
        (["legacy", "legacy"], "would write in the source"),
        (["legacy/s1.jsonl", "store"], "cannot be read as JSON: Extra data: line 2"),
        (["legacy", "files"], "holds a store of the file backend"),
    ],
)
def test_bad_usage_is_named_and_changes_nothing(source, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    FileLifecycle("files")
    before = read_files(tmp_path)
    result = run(*arguments)
    assert (result.exit_code, read_files(tmp_path)) == (2, before)
    assert cause in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_destination_that_links_to_itself_is_named(source, destination):
    destination.symlink_to(destination)
    result = run(source, destination)
    assert (result.exit_code, str(destination) in result.stderr) == (2, True)


def test_ctrl_c_is_not_taken_for_a_finished_import(source, destination):
    with patch("shutil.copyfileobj", Mock(side_effect=KeyboardInterrupt)):
        result = run(source, destination, "--strict")
    assert (result.exit_code, "Run it again" in result.stderr) == (2, True)
    assert run(source, destination, "--strict").exit_code == 0
    assert dump_store(destination) == EXPECTED


def test_location_imports_its_own_legacy_directory(source, destination):
    destination.mkdir()
    source.rename(destination / "sessions")
    assert run(destination, destination).exit_code == 0
    assert dump_store(destination) == EXPECTED

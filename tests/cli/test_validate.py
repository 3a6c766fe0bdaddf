import json
import subprocess
import sys
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from sessiontck.cli.validate import command
from sessiontck.conformance.validate.kinds import infer_kind, list_kinds
from sessiontck.spec import jsonlines
from sessiontck.spec.validation import SCHEMA_DIRECTORY
from tests.cli.memory_limit import run_with_memory_limit, write_sparse_file

METADATA = {"createdAt": 1, "lastActiveAt": 2, "messageCount": 2, "compactionCount": 0, "tags": []}
RECORD = {"sessionId": "s1", "updatedAt": 5}


def make_entry(id, parent=None, **fields):
    link = {"parentId": parent} if parent else {}
    return {"type": "message", "id": id, **link, "message": {}, "timestamp": 1, **fields}


def make_snapshot(*entries, **fields):
    return {"version": 1, "id": "s1", "entries": list(entries), "metadata": METADATA, **fields}


def make_row(session, seq, id, **fields):
    stored = {"sessionId": session, "seq": seq}
    return {**stored, "entryId": id, "type": "message", "data": {}, "createdAt": 1, **fields}


def dump_lines(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def dump_indented(value):
    return json.dumps(value, indent=2)


def load_vectors(kind):
    return json.loads((SCHEMA_DIRECTORY.parent / f"vectors/schemas/{kind}.json").read_bytes())


def run_validate(text, *arguments):
    result = CliRunner().invoke(command, arguments, input=text, catch_exceptions=False)
    return result.exit_code, result.output.replace("<stdin>", "f").splitlines()


def test_a_valid_snapshot():
    text = dump_indented(make_snapshot(make_entry("a"), make_entry("b", "a"), leafId="b"))
    assert run_validate(text) == (0, ["f: valid as snapshot (1 item)"])


@pytest.mark.parametrize(
    ("bad", "output"),
    [
        (make_entry("b", timestamp="noon"), '.timestamp: error: must be an integer, not "noon"'),
        (make_entry("b", parentId=None), ".parentId: error: must be a string, not null"),
        (make_entry(""), ".id: error: must not be empty"),
        (make_entry(["b"]), ".id: error: must be a string, not a list"),
        ({"type": "clear", "id": "b"}, ': error: the field "timestamp" is missing'),
        ({"id": "b", "timestamp": 1}, ': error: the field "type" is missing'),
        (
            make_entry("b", type="label"),
            '.type: error: must be "message", "compaction" or "clear", not "label"',
        ),
        (
            make_entry("b", type="compaction", summary="", compactedCount=-1),
            ".compactedCount: error: must be at least 0, not -1",
        ),
        (
            make_entry(
                "b", type="compaction", summary="", compactedCount=1, replacementStripped=True
            ),
            ": error: a stripped compaction cannot be stored; put its replacement back first",
        ),
        (7, ": error: must be an object, not 7"),
        (make_entry("a"), ": error: the entry id 'a' is used again"),
        (
            make_entry("b", "b"),
            ": error: the entry 'b' is its own ancestor: the parents form a cycle",
        ),
    ],
)
def test_invalid_entry_reports_its_path_and_message(bad, output):
    assert run_validate(dump_indented(make_snapshot(make_entry("a"), bad))) == (
        1,
        [f"f: $.entries[1]{output}", "f: invalid as snapshot (1 item, 1 error)"],
    )


def test_an_unknown_leaf_is_an_error_and_a_missing_parent_is_not():
    capped = make_snapshot(make_entry("b", "a"))
    warning = "f: $.entries[0]: warning: the parent 'a' is not an entry here"
    assert run_validate(dump_indented(capped)) == (
        0,
        [warning, "f: valid as snapshot (1 item, 1 warning)"],
    )
    status, output = run_validate(dump_indented({**capped, "leafId": "a"}))
    assert (status, output[1]) == (1, 'f: $.leafId: error: the leaf "a" is not an entry here')


def test_a_long_cycle_off_the_branch_is_one_error():
    cycle = [make_entry(f"e{n}", f"e{(n - 1) % 3000}") for n in range(3000)]
    status, output = run_validate(
        dump_lines(make_snapshot(*cycle, make_entry("root"), leafId="root"))
    )
    assert (status, len(output)) == (1, 2)
    assert "cycle" in output[0]


def test_each_snapshot_of_a_file_is_its_own_tree():
    assert (
        run_validate(
            dump_lines(make_snapshot(make_entry("a")), make_snapshot(make_entry("a"), id="s2"))
        )[0]
        == 0
    )


def test_bad_lines_are_reported_and_the_rest_is_read():
    line = dump_lines(make_entry("a"))
    text = f'\n{{"type": \n{line}\n[]\n{{"n": NaN}}\n{line}'
    status, output = run_validate(text)
    assert status == 1
    assert [line.split(": ")[0] for line in output] == ["f:2", "f:5", "f:6", "f:7", "f"]
    assert "not JSON" in output[0]


def test_every_depth_near_the_recursion_limit_is_reported():
    line = dump_lines(make_entry("a", timestamp="DEEP"))
    depths = range(sys.getrecursionlimit() - 200, sys.getrecursionlimit(), 2)
    text = "".join(line.replace('"DEEP"', "[" * depth + "]" * depth) for depth in depths)
    status, output = run_validate(text, "--max-problems", "0")
    assert (status, len({line.split(":")[1] for line in output[:-1]})) == (1, len(depths))


def test_entry_rows_are_validated_per_session():
    rows = [make_row("s1", 0, "a"), make_row("s2", 0, "a"), make_row("s2", 1, "b", parentId="a")]
    assert run_validate(dump_lines(*rows)) == (0, ["f: valid as entry-row (3 items)"])
    assert run_validate(dump_lines(*rows, make_row("s1", 0, "c"), make_row("s2", 2, "b")))[1][
        :2
    ] == [
        'f:4: error: an earlier item also has sessionId "s1" and seq 0',
        "f:5: error: the entry id 'b' is used again",
    ]


def test_a_list_of_rows_may_not_repeat_an_id():
    workspace = {"id": "w", "name": "", "createdAt": 0}
    status, output = run_validate(dump_indented([workspace, workspace]))
    assert (status, output[0]) == (1, 'f: $[1]: error: an earlier item also has id "w"')


@pytest.mark.parametrize("arguments", [[], ["--as", "record"]])
def test_an_index_of_records(arguments):
    status, output = run_validate(
        dump_indented({"a:1": RECORD, "a:2": {"sessionId": "s2"}}), *arguments
    )
    assert (status, output[0]) == (1, 'f: $["a:2"]: error: the field "updatedAt" is missing')


@pytest.mark.parametrize(
    "kind",
    [
        "snapshot",
        "entry",
        "metadata",
        "entry-input",
        "entry-row",
        "session-row",
        "workspace-row",
        "record",
        "keyed-record",
    ],
)
def test_the_kind_of_a_valid_value_is_inferred(kind):
    assert {infer_kind(case["value"]) for case in load_vectors(kind) if case["valid"]} == {kind}


@pytest.mark.parametrize("kind", list_kinds())
def test_every_invalid_vector_gets_a_short_message(kind):
    invalid = [case["value"] for case in load_vectors(kind) if not case["valid"]]
    status, output = run_validate(dump_lines(*invalid, None), "--as", kind)
    assert status == 1
    assert {line.split(":")[1] for line in output[:-1]} >= {str(n + 1) for n in range(len(invalid))}
    assert all(len(line) < 240 and "$ref" not in line for line in output)


@pytest.mark.parametrize(
    "text",
    [dump_lines(make_entry("a"), make_entry("b", "x")), dump_indented([make_entry("b", "x")])],
)
@pytest.mark.parametrize(
    "resave",
    [lambda t: f"\ufeff{t}", lambda t: t.replace("\n", "\r\n"), str.rstrip, lambda t: f"{t}\n \n"],
)
def test_bom_and_line_endings_do_not_change_the_result(text, resave):
    assert run_validate(resave(text).encode()) == run_validate(text)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "it is empty"),
        (b"\xef\xbb\xbf\r\n\n", "it is empty"),
        (b'\n{\n  "entries": [\n    {}\n', "not JSON: Expecting ',' delimiter (line 5, column 1)"),
        (dump_indented(make_snapshot()).encode("utf-16"), "not UTF-8"),
        (b'{"id": "a"}\r{"id": "b"}\r', "a line ends in CR alone"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"colour": "red"}', "name the kind with --as"),
    ],
    ids=["empty", "blank", "cut short", "UTF-16", "CR", "deep", "of no kind"],
)
def test_unusable_input_gives_no_verdict(data, reason):
    status, (output,) = run_validate(data)
    assert status == 2
    assert output.startswith("f: cannot validate: ")
    assert reason in output


@pytest.mark.parametrize("write", [dump_lines, dump_indented])
def test_a_document_past_the_limit_is_refused(monkeypatch, write):
    monkeypatch.setattr(jsonlines, "MAX_DOCUMENT_BYTES", 100)
    status, (output,) = run_validate(write(make_snapshot()))
    assert (status, "larger than the limit" in output) == (2, True)


@pytest.mark.parametrize("write", [dump_lines, dump_indented])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_small_file_is_valid_under_a_memory_limit(tmp_path, write, from_pipe):
    (path := tmp_path / "index").write_text(write({"a": RECORD}))
    result = run_with_memory_limit("validate", "-" if from_pipe else path, input=path.read_text())
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("prefix", [b'{"a":"', b"{\n"], ids=["one line", "many lines"])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_oversized_document_is_refused_under_a_memory_limit(tmp_path, prefix, from_pipe):
    path = write_sparse_file(tmp_path / "large", prefix, jsonlines.MAX_DOCUMENT_BYTES + 1)
    if from_pipe:
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
            result = run_with_memory_limit("validate", stdin=cat.stdout)
    else:
        result = run_with_memory_limit("validate", path)
    assert result.returncode == 2
    assert "larger than the limit of 512 MiB" in result.stderr


def test_running_out_of_memory_gives_no_verdict(tmp_path):
    path = write_sparse_file(tmp_path / "large", b"{\n", jsonlines.MAX_DOCUMENT_BYTES)
    result = run_with_memory_limit("validate", path)
    assert (result.returncode, result.stderr) == (2, f"{path}: cannot validate: out of memory\n")


@pytest.mark.parametrize(
    ("text", "location"),
    [
        (dump_lines({"k": RECORD, "DUP": RECORD}), "f:1: $.k"),
        (dump_indented({"a": RECORD, "b": RECORD | {"k": 1, "DUP": 1}}), "f: $.b.k"),
        (dump_indented([RECORD, RECORD | {"x": [0, {"k": 1, "DUP": 2}]}]), "f: $[1].x[1].k"),
        (
            dump_lines(make_entry("a"), make_entry("b", message={"k": 1, "DUP": 2})),
            "f:2: $.message.k",
        ),
        (dump_indented(make_snapshot(make_entry("a", k=1, DUP=2))), "f: $.entries[0].k"),
    ],
    ids=["index", "record", "list", "line", "snapshot"],
)
@pytest.mark.parametrize("spelling", ["k", "\\u006b"])
def test_duplicate_key_is_an_error_at_its_path(text, location, spelling):
    status, output = run_validate(text.replace("DUP", spelling))
    expected = f"{location}: error: the key 'k' occurs more than once in one object"
    assert (status, output[:-1]) == (1, [expected])


def test_every_file_is_tried_and_the_worst_status_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good").write_text(dump_lines(RECORD))
    (tmp_path / "bad").write_text(dump_lines({**RECORD, "updatedAt": None}))
    assert run_validate("", "bad", "good")[0] == 1
    status, output = run_validate("", "absent", ".", "bad", "good")
    assert status == 2
    assert output[0] == "absent: cannot validate: No such file or directory"
    assert output[-1] == "good: valid as record (1 item)"


@pytest.mark.parametrize(
    ("header", "arguments", "status"),
    [
        ({"timestamp": "2026-01-01T00:00:00Z"}, [], 1),
        ({"timestamp": "2026-01-01T00:00:00Z"}, ["--max-problems", "1"], 1),
        ({}, [], 2),
        ({}, ["--as", "event"], 0),
    ],
)
def test_a_legacy_transcript_is_pointed_to_the_importer(header, arguments, status):
    text = dump_lines({"type": "session", "id": "s1", **header}, {"id": "e1"})
    exit_code, output = run_validate(text, *arguments)
    assert (exit_code, "sessiontck import-legacy" in output[-1]) == (status, status != 0)


def test_ctrl_c_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(jsonlines, "parse_json", Mock(side_effect=KeyboardInterrupt))
    assert run_validate(dump_lines(RECORD)) == (2, ["interrupted"])


def test_an_unknown_kind_is_bad_usage():
    status, output = run_validate("{}", "--as", "snapshots")
    assert status == 2
    assert "Did you mean 'snapshot'?" in output[-1]


def test_max_problems_truncates_output_but_hides_no_error():
    invalid_lines = dump_lines(*(make_entry(f"e{n}", timestamp=None) for n in range(5)))
    assert run_validate(invalid_lines, "--max-problems", "2")[1][2:] == [
        "f: invalid as entry (stopped after 2 errors)"
    ]
    assert len(run_validate(invalid_lines, "--max-problems", "0")[1]) == 6
    orphans = make_snapshot(*(make_entry(f"e{n}", "gone") for n in range(5)), leafId="gone")
    status, output = run_validate(dump_lines(orphans), "--max-problems", "2")
    assert (status, output[3:]) == (1, ["f: invalid as snapshot (1 item, 5 warnings, 1 error)"])


def test_control_characters_are_escaped():
    status, output = run_validate(
        dump_indented({"\x1b[2J\n\ud83d": {**RECORD, "updatedAt": "\x9b\u202e"}})
    )
    assert status == 1
    assert len(output) == 2
    assert all(line.isprintable() for line in output)


def test_lone_surrogates_are_valid():
    assert (
        run_validate(dump_lines(make_snapshot(make_entry("\ud83d", **{"\udc00": "\ud83d"}))))[0]
        == 0
    )

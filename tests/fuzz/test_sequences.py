"""Faults that need a sequence of calls are found, and shrunk to about the shortest."""

import json

import pytest

from sessiontck import Adapter
from sessiontck.conformance.fuzz.programs import generate_program, run_program
from sessiontck.conformance.fuzz.shrinking import shrink_program
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.verdict import Violation
from tests.faults import IN_MEMORY, sequences
from tests.fuzz.support import open_case

X, Y = {"content": "x"}, {"content": "y"}
TURN = {"add": [{"type": "message", "message": X}]}
TWO_TURNS = {"add": TURN["add"] * 2}
HASH = "sha256:015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862"


def row(id):
    return {"id": id, "tags": [], "createdAt": 9, "lastActiveAt": 9}


def entry(id, **data):
    return {"entryId": id, "type": "compaction", "createdAt": 9, "data": data}


def record(id):
    return {"sessionId": id, "updatedAt": 9}


def by(handle):
    return lambda name, *arguments: (name, handle, list(arguments))


a, b = by(0), by(1)

SHORTEST = {
    "CacheGoesByLength": [
        *(a("append", "s", [X]), a("read", "s"), a("delete", "s")),
        *(a("append", "s", [Y]), a("read", "s")),
    ],
    "SecondDeleteIsSkipped": [*[a("append", "s", [X]), a("delete", "s")] * 2, a("read", "s")],
    "TailIndexMissesOtherWriters": [
        *(a("read_last", "s", 1), b("append", "s", [X])),
        *(a("append", "s", [Y]), a("read_last", "s", 2)),
    ],
    "superseded_replacement_stays_counted": [
        *(a("set_strip_eligibility", "s", True), a("record_compaction", "s", [X])),
        *(a("record_compaction", "s", []), a("counters", "s")),
    ],
    "appends_after_the_last_entry": [
        *(a("append", "s", X), a("append", "s", Y), a("branch", "s", 1)),
        *(a("append", "s", X), a("messages", "s", "messages")),
    ],
    "only_one_message_can_be_taken_back": [
        *(a("append", "s", X), a("append", "s", Y), a("remove_last", "s")),
        *(a("remove_last", "s"), a("messages", "s", "messages")),
    ],
    "RevisionsStartAgain": [
        *(a("save", "s", TURN), b("delete", "s")),
        *(b("save", "s", TURN), a("save", "s", TURN)),
    ],
    "CursorIsCheckedOnlyByTheSessionRow": [
        *(a("save", "s", TWO_TURNS), b("delete", "s"), b("save", "s", TURN)),
        *(a("save", "s", TURN), a("load", "s")),
    ],
    "IdempotencyKeysOutliveTheSession": [
        *(a("create_session", row("s")), a("append_entry", "s", entry("e1"))),
        *(a("delete_session", "s"), a("create_session", row("s"))),
        *(a("append_entry", "s", entry("e1")), a("get_session", "s")),
    ],
    "DeleteTakesSharedBlobs": [
        *(a("create_session", row("s")), a("create_session", row("t")), a("put_blobs", [HASH])),
        *(a("append_entry", id, entry("e1", replacementHashes=[HASH])) for id in "st"),
        *(a("delete_session", "s"), a("get_blobs")),
    ],
    "ReplacedRecordStillHolds": [
        *(a("append_event", "s", X), a("put_record", "k", record("s"))),
        *(a("put_record", "k", record("t")), a("put_record", "j", record("s"))),
        a("delete_record", "j"),
    ],
    "SecondArchiveReplacesTheFirst": [
        *(a("append_event", "s", X), a("put_record", "k", record("s")), a("delete_record", "k")),
        *(a("append_event", "s", Y), a("put_record", "k", record("s")), a("delete_record", "k")),
        a("read_history", "s"),
    ],
}


def find_first_failure(case, seeds):
    for seed in seeds:
        program = generate_program(case.contract, seed, 100)
        if failure := run_program(case, program.steps):
            return program, failure
    raise AssertionError("not found")


@pytest.mark.parametrize("name", SHORTEST)
def test_the_shortest_program_needs_each_of_its_four_or_more_steps(name):
    steps = SHORTEST[name]
    assert len(steps) >= 4
    with open_case(getattr(sequences, name).adapter) as case:
        assert run_program(case, steps).steps_begun == len(steps)
        for left_out in range(len(steps)):
            assert run_program(case, steps[:left_out] + steps[left_out + 1 :]) is None


@pytest.mark.parametrize("name", SHORTEST)
def test_is_found_and_shrunk_to_within_two_steps(name):
    with open_case(getattr(sequences, name).adapter) as case:
        program, failure = find_first_failure(case, range(200))
        program, _ = shrink_program(program, failure, lambda steps: run_program(case, steps), 60)
        assert len(program.steps) <= len(SHORTEST[name]) + 2
        assert run_program(case, program.steps)


def test_ids_values_and_handles_that_do_not_matter_become_plain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open_case(sequences.SecondDeleteIsSkipped.adapter) as case:
        program, failure = find_first_failure(case, range(3, 200))
        assert program.steps[0][2][0] not in "stuvw"
        program, _ = shrink_program(program, failure, lambda steps: run_program(case, steps), 60)
    name, _, (id, messages) = program.steps[0]
    assert (name, id in "stuvw", messages) == ("append", True, [{"content": "m1"}])
    assert {handle for _, handle, _ in program.steps} == {0}
    assert list(tmp_path.iterdir()) == []


def test_shrinking_with_no_time_left_only_cuts_the_unused_steps():
    with open_case(sequences.SecondDeleteIsSkipped.adapter) as case:
        program, failure = find_first_failure(case, range(200))
        shrunk, _ = shrink_program(program, failure, pytest.fail, -1)
    assert shrunk.steps == program.steps[: failure.steps_begun]


class MishandlesInput:
    """Wrong about ids, values, `last=0` and empty appends, but right about any sequence."""

    def append(self, id, messages):
        self.inner.append(id.lower(), json.loads(json.dumps(messages).replace("\\u", "?")) or [{}])

    def read(self, id, last=None):
        return self.inner.read(id.lower(), last or None)


def test_a_fault_of_ids_or_values_does_not_hide_one_of_sequence():
    checks = {check.name: check.function for check in list_checks("transcript")}

    def format_failing_calls(name, store):
        factory = type("MishandlesInput", (MishandlesInput, store), {})
        cleanup = sequences.delete_location
        with open_case(Adapter("a", transcript=factory, lacks=IN_MEMORY, cleanup=cleanup)) as case:
            try:
                checks[name](case)
            except Violation:
                return "\n".join(case.trace.format_calls())
        return None

    assert format_failing_calls("random_programs", sequences.Transcripts)
    assert format_failing_calls("plain_programs", sequences.Transcripts) is None
    assert (
        format_failing_calls("plain_programs", sequences.SecondDeleteIsSkipped).count("delete(")
        == 2
    )

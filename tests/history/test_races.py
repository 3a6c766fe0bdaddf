"""The race checks on stores that use every freedom of the spec, and what a failure shows."""

import threading
from random import Random

import pytest

from sessiontck import Adapter
from sessiontck.adapters.builtin import memory
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.history.formatting import describe_operations, format_columns
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import Inconclusive, Violation
from sessiontck.conformance.report import page
from sessiontck.conformance.report.model import make_empty_report
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.reference.models.base import UNKNOWN, Operation
from sessiontck.spec.errors import NotFound, Unavailable
from sessiontck.spec.registry import load_contract
from sessiontck.spec.validation import get_validator
from tests.correct import sequenced
from tests.faults.transcript_real_time import CachesSequenceBlocks
from tests.fuzz.support import open_case
from tests.history.test_checker import Queue, make_operation


def run_races(adapter, contract, name=""):
    checks = [
        check
        for check in list_checks(contract)
        if check.function.__module__.endswith(("races", "first_use")) and name in check.name
    ]
    target = Target(adapter.name, adapter)
    with create_scratch_directory() as directory:
        return [execute_check(check, target, Settings(), directory)[0] for check in checks]


def assert_not_accused(results):
    assert [one for one in results if "failure" in one or one.get("inconclusive")] == []
    assert sum(one["outcome"] == "passed" for one in results) >= 5


def test_overlapping_appends_may_become_visible_out_of_their_final_order():
    assert_not_accused(run_races(sequenced.adapter, "transcript"))
    assert sequenced.SequencedStore.late_commit_count > 20


class Unreliable:
    """A correct store, a third of whose racing writes raise: before their effect, or after it."""

    def __init__(self, store, contract):
        self._store, self._random = store, Random(0)
        self._operations = load_contract(contract).operations

    def __getattr__(self, name):
        member, operation = getattr(self._store, name), self._operations.get(name)
        if not operation or not operation.writes or operation.form != "method":
            return member

        def write(*arguments, **keywords):
            if threading.current_thread() is threading.main_thread():
                return member(*arguments, **keywords)
            outcome = self._random.randrange(6)
            result = None if outcome == 0 else member(*arguments, **keywords)
            if outcome < 2:
                raise Unavailable("the connection was reset")
            return result

        return write


@pytest.mark.parametrize("contract", ["transcript", "rows", "snapshots", "lifecycle"])
def test_a_racing_write_may_raise_whether_or_not_it_took_effect(contract):
    factory = {
        contract: lambda location: Unreliable(memory.factories[contract](location), contract)
    }
    adapter = Adapter("unreliable", lacks=memory.lacks, cleanup=memory.cleanup, **factory)
    assert_not_accused(run_races(adapter, contract))


def test_a_failure_shows_the_smallest_history_as_text_and_as_a_timeline():
    name = "callers_race_through_a_long_session"
    (result,) = run_races(CachesSequenceBlocks.adapter, "transcript", name)
    first, second, read = history = result["failure"]["history"]
    assert [entry["call"].partition("(")[0] for entry in history] == ["append", "append", "read"]
    assert first["end"] < second["start"]
    assert result["failure"]["calls"][1].split()[0] == "main"

    read["result"] = "<script>alert(1)</script>"
    report = make_empty_report(Settings()) | {"results": [result]}
    report["adapters"] = [{"name": result["adapter"], "contracts": ["transcript"], "lacks": []}]
    assert get_validator("report").find_error(report) is None
    html = page.render(report)
    assert [f"grid-row: {rows}" in html for rows in ("2 / 4", "4 / 6", "6 / 8")] == [True] * 3
    assert "&lt;script&gt;alert(1)" in html
    assert "<script" not in html


def test_each_client_has_a_column_with_a_bar_while_its_call_runs():
    operations = [
        Operation(1, "push", ("a",), {}, UNKNOWN, 0, 3, "indeterminate", ("OSError",)),
        Operation(2, "pop", (), {}, "b", 1, 2),
    ]
    assert format_columns(describe_operations(operations))[1:] == [
        "client 1           client 2",
        'push("a")',
        "|                  pop()",
        '|                  -> "b"',
        "-> raised OSError",
    ]


def test_an_undecided_history_is_inconclusive():
    class Sum(Queue):
        def push(self, items, operation, item):
            return (sum(items) + item,)

    with open_case(memory) as case:
        history = History(case)
        for n in range(40):  # No subset of these has the sum 1, but there are too many to try.
            history.operations += [make_operation("push", 2 << n, time=(0, 1), client=n)]
        history.operations += [make_operation("peek", result=1, time=(0.5, 1), client=99)]
        with pytest.raises(Inconclusive, match="undecided"):
            history.check(Sum())


def test_only_a_declared_refusal_is_known_to_have_had_no_effect():
    entry = {"entryId": "e", "type": "clear", "data": {}, "createdAt": 1}
    with open_case(memory, "rows") as case:
        histories = [History(case, refusals=[NotFound]), History(case)]
        assert [one.try_call("append_entry", "absent", entry) for one in histories] == [False] * 2
        assert [one.operations[0].status for one in histories] == ["failed", "indeterminate"]
        with pytest.raises(Violation, match="NotFound"):
            histories[0].call("append_entry", "absent", entry)

"""How many faulty backends the quick profile detects, out of those in its scope.

Faults that need a child process, a race, long fuzzing or a large store are out of scope.
"""

from collections.abc import Iterable
from unittest.mock import patch

from benchmarks.support.timing import Ratio
from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.loop import EventLoop
from sessiontck.conformance.processes.children import Child
from tests.fault_support import is_caught_by
from tests.test_faults import FAULTS


class ExpensiveCheck(BaseException):
    """The check started a child process or a concurrent client, or sized a large store."""


def measure_ratios() -> Iterable[Ratio]:
    caught = missed = 0
    for fault in FAULTS:
        checks = [c for c in list_checks(fault.contract) if c.name in fault.caught_by]
        if quick := {check.name for check in checks if check.profile == "quick"}:
            is_caught = any(is_caught_by(name, fault) for name in quick)
            caught, missed = caught + is_caught, missed + (not is_caught)
        elif not all(is_expensive(check, fault) for check in checks):
            missed += 1
    work = f"of {len(FAULTS)} wrong backends, caught by quick beside within its reach"
    yield Ratio(work, caught, caught + missed, "faults", at_least=1)


def is_expensive(check, fault) -> bool:
    # The standard checks of HTTP generate requests, or kill the server's process.
    if check.requirement.startswith("http."):
        return True
    with (
        patch.object(Child, "call", side_effect=ExpensiveCheck),
        patch.object(Case, "iterate_within_budget", side_effect=ExpensiveCheck),
        patch.object(Case, "select_by_profile", side_effect=ExpensiveCheck),
        patch.object(EventLoop, "run_threads", side_effect=ExpensiveCheck),
    ):
        try:
            is_caught_by(check.name, fault)
        except ExpensiveCheck:
            return True
    return False

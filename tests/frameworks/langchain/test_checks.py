"""Each check fails on a wrong store, and none fails on a correct one."""

import pytest

from sessiontck.conformance.harness.check import list_checks
from tests import timeouts
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults
from tests.frameworks.chat_storage import BRIDGE_SELECTORS, assert_no_alarm, run_checks

pytest.importorskip("langchain_core")

FAULTS = list_faults(f"{__package__}.faults")


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.partition(":")[2])
def test_fault_is_caught(fault):
    missed = [
        name for name in fault.caught_by if not is_caught_by(name, fault, 0, timeouts.TIMEOUT)
    ]
    assert missed == []


def test_every_check_has_a_fault():
    assert list_uncovered_checks(list_checks("langchain"), FAULTS) == []


@pytest.mark.parametrize("name", ["atomic", "single", "async_only", "async_opened"])
def test_correct_store_passes(name):
    assert_no_alarm(run_checks(f"{__package__}.histories:{name}", "langchain"))


@pytest.mark.parametrize("name", ["atomic", "async_only", "async_opened"])
def test_correct_history_is_a_transcript_store(name):
    target = f"{__package__}.histories:{name}"
    assert_no_alarm(run_checks(target, "transcript", BRIDGE_SELECTORS))

import pytest

from sessiontck.conformance.harness.check import list_checks
from tests import timeouts
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults

pytest.importorskip("claude_agent_sdk")

FAULTS = list_faults("tests.frameworks.claude_agent.faults")


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.split(":")[1])
def test_fault_is_caught(fault):
    names = fault.caught_by
    assert [name for name in names if not is_caught_by(name, fault, 0, timeouts.TIMEOUT)] == []


def test_every_check_has_a_fault():
    assert list_uncovered_checks(list_checks("claude_agent"), FAULTS) == []

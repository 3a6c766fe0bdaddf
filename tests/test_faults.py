"""Every check fails on a backend that is wrong on purpose."""

import pytest

from sessiontck.conformance.harness.check import list_all_checks
from sessiontck.spec.registry import load_contract
from tests import timeouts
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults

FAULTS = list_faults()


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.split(".", 2)[2][:-8])
def test_fault_is_caught(fault):
    missed = [
        name for name in fault.caught_by if not is_caught_by(name, fault, 0, timeouts.TIMEOUT)
    ]
    assert missed == []


def test_every_check_has_a_fault():
    """A framework's wrong stores need the framework, so its own tests cover its checks."""
    checks = [check for check in list_all_checks() if not load_contract(check.contract).is_bridged]
    assert list_uncovered_checks(checks, FAULTS) == []

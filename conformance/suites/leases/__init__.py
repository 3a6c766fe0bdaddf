"""Checks of write leases."""

from sessiontck.conformance.harness.assertions import require
from sessiontck.conformance.harness.suite import Suite
from sessiontck.spec.contracts.leases import CONTRACT, WriteLeases


def _acquire_and_query(manager: WriteLeases) -> None:
    require(manager.acquire("s") and manager.is_owner("s"), "a free lease cannot be acquired")


SUITE = Suite(CONTRACT, __name__, smoke_test=_acquire_and_query)

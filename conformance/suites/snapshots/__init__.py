"""Checks of the snapshots contract."""

from typing import Any

from sessiontck.conformance.harness.assertions import require
from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.snapshots.support import make_snapshot
from sessiontck.conformance.suites.snapshots.view import SnapshotsView
from sessiontck.spec.contracts.snapshots import CONTRACT


def _save_and_load(store: Any) -> None:
    """Unlike the view's append, this does not depend on loading an absent session."""
    store.save(make_snapshot("m1"))
    require("m1" in repr(store.load("s")), "load does not return the saved entry")


SUITE = Suite(
    CONTRACT,
    __name__,
    view=SnapshotsView,
    smoke_test=_save_and_load,
    fuzz_module=f"{__name__}.workload",
)

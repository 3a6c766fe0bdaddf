"""Checks of the rows contract."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.rows.view import RowsView
from sessiontck.spec.contracts.rows import CONTRACT

SUITE = Suite(CONTRACT, __name__, view=RowsView, fuzz_module=f"{__name__}.workload")

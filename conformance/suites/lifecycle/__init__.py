"""Checks of the lifecycle contract."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.lifecycle.view import LifecycleView
from sessiontck.spec.contracts.lifecycle import CONTRACT

SUITE = Suite(CONTRACT, __name__, view=LifecycleView, fuzz_module=f"{__name__}.workload")

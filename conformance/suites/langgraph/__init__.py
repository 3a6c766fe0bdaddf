"""Checks of the store interface of LangGraph."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.langgraph.records import run_smoke_test
from sessiontck.spec.contracts.langgraph import CONTRACT

SUITE = Suite(CONTRACT, __name__, smoke_test=run_smoke_test, fuzz_module=f"{__name__}.workload")

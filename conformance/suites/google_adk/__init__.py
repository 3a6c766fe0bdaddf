"""Checks of the store interface of Google ADK."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.google_adk.client import write_and_read
from sessiontck.spec.contracts.google_adk import CONTRACT

SUITE = Suite(CONTRACT, __name__, smoke_test=write_and_read, fuzz_module=f"{__name__}.workload")

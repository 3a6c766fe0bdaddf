"""Checks of the store interface of the Claude Agent SDK."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.claude_agent.support import write_and_load
from sessiontck.spec.contracts.claude_agent import CONTRACT

SUITE = Suite(CONTRACT, __name__, smoke_test=write_and_load, fuzz_module=f"{__name__}.workload")

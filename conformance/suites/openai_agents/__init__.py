"""Checks of the OpenAI Agents SDK's `Session` protocol."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.openai_agents.support import run_smoke_test
from sessiontck.spec.contracts.openai_agents import CONTRACT

SUITE = Suite(CONTRACT, __name__, smoke_test=run_smoke_test, fuzz_module=f"{__name__}.workload")

"""Checks of the transcript contract."""

from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.transcript.view import TranscriptView
from sessiontck.spec.contracts.transcript import CONTRACT

SUITE = Suite(CONTRACT, __name__, view=TranscriptView, fuzz_module=f"{__name__}.workload")

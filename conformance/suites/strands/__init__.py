"""Checks of the Strands contract."""

from sessiontck.conformance.harness.assertions import require
from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.suites.strands.records import Key, Records
from sessiontck.spec.contracts.strands import CONTRACT, SessionRepository


def _write_and_read(store: SessionRepository) -> None:
    Records(store).create_with_parents(Key("message"), "smoke test")
    reply = store.list_messages("s", "default")
    require("smoke test" in repr(reply), "list_messages lacks the created message")


SUITE = Suite(CONTRACT, __name__, smoke_test=_write_and_read, fuzz_module=f"{__name__}.workload")

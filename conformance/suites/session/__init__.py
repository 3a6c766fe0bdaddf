"""Checks of the live session tree and its store."""

from sessiontck.conformance.harness.assertions import require
from sessiontck.conformance.harness.suite import Suite
from sessiontck.spec.contracts.session import CONTRACT, LiveSessionStore


def _append_and_read(store: LiveSessionStore) -> None:
    session = store.create_session("s")
    require(session is not None, "create_session returned null")
    session.append({"role": "user", "content": "smoke test"})
    require("smoke test" in repr(session.messages()), "messages() lacks the appended message")


SUITE = Suite(CONTRACT, __name__, smoke_test=_append_and_read, fuzz_module=f"{__name__}.workload")

"""Checks of the langchain contract. Most are in `common.chat`."""

from contextlib import suppress

from sessiontck.conformance.harness.assertions import require
from sessiontck.conformance.harness.suite import Suite
from sessiontck.conformance.harness.verdict import Unsupported
from sessiontck.spec.contracts.langchain import CONTRACT, ChatHistories, import_messages


def _write_and_read(store: ChatHistories) -> None:
    message, reply = import_messages().HumanMessage(content="smoke test"), None
    with suppress(Unsupported):
        store.add_message("s", message)
        reply = store.messages("s")
    if reply is None:
        store.aadd_messages("s", [message])
        reply = store.aget_messages("s")
    require("smoke test" in repr(reply), "a read does not give the message that was just added")


SUITE = Suite(
    CONTRACT,
    __name__,
    smoke_test=_write_and_read,
    fuzz_module="sessiontck.conformance.suites.common.chat.workload",
)

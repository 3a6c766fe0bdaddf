"""Checks of the llama_index contract. Those that LangChain shares are in `common.chat`."""

from pkgutil import resolve_name

from sessiontck.conformance.harness.assertions import require
from sessiontck.conformance.harness.suite import Suite
from sessiontck.spec.contracts.llama_index import CONTRACT, ChatStore


def _write_and_read(store: ChatStore) -> None:
    store.add_message("s", resolve_name("llama_index.core.llms:ChatMessage")(content="smoke test"))
    reply = store.get_messages("s")
    require("smoke test" in repr(reply), "a read does not give the message that was just added")


SUITE = Suite(CONTRACT, __name__, smoke_test=_write_and_read, fuzz_module=f"{__name__}.workload")

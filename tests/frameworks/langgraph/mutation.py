"""The subject of `python -m tests.frameworks.mutation langgraph`: `InMemorySaver`."""

import asyncio

from langgraph.checkpoint import memory
from langgraph.checkpoint.conformance import checkpointer_test, validate

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph
from tests.faults import IN_MEMORY

OPERATIONS = [
    "get_tuple",
    "list",
    "put",
    "put_writes",
    "delete_thread",
    "get_delta_channel_history",
]
_METHODS = [*OPERATIONS, *(f"a{name}" for name in OPERATIONS)]
_METHODS += ["get_next_version", "_load_blobs", "_ordered_writes"]
DEFINITIONS = {memory: [f"InMemorySaver.{name}" for name in _METHODS]}

# Without the transcript contract, as with `--only langgraph`.
_bridge = langgraph(lambda _: memory.InMemorySaver())
adapter = Adapter("memory", langgraph=_bridge.open_store, lacks=[*IN_MEMORY, "shared"])


def list_conformance_failures(yield_saver):
    """Run LangGraph's kit on the savers of an async generator function."""
    report = asyncio.run(validate(checkpointer_test(name="mutant")(yield_saver)))
    failures = [failure for result in report.results.values() for failure in result.failures]
    return [failure.partition(":")[0] for failure in failures]


def iter_own_failures():
    async def yield_saver():
        yield memory.InMemorySaver()

    yield from list_conformance_failures(yield_saver)

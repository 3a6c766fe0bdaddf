"""The subject of `python -m tests.frameworks.mutation langgraph.sqlite`: `AsyncSqliteSaver`."""

from langgraph.checkpoint.sqlite import aio

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph
from tests.frameworks.langgraph.mutation import OPERATIONS, list_conformance_failures

DEFINITIONS = {aio: [f"AsyncSqliteSaver.a{name}" for name in OPERATIONS]}

_bridge = langgraph(lambda location: aio.AsyncSqliteSaver.from_conn_string(f"{location}/graph.db"))
adapter = Adapter("sqlite", langgraph=_bridge.open_store)


def iter_own_failures():
    async def yield_saver():
        async with aio.AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            await saver.setup()
            yield saver

    yield from list_conformance_failures(yield_saver)

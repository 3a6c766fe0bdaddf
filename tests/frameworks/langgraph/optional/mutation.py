"""The subject of `python -m tests.frameworks.mutation langgraph.optional`.

No saver of LangGraph's has all of these methods, so they are those of our `TableSaver`.
"""

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph
from tests.frameworks.langgraph import savers
from tests.frameworks.langgraph.mutation import list_conformance_failures

_METHODS = "copy_thread", "prune", "delete_for_runs", "delete_checkpoint"
DEFINITIONS = {savers: [f"TableSaver.{name}" for name in _METHODS]}

_bridge = langgraph(lambda location: savers.TableSaver(location))
adapter = Adapter("tables", langgraph=_bridge.open_store, **savers.IN_TABLES)


def iter_own_failures():
    async def yield_saver():
        yield savers.TableSaver(object())

    yield from list_conformance_failures(yield_saver)

# mypy: ignore-errors
"""LangGraph's SqliteSaver. Needs: pip install langgraph-checkpoint-sqlite"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langgraph.checkpoint.sqlite import SqliteSaver

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph

# To test your own saver, return it here. Keep its data under, or named after, `location`.
adapter = Adapter(
    "langgraph-sqlite",
    transcript=langgraph(lambda location: SqliteSaver.from_conn_string(str(location / "graph.db"))),
)

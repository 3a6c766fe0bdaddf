# mypy: ignore-errors
"""LangGraph's AsyncSqliteSaver. Needs: pip install langgraph-checkpoint-sqlite"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph


def open_saver(location):
    return AsyncSqliteSaver.from_conn_string(str(location / "graph.db"))


adapter = Adapter("langgraph-async-sqlite", transcript=langgraph(open_saver))

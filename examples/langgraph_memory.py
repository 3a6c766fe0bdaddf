# mypy: ignore-errors
"""LangGraph's InMemorySaver. Needs: pip install langgraph-checkpoint"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langgraph.checkpoint.memory import InMemorySaver

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph

adapter = Adapter(
    "langgraph-memory",
    transcript=langgraph(lambda location: InMemorySaver()),
    lacks=["shared", "durable", "crash_safe", "processes", "local_files"],
)

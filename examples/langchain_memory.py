"""LangChain's InMemoryChatMessageHistory. Needs: pip install langchain-core"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langchain_core.chat_history import InMemoryChatMessageHistory

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain

adapter = Adapter(
    "langchain-memory",
    transcript=langchain(lambda location, session_id: InMemoryChatMessageHistory()),
    lacks=["shared", "durable", "crash_safe", "processes", "local_files"],
)

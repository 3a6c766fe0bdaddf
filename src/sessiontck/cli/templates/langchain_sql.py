# mypy: ignore-errors
"""LangChain's SQLChatMessageHistory, on SQLite. Needs: pip install langchain-community"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langchain_community.chat_message_histories import SQLChatMessageHistory

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain


def open_history(location, session_id):
    # To test your own history, return it here. Keep its data under, or named after, `location`.
    history = SQLChatMessageHistory(session_id, connection=f"sqlite:///{location / 'chat.db'}")
    try:
        yield history
    finally:
        history.engine.dispose()


adapter = Adapter("langchain-sql", transcript=langchain(open_history))

"""LangChain's SQLChatMessageHistory in async mode, on SQLite.

Needs: pip install langchain-community aiosqlite "sqlalchemy[asyncio]"
"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langchain_community.chat_message_histories import SQLChatMessageHistory

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain


async def open_history(location, session_id):
    url = f"sqlite+aiosqlite:///{location / 'chat.db'}"
    history = SQLChatMessageHistory(session_id, connection=url, async_mode=True)
    try:
        yield history
    finally:
        await history.async_engine.dispose()


adapter = Adapter("langchain-sql-async", transcript=langchain(open_history))

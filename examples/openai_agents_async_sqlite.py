"""The OpenAI Agents SDK's AsyncSQLiteSession.

Needs: pip install openai-agents aiosqlite
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents.extensions.memory import AsyncSQLiteSession

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents


def open_session(location, session_id):
    return AsyncSQLiteSession(session_id, location / "agents.db")


adapter = Adapter("openai-async-sqlite", transcript=openai_agents(open_session))

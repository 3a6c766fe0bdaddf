"""The OpenAI Agents SDK's AdvancedSQLiteSession.

Needs: pip install openai-agents
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents.extensions.memory import AdvancedSQLiteSession

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents


def open_session(location, session_id):
    path = location / "agents.db"
    return AdvancedSQLiteSession(session_id=session_id, db_path=path, create_tables=True)


adapter = Adapter("openai-advanced-sqlite", transcript=openai_agents(open_session))

"""A database that `SQLiteSession` creates, and that later handles open with its subclass."""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents import SQLiteSession
from agents.extensions.memory import AdvancedSQLiteSession

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents


def open_session(location, session_id):
    path = location / "agents.db"
    if not path.exists():
        return SQLiteSession(session_id, path)
    return AdvancedSQLiteSession(session_id=session_id, db_path=path, create_tables=True)


adapter = Adapter("openai-upgraded", transcript=openai_agents(open_session))

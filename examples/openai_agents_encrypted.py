"""The OpenAI Agents SDK's EncryptedSession, over a SQLiteSession.

Needs: pip install "openai-agents[encrypt]"
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents import SQLiteSession
from agents.extensions.memory import EncryptedSession

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents

TTL_SECONDS = 100 * 365 * 24 * 3600  # The kit moves the clock, and no item may expire.


def open_session(location, session_id):
    underlying = SQLiteSession(session_id, location / "agents.db")
    return EncryptedSession(session_id, underlying, "a key for tests only", TTL_SECONDS)


adapter = Adapter("openai-encrypted", transcript=openai_agents(open_session))

# mypy: ignore-errors
"""The OpenAI Agents SDK's SQLiteSession. Needs: pip install openai-agents"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents import SQLiteSession

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents

# To test your own Session class, return it here. Keep its data under, or named after, `location`.
adapter = Adapter(
    "openai-sqlite",
    transcript=openai_agents(lambda location, id: SQLiteSession(id, location / "agents.db")),
)

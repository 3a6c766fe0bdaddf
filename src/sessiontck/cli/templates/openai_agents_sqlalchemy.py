# mypy: ignore-errors
"""The OpenAI Agents SDK's SQLAlchemySession, on SQLite.

Needs: pip install "openai-agents[sqlalchemy]" aiosqlite
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents.extensions.memory import SQLAlchemySession

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents


async def open_session(location, session_id):
    # For a database server: use a schema called location.name, drop it in Adapter(cleanup=...),
    # and add lacks=["local_files"].
    url = f"sqlite+aiosqlite:///{location / 'agents.db'}"
    session = SQLAlchemySession.from_url(session_id, url=url, create_tables=True)
    try:
        yield session
    finally:
        await session.engine.dispose()


adapter = Adapter("openai-sqlalchemy", transcript=openai_agents(open_session))

"""The OpenAI Agents SDK's SQLAlchemySession, on PostgreSQL.

Needs: pip install "openai-agents[sqlalchemy]" "psycopg[binary]", and a server for tests at
POSTGRES_DSN
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

import psycopg
from agents.extensions.memory import SQLAlchemySession
from sqlalchemy.ext.asyncio import create_async_engine

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents

DSN = os.environ["POSTGRES_DSN"]


async def open_session(location, session_id):
    engine = create_async_engine(
        "postgresql+psycopg://", async_creator=lambda: psycopg.AsyncConnection.connect(DSN)
    )
    tables = {f"{kind}_table": f"{location.name}_{kind}" for kind in ("sessions", "messages")}
    try:
        yield SQLAlchemySession(session_id, engine=engine, create_tables=True, **tables)
    finally:
        await engine.dispose()


def drop_tables(location):
    with psycopg.connect(DSN) as connection:
        name = location.name
        connection.execute(f"DROP TABLE IF EXISTS {name}_messages, {name}_sessions")


adapter = Adapter(
    "openai-postgres",
    transcript=openai_agents(open_session),
    lacks=["local_files"],
    cleanup=drop_tables,
)

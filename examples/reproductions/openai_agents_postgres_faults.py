"""OpenAI's SQLAlchemySession at POSTGRES_DSN, without the kit. Passes while its fault is there."""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

import asyncio
import secrets

import psycopg
from agents.extensions.memory import SQLAlchemySession
from sqlalchemy.ext.asyncio import create_async_engine

DSN = os.environ["POSTGRES_DSN"]


async def read_once(prefix, worker):
    # Its lock is per process and per URL. A URL of its own stands in for another process.
    engine = create_async_engine(
        f"postgresql+psycopg:///{worker}",
        async_creator=lambda: psycopg.AsyncConnection.connect(DSN),
    )
    tables = {f"{kind}_table": f"{prefix}_{kind}" for kind in ("sessions", "messages")}
    try:
        await SQLAlchemySession("s", engine=engine, create_tables=True, **tables).get_items()
    finally:
        await engine.dispose()


async def start_workers(prefix):
    reads = [read_once(prefix, worker) for worker in range(3)]
    errors = await asyncio.gather(*reads, return_exceptions=True)
    with psycopg.connect(DSN) as connection:
        connection.execute(f"DROP TABLE IF EXISTS {prefix}_messages, {prefix}_sessions")
    return errors


def test_workers_that_start_together_both_create_the_tables():
    starts = (asyncio.run(start_workers(f"t{secrets.token_hex(8)}")) for _ in range(20))
    assert any("already exists" in str(errors) for errors in starts)

"""OpenAI's SQLAlchemySession, without the kit. The test passes while its fault is there."""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

import asyncio

from agents.extensions.memory import SQLAlchemySession


def test_workers_that_start_together_both_create_the_tables(tmp_path):
    async def first_read(file, worker):
        # Its lock is per process and per URL. A URL of its own stands in for another process.
        url = f"sqlite+aiosqlite:///{file}?timeout={5 + worker}"
        session = SQLAlchemySession.from_url("s", url=url, create_tables=True)
        try:
            await session.get_items()
        finally:
            await session.engine.dispose()

    async def start_together(file):
        reads = [first_read(file, worker) for worker in range(3)]
        return await asyncio.gather(*reads, return_exceptions=True)

    starts = (asyncio.run(start_together(tmp_path / f"{number}.db")) for number in range(20))
    assert any("already exists" in str(errors) for errors in starts)

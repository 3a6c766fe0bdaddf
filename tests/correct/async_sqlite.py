"""SQLite behind one worker thread. The factory is an async context manager."""

import asyncio
import contextlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from sessiontck import Adapter

SCHEMA = """
CREATE TABLE IF NOT EXISTS messages (position INTEGER PRIMARY KEY, session BLOB, body TEXT);
CREATE INDEX IF NOT EXISTS by_session ON messages (session, position);
"""


class AsyncSqliteStore:
    def __init__(self, connection, worker):
        self.connection = connection
        self.worker = worker

    async def append(self, session_id, messages):
        rows = [(session_id.encode(), json.dumps(message, allow_nan=False)) for message in messages]
        await self.write_rows("INSERT INTO messages (session, body) VALUES (?, ?)", rows)

    async def read(self, session_id, last=None):
        rows = await self.fetch_rows(
            "SELECT body FROM messages WHERE session = ? ORDER BY position DESC LIMIT ?",
            session_id.encode(),
            -1 if last is None else last,
        )
        return [json.loads(body) for (body,) in reversed(rows)]

    async def delete(self, session_id):
        await self.write_rows("DELETE FROM messages WHERE session = ?", [(session_id.encode(),)])

    async def list_ids(self):
        rows = await self.fetch_rows("SELECT DISTINCT session FROM messages")
        return [session.decode() for (session,) in rows]

    async def write_rows(self, sql, rows):
        # The whole transaction is one job, so cancelling the caller cannot split it.
        def run_transaction():
            with self.connection:
                self.connection.executemany(sql, rows)

        await run_on_worker(self.worker, run_transaction)

    async def fetch_rows(self, sql, *values):
        return await run_on_worker(
            self.worker, lambda: self.connection.execute(sql, values).fetchall()
        )


def run_on_worker(worker, function, *arguments):
    return asyncio.wrap_future(worker.submit(function, *arguments))


def open_database(location):
    connection = sqlite3.connect(location / "chat.db", timeout=15, isolation_level="IMMEDIATE")
    connection.executescript("PRAGMA secure_delete = ON;" + SCHEMA)
    return connection


@contextlib.asynccontextmanager
async def open_store(location):
    with ThreadPoolExecutor(1) as worker:
        connection = await run_on_worker(worker, open_database, location)
        try:
            yield AsyncSqliteStore(connection, worker)
        finally:
            await run_on_worker(worker, connection.close)


def corrupt_session(location, session_id):
    with contextlib.closing(open_database(location)) as connection, connection:
        connection.execute(
            "UPDATE messages SET body = '{' WHERE position ="
            " (SELECT min(position) FROM messages WHERE session = ?)",
            (session_id.encode(),),
        )


adapter = Adapter("async-sqlite", transcript=open_store, damage=corrupt_session)

"""A correct SQLite store: a row for each entry, upserts by uuid, and a stored summary."""

import json
import sqlite3
import time
from contextlib import contextmanager

from claude_agent_sdk import SessionStore, fold_session_summary
from filelock import FileLock

from sessiontck import Adapter
from sessiontck.adapters.frameworks import claude_agent

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS entries (
    seq INTEGER PRIMARY KEY, project, session, subpath, uuid, entry,
    UNIQUE (project, session, subpath, uuid));
CREATE TABLE IF NOT EXISTS sessions (project, session, mtime, data, PRIMARY KEY (project, session));
"""
SESSION = "project = ? AND session = ?"


def get_parts(key):
    return key["project_key"], key["session_id"], key.get("subpath", "")


class SqliteStore(SessionStore):
    def __init__(self, location):
        self.connection = sqlite3.connect(
            location / "store.db", timeout=15, isolation_level=None, check_same_thread=False
        )
        self.execute = self.connection.execute
        with FileLock(location / "schema.lock"):  # A change of journal mode ignores the timeout.
            self.connection.executescript(_SCHEMA)

    def close(self):
        self.connection.close()

    @contextmanager
    def begin_transaction(self):
        with self.connection:
            self.execute("BEGIN IMMEDIATE")
            yield

    def insert_entries(self, key, entries):
        """Return those whose uuid was new."""
        statement = "INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?, ?, ?)"
        return [
            entry
            for entry in entries
            if self.execute(
                statement, (*get_parts(key), entry.get("uuid"), json.dumps(entry, sort_keys=True))
            ).rowcount
        ]

    def update_session(self, key, entries):
        session = get_parts(key)[:2]
        row = self.execute(f"SELECT data FROM sessions WHERE {SESSION}", session).fetchone()
        previous = row and {"session_id": session[1], "mtime": 0, "data": json.loads(row[0])}
        data = json.dumps(fold_session_summary(previous, key, entries)["data"])
        self.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?)", (*session, time.time(), data))

    async def append(self, key, entries):
        with self.begin_transaction():
            if (entries := self.insert_entries(key, entries)) and "subpath" not in key:
                self.update_session(key, entries)

    async def load(self, key):
        query = f"SELECT entry FROM entries WHERE {SESSION} AND subpath = ? ORDER BY seq"
        return [json.loads(row[0]) for row in self.execute(query, get_parts(key))] or None

    async def list_sessions(self, project_key):
        return await self.list_session_summaries(project_key)

    async def list_session_summaries(self, project_key):
        query = "SELECT session, mtime, data FROM sessions WHERE project = ? ORDER BY mtime DESC"
        return [
            {"session_id": session_id, "mtime": seconds * 1000, "data": json.loads(data)}
            for session_id, seconds, data in self.execute(query, (project_key,))
        ]

    async def delete(self, key):
        parts = get_parts(key)
        with self.begin_transaction():
            if "subpath" in key:
                self.execute(f"DELETE FROM entries WHERE {SESSION} AND subpath = ?", parts)
            else:
                self.execute(f"DELETE FROM sessions WHERE {SESSION}", parts[:2])
                self.execute(f"DELETE FROM entries WHERE {SESSION}", parts[:2])

    async def list_subkeys(self, key):
        query = f"SELECT DISTINCT subpath FROM entries WHERE {SESSION} AND subpath != ''"
        return [row[0] for row in self.execute(query, get_parts(key)[:2])]


adapter = Adapter("sqlite", transcript=claude_agent(SqliteStore))

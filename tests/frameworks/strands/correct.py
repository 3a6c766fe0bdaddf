"""Correct repositories, built unlike each other and unlike the framework's."""

import base64
import json
import pickle
import sqlite3
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from strands.session.session_repository import SessionRepository
from strands.types.session import Session, SessionAgent, SessionMessage, SessionType

from sessiontck import Adapter
from sessiontck.adapters.frameworks import strands
from tests.faults import IN_MEMORY

SCHEMA = """
    PRAGMA foreign_keys = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, created_at, updated_at);
    CREATE TABLE IF NOT EXISTS agents (
        session TEXT REFERENCES sessions ON DELETE CASCADE, id TEXT, created_at, body,
        PRIMARY KEY (session, id)
    );
    CREATE TABLE IF NOT EXISTS messages (
        session TEXT, agent TEXT, id INTEGER, created_at, body, PRIMARY KEY (session, agent, id),
        FOREIGN KEY (session, agent) REFERENCES agents ON DELETE CASCADE
    );
    CREATE TABLE IF NOT EXISTS multi_agents (
        session TEXT REFERENCES sessions ON DELETE CASCADE, id TEXT, body, PRIMARY KEY (session, id)
    );
"""


def encode_body(value):
    """Each object of the caller's is wrapped, so that none can pass for the marker of bytes."""

    def wrap_value(item):
        if isinstance(item, bytes):
            return {"bytes": base64.b64encode(item).decode()}
        if isinstance(item, dict):
            return {"object": {key: wrap_value(inner) for key, inner in item.items()}}
        return list(map(wrap_value, item)) if isinstance(item, list) else item

    return json.dumps(wrap_value(value))


def decode_body(text):
    def unwrap_value(item):
        if isinstance(item, dict) and "bytes" in item:
            return base64.b64decode(item["bytes"])
        if isinstance(item, dict):
            return {key: unwrap_value(inner) for key, inner in item["object"].items()}
        return list(map(unwrap_value, item)) if isinstance(item, list) else item

    return unwrap_value(json.loads(text))


class SqliteRepository(SessionRepository):
    """A table for each kind of record, with foreign keys. A repeated create raises."""

    def __init__(self, location):
        self.lock = threading.Lock()
        self.db = sqlite3.connect(location / "strands.db", timeout=60, check_same_thread=False)
        self.db.executescript(SCHEMA)

    def close(self):
        self.db.close()

    def write_row(self, statement, *parameters):
        with self.lock, self.db:
            if not self.db.execute(statement, parameters).rowcount:
                raise LookupError("no such record")

    def select_rows(self, query, *parameters):
        with self.lock:
            return self.db.execute(query, parameters).fetchall()

    def select_records(self, record_type, clauses, *parameters):
        rows = self.select_rows(f"SELECT body, created_at FROM {clauses}", *parameters)
        return [record_type(**decode_body(body) | {"created_at": time}) for body, time in rows]

    def create_session(self, session, **kwargs):
        row = session.session_id, session.created_at, session.updated_at
        self.write_row("INSERT INTO sessions VALUES (?, ?, ?)", *row)
        return session

    def read_session(self, session_id, **kwargs):
        rows = self.select_rows("SELECT * FROM sessions WHERE id = ?", session_id)
        return Session(session_id, SessionType.AGENT, *rows[0][1:]) if rows else None

    def delete_session(self, session_id, **kwargs):
        self.write_row("DELETE FROM sessions WHERE id = ?", session_id)

    def create_agent(self, session_id, session_agent, **kwargs):
        row = session_agent.agent_id, session_agent.created_at, encode_body(vars(session_agent))
        self.write_row("INSERT INTO agents VALUES (?, ?, ?, ?)", session_id, *row)

    def read_agent(self, session_id, agent_id, **kwargs):
        clauses = "agents WHERE session = ? AND id = ?"
        return next(iter(self.select_records(SessionAgent, clauses, session_id, agent_id)), None)

    def update_agent(self, session_id, session_agent, **kwargs):
        row = encode_body(vars(session_agent)), session_id, session_agent.agent_id
        self.write_row("UPDATE agents SET body = ? WHERE session = ? AND id = ?", *row)

    def create_message(self, session_id, agent_id, session_message, **kwargs):
        key = session_id, agent_id, session_message.message_id
        row = session_message.created_at, encode_body(vars(session_message))
        self.write_row("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", *key, *row)

    def read_message(self, session_id, agent_id, message_id, **kwargs):
        clauses = "messages WHERE session = ? AND agent = ? AND id = ?"
        found = self.select_records(SessionMessage, clauses, session_id, agent_id, message_id)
        return next(iter(found), None)

    def update_message(self, session_id, agent_id, session_message, **kwargs):
        row = encode_body(vars(session_message)), session_id, agent_id, session_message.message_id
        statement = "UPDATE messages SET body = ? WHERE session = ? AND agent = ? AND id = ?"
        self.write_row(statement, *row)

    def list_messages(self, session_id, agent_id, limit=None, offset=0, **kwargs):
        clauses = "messages WHERE session = ? AND agent = ? ORDER BY id LIMIT ? OFFSET ?"
        page = -1 if limit is None else limit, offset
        return self.select_records(SessionMessage, clauses, session_id, agent_id, *page)

    def create_multi_agent(self, session_id, multi_agent, **kwargs):
        row = session_id, multi_agent.id, json.dumps(multi_agent.serialize_state())
        self.write_row("INSERT INTO multi_agents VALUES (?, ?, ?)", *row)

    def read_multi_agent(self, session_id, multi_agent_id, **kwargs):
        query = "SELECT body FROM multi_agents WHERE session = ? AND id = ?"
        rows = self.select_rows(query, session_id, multi_agent_id)
        return json.loads(rows[0][0]) if rows else None

    def update_multi_agent(self, session_id, multi_agent, **kwargs):
        row = json.dumps(multi_agent.serialize_state()), session_id, multi_agent.id
        self.write_row("UPDATE multi_agents SET body = ? WHERE session = ? AND id = ?", *row)


def damage_last_message(location, session_id):
    repository = SqliteRepository(location)
    last = "SELECT max(rowid) FROM messages WHERE session = ?"
    repository.write_row(f"UPDATE messages SET body = '{{' WHERE rowid = ({last})", session_id)
    repository.close()


class MinimalRepository(SessionRepository):
    """Nested objects with no optional operation, which raises below an absent parent.

    It sets its own timestamps, overwrites on a repeated create, and refuses a gap in the ids.
    """

    TREES = {}  # noqa: RUF012
    LOCK = threading.Lock()

    def __init__(self, location):
        self.tree = self.TREES.setdefault(location, {})

    @staticmethod
    def pack_record(record, previous=None):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        created_at = pickle.loads(previous).created_at if previous else now
        return pickle.dumps(replace(record, created_at=created_at, updated_at=now))

    @contextmanager
    def lock_agents(self, session_id):
        with self.LOCK:
            yield self.tree[session_id][1]

    def create_session(self, session, **kwargs):
        self.tree.setdefault(session.session_id, (self.pack_record(session), {}))
        return self.read_session(session.session_id)

    def read_session(self, session_id, **kwargs):
        return pickle.loads(self.tree[session_id][0]) if session_id in self.tree else None

    def create_agent(self, session_id, session_agent, **kwargs):
        with self.lock_agents(session_id) as agents:
            previous, messages = agents.get(session_agent.agent_id, (None, []))
            agents[session_agent.agent_id] = self.pack_record(session_agent, previous), messages

    def read_agent(self, session_id, agent_id, **kwargs):
        with self.lock_agents(session_id) as agents:
            return pickle.loads(agents[agent_id][0]) if agent_id in agents else None

    def create_message(self, session_id, agent_id, session_message, **kwargs):
        with self.lock_agents(session_id) as agents:
            messages, index = agents[agent_id][1], session_message.message_id
            if index == len(messages):
                messages.append(self.pack_record(session_message))
            else:
                messages[index] = self.pack_record(session_message, messages[index])

    update_agent, update_message = create_agent, create_message

    def read_message(self, session_id, agent_id, message_id, **kwargs):
        return next(iter(self.list_messages(session_id, agent_id, 1, message_id)), None)

    def list_messages(self, session_id, agent_id, limit=None, offset=0, **kwargs):
        with self.lock_agents(session_id) as agents:
            return list(map(pickle.loads, agents[agent_id][1][offset:][:limit]))


sqlite = Adapter("sqlite", transcript=strands(SqliteRepository), damage=damage_last_message)
minimal = Adapter(
    "minimal",
    transcript=strands(MinimalRepository),
    lacks=IN_MEMORY,
    cleanup=lambda location: MinimalRepository.TREES.pop(location, None),
)

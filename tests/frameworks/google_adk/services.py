"""Correct session services that are built unlike each other. The wrong ones derive from them."""

import json
import re
import sqlite3
import time
from collections import defaultdict
from contextlib import contextmanager
from copy import deepcopy
from uuid import uuid4

from google.adk.errors import StaleSessionError
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import ListSessionsResponse

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk
from tests.faults import IN_MEMORY

TABLES = defaultdict(lambda: ({}, defaultdict(dict)))


class VersionedSession(Session):
    version: int = 0


def select_events(events, config):
    if config and config.after_timestamp is not None:
        events = [event for event in events if event.timestamp >= config.after_timestamp]
    if config and config.num_recent_events is not None:
        events = events[max(len(events) - config.num_recent_events, 0) :]
    return events


class TableService(BaseSessionService):
    """Dictionaries in memory, with a version for each session and an atomic batch."""

    def __init__(self, location):
        self.rows, self.states = TABLES[location]

    def make_key(self, app_name, user_id, session_id):
        return app_name, user_id, session_id

    def get_scope(self, key, name):
        return key[:1] if name.startswith("app:") else key[:2] if name.startswith("user:") else key

    def encode_delta(self, delta):
        return {k: json.dumps(v) for k, v in delta.items() if not k.startswith("temp:")}

    def write_state(self, key, delta):
        for name, text in self.encode_delta(delta).items():
            self.states[self.get_scope(key, name)][name] = text

    def read_state(self, key):
        scopes = {self.get_scope(key, name) for name in ("", "user:", "app:")}
        return {k: json.loads(v) for one in scopes for k, v in self.states.get(one, {}).items()}

    def encode_event(self, event):
        return self._trim_temp_delta_state(event.model_copy(deep=True)).model_dump_json()

    def read_events(self, row, config):
        return select_events(list(map(Event.model_validate_json, row["events"])), config)

    def make_session(self, key, events):
        row = self.rows[key]
        fields = {"last_update_time": row["time"], "version": len(row["events"])}
        return VersionedSession(**row["ids"], **fields, state=self.read_state(key), events=events)

    def check_session(self, key, session):
        if key not in self.rows:
            raise SessionNotFoundError
        if session.version != len(self.rows[key]["events"]):
            raise StaleSessionError

    def insert_session(self, key, ids, state):
        self.write_state(key, state)
        self.rows[key] = {"ids": ids, "events": [], "time": time.time()}

    async def create_session(self, *, app_name, user_id, state=None, session_id=None):
        ids = {"app_name": app_name, "user_id": user_id, "id": session_id or uuid4().hex}
        if (key := self.make_key(*ids.values())) in self.rows:
            raise AlreadyExistsError
        self.insert_session(key, ids, state or {})
        return self.make_session(key, [])

    async def get_session(self, *, app_name, user_id, session_id, config=None):
        if (key := self.make_key(app_name, user_id, session_id)) in self.rows:
            return self.make_session(key, self.read_events(self.rows[key], config))
        return None

    async def list_sessions(self, *, app_name, user_id=None):
        sessions = [
            self.make_session(key, [])
            for key, row in sorted(self.rows.items(), key=lambda item: item[1]["time"])
            if row["ids"]["app_name"] == app_name and user_id in (None, row["ids"]["user_id"])
        ]
        return ListSessionsResponse(sessions=sessions)

    async def delete_session(self, *, app_name, user_id, session_id):
        self.rows.pop(key := self.make_key(app_name, user_id, session_id), None)
        self.states.pop(key, None)

    async def get_user_state(self, *, app_name, user_id):
        state = self.read_state(self.make_key(app_name, user_id, ""))
        return {name[5:]: value for name, value in state.items() if name.startswith("user:")}

    async def append_event(self, session, event):
        return (await TableService.append_events(self, session, [event]))[0]

    async def append_events(self, session, events):
        key = self.make_key(session.app_name, session.user_id, session.id)
        self.check_session(key, session)
        for event, text in [(one, self.encode_event(one)) for one in events if not one.partial]:
            self.write_state(key, event.actions.state_delta)
            self.rows[key]["events"].append(text)
            self.rows[key]["time"] = event.timestamp
            await BaseSessionService.append_event(self, session, event)
        session.version = len(self.rows[key]["events"])
        return events


class LogService(BaseSessionService):
    """A log in SQLite that each read replays. It accepts stale sessions and refuses unusual ids.

    It assigns event ids itself, keeps update times in whole seconds and has no optional method.
    """

    def __init__(self, location):
        self.database = sqlite3.connect(location / "log.db", isolation_level=None, timeout=60)
        self.database.execute("PRAGMA synchronous=OFF")
        self.database.execute("CREATE TABLE IF NOT EXISTS log (app, user, id, kind, data, time)")

    def close(self):
        self.database.close()

    @contextmanager
    def begin_transaction(self):
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield

    def insert_row(self, key, kind, data):
        row = (*key, kind, json.dumps(data), int(time.time()))
        self.database.execute("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)", row)

    def insert_delta(self, key, delta):
        for name, value in delta.items():
            length = {"app:": 1, "user:": 2, "temp:": 0}.get(name[: name.find(":") + 1], 3)
            if length:
                self.insert_row((*key[:length], None, None)[:3], "state", {name: value})

    def insert_event(self, key, event):
        self.insert_row(key, "event", event.model_dump_json())
        self.insert_delta(key, event.actions.state_delta)

    def exists(self, key):
        query = "SELECT 1 FROM log WHERE (app, user, id) = (?, ?, ?)"
        return self.database.execute(query, key).fetchone()

    def replay(self, key, config=None):
        query = """SELECT kind, data, time FROM log WHERE app = ?1
            AND coalesce(user, ?2) = ?2 AND coalesce(id, ?3) = ?3 ORDER BY rowid"""
        session = Session(app_name=key[0], user_id=key[1], id=key[2])
        for kind, data, update_time in self.database.execute(query, key).fetchall():
            if kind == "state":
                session.state.update(json.loads(data))
                continue
            session.last_update_time = float(update_time)
            if kind == "event":
                session.events.append(Event.model_validate_json(json.loads(data)))
        session.events = select_events(session.events, config)
        return session if session.last_update_time else None

    async def create_session(self, *, app_name, user_id, state=None, session_id=None):
        key = app_name, user_id, session_id or str(uuid4())
        if not all(re.fullmatch(r"[\w.:-]{1,128}", part, re.ASCII) for part in key):
            raise ValueError("invalid id")
        with self.begin_transaction():
            if self.exists(key):
                raise AlreadyExistsError
            self.insert_row(key, "created", None)
            self.insert_delta(key, state or {})
            return self.replay(key)

    async def get_session(self, *, app_name, user_id, session_id, config=None):
        return self.replay((app_name, user_id, session_id), config)

    async def list_sessions(self, *, app_name, user_id=None):
        query = """SELECT app, user, id FROM log WHERE app = ? AND user = coalesce(?, user)
            AND kind != 'state' GROUP BY user, id ORDER BY max(rowid)"""
        keys = self.database.execute(query, (app_name, user_id)).fetchall()
        sessions = [one.model_copy(update={"events": []}) for one in map(self.replay, keys) if one]
        return ListSessionsResponse(sessions=sessions)

    async def delete_session(self, *, app_name, user_id, session_id):
        query = "DELETE FROM log WHERE (app, user, id) = (?, ?, ?)"
        self.database.execute(query, (app_name, user_id, session_id))

    async def append_event(self, session, event):
        if not event.partial:
            key, event.id = (session.app_name, session.user_id, session.id), uuid4().hex
            with self.begin_transaction():
                if not self.exists(key):
                    raise SessionNotFoundError
                self.insert_event(key, self._trim_temp_delta_state(deepcopy(event)))
        return await super().append_event(session, event)


def delete_tables(location):
    TABLES.pop(location, None)


def damage_newest_event(location, session_id):
    for row in TABLES[location][0].values():
        if row["ids"]["id"] == session_id:
            row["events"][-1] = "{"


TABLE_OPTIONS = {"lacks": IN_MEMORY, "cleanup": delete_tables, "damage": damage_newest_event}

tables = Adapter("tables", transcript=google_adk(TableService), **TABLE_OPTIONS)
log = Adapter("log", transcript=google_adk(LogService), lacks=["conflicts"])
# All locations share one store, which no cleanup empties.
unprefixed = Adapter("one", transcript=google_adk(lambda _: TableService(None)), lacks=IN_MEMORY)

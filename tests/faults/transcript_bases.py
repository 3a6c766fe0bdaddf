"""Three small base stores, with methods that a faulty subclass can override."""

import fcntl
import hashlib
import json
import os
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing, contextmanager

_LOCATIONS = defaultdict(dict)
_LOCK = threading.RLock()


def take_last(items, last):
    return items if last is None else items[max(len(items) - last, 0) :]


class DictStore:
    """JSON text in a dictionary for each location."""

    def __init__(self, location):
        self.location = location
        with _LOCK:
            self.sessions = _LOCATIONS[location]
        self.lock = _LOCK

    def make_key(self, session_id):
        return session_id

    def encode(self, message):
        return json.dumps(message)

    def decode(self, record):
        return json.loads(record)

    def add_records(self, stored, records):
        stored.extend(records)

    def select_records(self, records, last):
        return take_last(records, last)

    def append(self, session_id, messages):
        records = [self.encode(message) for message in messages]
        with self.lock:
            if records:
                self.add_records(self.sessions.setdefault(self.make_key(session_id), []), records)

    def read(self, session_id, last=None):
        with self.lock:
            records = list(
                self.select_records(self.sessions.get(self.make_key(session_id), []), last)
            )
        return [self.decode(record) for record in records]

    def delete(self, session_id):
        with self.lock:
            self.sessions.pop(self.make_key(session_id), None)

    def list_ids(self):
        with self.lock:
            return list(self.sessions)


class JsonLinesStore:
    """A file for each session, and a line for each batch."""

    def __init__(self, location):
        self.directory = location / "sessions"
        self.directory.mkdir(mode=0o700, exist_ok=True)

    def get_path(self, session_id):
        name = hashlib.sha256(session_id.encode(errors="surrogatepass")).hexdigest()
        return self.directory / f"{name}.jsonl"

    @contextmanager
    def hold_lock(self):
        with (self.directory / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def encode(self, session_id, messages):
        return json.dumps([session_id, messages]).encode() + b"\n"

    def truncate_torn_line(self, path):
        """Truncate a torn last line."""
        with path.open("a+b") as file:
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                file.truncate(path.read_bytes().rfind(b"\n") + 1)

    def write(self, path, data):
        with path.open("ab") as file:
            file.write(data)

    def read_batches(self, path):
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def append(self, session_id, messages):
        data = self.encode(session_id, messages)
        with self.hold_lock():
            if messages:
                self.truncate_torn_line(self.get_path(session_id))
                self.write(self.get_path(session_id), data)

    def read(self, session_id, last=None):
        with self.hold_lock():
            batches = self.read_batches(self.get_path(session_id))
        return take_last([message for _, batch in batches for message in batch], last)

    def delete(self, session_id):
        with self.hold_lock():
            self.get_path(session_id).unlink(missing_ok=True)

    def list_ids(self):
        with self.hold_lock():
            first_items = [self.read_batches(path)[:1] for path in self.directory.glob("*.jsonl")]
        return [first[0][0] for first in first_items if first]


def corrupt_second_line(location, session_id):
    path = JsonLinesStore(location).get_path(session_id)
    first, second, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([first, b"#" + second[1:], *rest]))


class SqliteStore:
    """One SQLite table, and a connection for each call."""

    schema = """
        CREATE TABLE IF NOT EXISTS messages (seq INTEGER PRIMARY KEY, session TEXT, body TEXT);
        CREATE INDEX IF NOT EXISTS by_session ON messages (session, seq);
    """
    secure_delete = "ON"

    def __init__(self, location):
        self.file = location / "messages.db"
        with self.connection() as db:
            db.executescript(self.schema)

    def connect(self):
        db = sqlite3.connect(self.file, timeout=20, check_same_thread=False)
        db.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = {self.secure_delete}")
        return db

    @contextmanager
    def connection(self):
        with closing(self.connect()) as db, db:
            yield db

    def insert(self, db, session_id, messages):
        for message in messages:
            row = session_id, json.dumps(message)
            db.execute("INSERT INTO messages (session, body) VALUES (?, ?)", row)

    def append(self, session_id, messages):
        with self.connection() as db:
            self.insert(db, session_id, messages)

    def read(self, session_id, last=None):
        query = "SELECT body FROM messages WHERE session = ? ORDER BY seq DESC LIMIT ?"
        with self.connection() as db:
            rows = db.execute(query, (session_id, -1 if last is None else last)).fetchall()
        return [json.loads(body) for (body,) in reversed(rows)]

    def delete(self, session_id):
        with self.connection() as db:
            db.execute("DELETE FROM messages WHERE session = ?", (session_id,))

    def list_ids(self):
        with self.connection() as db:
            return [name for (name,) in db.execute("SELECT DISTINCT session FROM messages")]

# mypy: ignore-errors
"""An adapter for your session store.

`Store` is a small store that conforms, so this file runs as it is. Replace the body of each method
with a call to your own store. Any method may be `async def`.
"""

import json
import sqlite3
from contextlib import closing, contextmanager

from sessiontck import Adapter


class Store:
    def __init__(self, location):
        # `location` is a pathlib.Path, a new directory for each check. The same location, in any
        # process, must open the same data. On a server, use location.name as a schema or prefix.
        self.path = location / "store.db"
        self.path.touch(mode=0o600)
        with self.transaction() as db:
            db.execute("CREATE TABLE IF NOT EXISTS log (n INTEGER PRIMARY KEY, id TEXT, body TEXT)")
            db.execute("CREATE INDEX IF NOT EXISTS by_session ON log (id)")

    def append(self, session_id, messages):
        """Add JSON objects at the end of the session, creating it if necessary."""
        rows = [(session_id, json.dumps(message, allow_nan=False)) for message in messages]
        with self.transaction() as db:
            db.executemany("INSERT INTO log (id, body) VALUES (?, ?)", rows)

    def read(self, session_id, last=None):
        """Every message or the newest `last`, oldest first. An unknown session has none."""
        query = "SELECT body FROM log WHERE id = ? ORDER BY n DESC LIMIT ?"
        with self.transaction() as db:
            rows = db.execute(query, (session_id, -1 if last is None else last)).fetchall()
        return [json.loads(body) for (body,) in reversed(rows)]

    def delete(self, session_id):
        """Optional. Remove the session, if there is one."""
        with self.transaction() as db:
            db.execute("DELETE FROM log WHERE id = ?", (session_id,))

    def list_ids(self):
        """Optional. The id of each session that has messages, in any order."""
        with self.transaction() as db:
            return [session_id for (session_id,) in db.execute("SELECT DISTINCT id FROM log")]

    def close(self):
        """Optional. The kit calls it after its last use of this handle."""

    @contextmanager
    def transaction(self):
        with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
            db.execute("PRAGMA secure_delete = ON")
            yield db


adapter = Adapter(
    "mystore",
    transcript=Store,
    # Guarantees that your store lacks, out of: shared, durable, crash_safe, threads, processes,
    # atomic_batch, local_files. Checks that need one of them are reported as not tested.
    lacks=[],
    # cleanup=lambda location: ...,            Drop what the location left on a server.
    # damage=lambda location, session_id: ..., Corrupt one stored record, for the damage checks.
)

"""Whole snapshots in one SQL table, by workspace and id."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from sessiontck.adapters.sql.database import Database
from sessiontck.reference.codec import to_key
from sessiontck.reference.snapshots.whole import StoredSnapshot

MIGRATIONS = [
    [
        """CREATE TABLE snapshots (
            workspace_key {text} NOT NULL,
            id {text} NOT NULL,
            header {blob} NOT NULL,
            body {blob} NOT NULL,
            PRIMARY KEY (workspace_key, id)
        )"""
    ],
]

_WHERE_KEY = "WHERE workspace_key = ? AND id = ?"


class SqlStorage:
    """The storage of a `Shelf`, in a database that was opened with `MIGRATIONS`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def locked(self, workspace: str, session_id: str) -> AbstractContextManager[None]:
        return self.database.begin_write(lock_key=to_key(session_id))

    def read(self, workspace: str, session_id: str) -> StoredSnapshot | None:
        query = f"SELECT header, body FROM snapshots {_WHERE_KEY}"
        row = self.database.fetch_one(query, (to_key(workspace), to_key(session_id)))
        return None if row is None else StoredSnapshot(*row)

    def write(self, workspace: str, session_id: str, record: StoredSnapshot) -> None:
        self.database.execute(
            """INSERT INTO snapshots VALUES (?, ?, ?, ?) ON CONFLICT (workspace_key, id)
            DO UPDATE SET header = excluded.header, body = excluded.body""",
            (to_key(workspace), to_key(session_id), *record),
        )

    def remove(self, workspace: str, session_id: str) -> bool:
        keys = to_key(workspace), to_key(session_id)
        return self.database.execute(f"DELETE FROM snapshots {_WHERE_KEY}", keys) > 0

    def headers(self, workspace: str) -> Iterable[bytes]:
        query = "SELECT header FROM snapshots WHERE workspace_key = ?"
        return [header for (header,) in self.database.fetch_all(query, (to_key(workspace),))]

    def close(self) -> None:
        self.database.close()

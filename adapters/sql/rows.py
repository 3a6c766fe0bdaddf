"""The rows contract in SQL. A row is stored as JSON, next to its indexed columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager

from sessiontck.adapters.sql.database import MAX_INTEGER, Database
from sessiontck.reference.codec import from_key, id_to_key, to_key
from sessiontck.reference.limits import check_integer, read_intact
from sessiontck.reference.rows import rules
from sessiontck.reference.rows.base import BaseRows
from sessiontck.spec.contracts.rows import Blob, EntryInput, EntryRow, SessionRow, WorkspaceRow
from sessiontck.spec.errors import Corrupt
from sessiontck.spec.values import Json

MIGRATIONS = [
    [
        "CREATE TABLE workspaces (id {text} PRIMARY KEY, body {blob} NOT NULL)",
        """CREATE TABLE sessions (
            id {text} PRIMARY KEY,
            workspace_key {text} NOT NULL,
            last_active_at {integer} NOT NULL,
            archived {integer} NOT NULL,
            entry_count {integer} NOT NULL DEFAULT 0,
            message_count {integer} NOT NULL DEFAULT 0,
            compaction_count {integer} NOT NULL DEFAULT 0,
            body {blob} NOT NULL
        )""",
        "CREATE INDEX sessions_by_activity ON sessions (workspace_key, last_active_at DESC, id)",
        """CREATE TABLE session_entries (
            session_id {text} NOT NULL,
            seq {integer} NOT NULL,
            entry_id {text} NOT NULL,
            body {blob} NOT NULL,
            PRIMARY KEY (session_id, seq),
            UNIQUE (session_id, entry_id)
        )""",
        "CREATE TABLE blobs (hash {text} PRIMARY KEY, content {blob} NOT NULL)",
        # Puts that no entry references yet. A separate table, so that no update rewrites a blob.
        "CREATE TABLE blob_puts (hash {text} PRIMARY KEY, awaited {integer} NOT NULL)",
        """CREATE TABLE blob_users (
            session_id {text} NOT NULL,
            hash {text} NOT NULL,
            PRIMARY KEY (session_id, hash)
        )""",
        "CREATE INDEX blob_users_by_hash ON blob_users (hash)",
    ],
]

_COUNT_COLUMNS = {
    "message": "message_count",
    "compaction": "compaction_count",
    "clear": "entry_count - message_count - compaction_count",
}
_SELECT_SESSIONS = "SELECT id, workspace_key, entry_count, body FROM sessions"
_ENTRIES_BY_ID = "FROM session_entries WHERE session_id = ? AND entry_id IN ({in})"
_SELECT_UNSHARED_BLOBS = """
    SELECT hash FROM blob_users AS ours JOIN blob_puts USING (hash)
    WHERE session_id = ? AND awaited = 0 AND NOT EXISTS (
        SELECT 1 FROM blob_users WHERE hash = ours.hash AND session_id <> ours.session_id
    )"""


class SqlRows(BaseRows):
    """Rows in a database that was opened with `MIGRATIONS`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def close(self) -> None:
        self.database.close()

    def transaction(self) -> AbstractContextManager[None]:
        return self.database.begin_write()

    def read_transaction(self) -> AbstractContextManager[None]:
        """Open a read-only snapshot, which does not block other handles' writes."""
        return self.database.begin_read()

    # Workspaces

    def upsert_workspace(self, workspace: WorkspaceRow) -> None:
        body = rules.encode_workspace(workspace)
        with self.database.begin_write():
            self.get_workspace(workspace["id"])  # Raises `Corrupt` for a corrupt row.
            self.database.execute(
                """INSERT INTO workspaces VALUES (?, ?)
                ON CONFLICT (id) DO UPDATE SET body = excluded.body""",
                (to_key(workspace["id"]), body),
            )

    def get_workspace(self, workspace_id: str) -> WorkspaceRow | None:
        key = id_to_key(workspace_id, "workspace id")
        body = self.database.fetch_value("SELECT body FROM workspaces WHERE id = ?", (key,))
        return None if body is None else rules.decode_workspace(workspace_id, body)

    def list_workspaces(self) -> list[WorkspaceRow]:
        rows = self.database.fetch_all("SELECT id, body FROM workspaces ORDER BY id")
        return read_intact(lambda row: rules.decode_workspace(*row), rows)

    # Sessions

    def create_session(self, row: SessionRow) -> None:
        body = rules.encode_session(row)
        key, workspace = to_key(row["id"]), _to_workspace_key(row.get("workspaceKey"))
        with self.database.begin_write(lock_key=key):
            if self.get_session(row["id"]) is None:
                self.database.execute(
                    """INSERT INTO sessions (id, workspace_key, last_active_at, archived, body)
                    VALUES (?, ?, ?, ?, ?)""",
                    (key, workspace, *_get_index_columns(row), body),
                )

    def get_session(self, session_id: str) -> SessionRow | None:
        query = f"{_SELECT_SESSIONS} WHERE id = ?"
        row = self.database.fetch_one(query, (_to_session_key(session_id),))
        return None if row is None else _decode_session(row)

    def list_sessions(self, workspace_key: str | None = None) -> list[SessionRow]:
        query = f"{_SELECT_SESSIONS} WHERE workspace_key = ? ORDER BY id"
        rows = self.database.fetch_all(query, (_to_workspace_key(workspace_key),))
        return read_intact(_decode_session, rows)

    def list_recent_session_ids(self, workspace_key: str | None, limit: int) -> list[str]:
        rows = self.database.fetch_all(
            """SELECT id FROM sessions WHERE workspace_key = ? AND archived = 0 AND entry_count > 0
            ORDER BY last_active_at DESC, id LIMIT ?""",
            (_to_workspace_key(workspace_key), min(check_integer(limit, "the limit"), MAX_INTEGER)),
        )
        return [from_key(key) for (key,) in rows]

    def list_all_session_ids(self) -> list[str]:
        rows = self.database.fetch_all("SELECT id FROM sessions ORDER BY id")
        return [from_key(key) for (key,) in rows]

    def delete_session(self, session_id: str) -> bool:
        key = (_to_session_key(session_id),)
        with self.database.begin_write():
            unused = self.database.fetch_all(_SELECT_UNSHARED_BLOBS, key)
            self.database.execute_many("DELETE FROM blobs WHERE hash = ?", unused)
            self.database.execute_many("DELETE FROM blob_puts WHERE hash = ?", unused)
            self.database.execute("DELETE FROM blob_users WHERE session_id = ?", key)
            self.database.execute("DELETE FROM session_entries WHERE session_id = ?", key)
            return self.database.execute("DELETE FROM sessions WHERE id = ?", key) > 0

    # Entries

    def append_entries(self, session_id: str, entries: Sequence[EntryInput]) -> list[int]:
        key = _to_session_key(session_id)
        encoded = rules.encode_entries(entries)
        uses_blobs = any(entry.hashes for entry in encoded)
        with self.database.begin_write(lock_key=None if uses_blobs else key):
            if (count := self._read_count(key, "entry_count")) is None:
                raise rules.make_not_found(session_id)
            stored = self._read_seqs(key, (entry.id for entry in encoded))
            seqs, added = rules.assign_seqs(encoded, stored, count)
            if added:
                self._insert_entries(key, added)
        return seqs

    def load_entries_by_ids(self, session_id: str, entry_ids: Sequence[str]) -> list[EntryRow]:
        with self.database.begin_read():
            key = _to_session_key(session_id)
            ids = map(to_key, rules.filter_valid_ids(entry_ids, "the entry ids"))
            rows = self.database.fetch_in(f"SELECT seq, body {_ENTRIES_BY_ID}", (key,), ids)
        return [rules.decode_entry(session_id, seq, body) for seq, body in sorted(rows)]

    def get_entry_count(self, session_id: str) -> int:
        return self._read_count(_to_session_key(session_id), "entry_count") or 0

    def count_entries_by_type(self, session_id: str, entry_type: str) -> int:
        columns = _COUNT_COLUMNS.get(entry_type, "0")
        return self._read_count(_to_session_key(session_id), columns) or 0

    # Blobs

    def put_blobs(self, blobs: Sequence[Blob]) -> None:
        contents = {to_key(hash): content for hash, content in rules.encode_blobs(blobs).items()}
        with self.database.begin_write():
            insert = "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING"
            self.database.execute_many(insert, contents.items())
            self.database.execute_many(
                """INSERT INTO blob_puts VALUES (?, 1)
                ON CONFLICT (hash) DO UPDATE SET awaited = blob_puts.awaited + 1""",
                ((key,) for key in contents),
            )

    def get_blobs(self, hashes: Sequence[str]) -> dict[str, str]:
        keys = map(to_key, rules.filter_valid_ids(hashes, "the hashes"))
        with self.database.begin_read():
            query = "SELECT hash, content FROM blobs WHERE hash IN ({in})"
            rows = self.database.fetch_in(query, (), keys)
        return {from_key(key): rules.decode_blob(key, content) for key, content in rows}

    def _lock_session(self, session_id: str) -> AbstractContextManager[None]:
        return self.database.begin_write(lock_key=_to_session_key(session_id))

    def _has_entry(self, session_id: str, entry_id: str) -> bool:
        return bool(self._read_seqs(to_key(session_id), [entry_id]))

    def _replace_session(self, session_id: str, row: SessionRow) -> None:
        self.database.execute(
            "UPDATE sessions SET body = ?, last_active_at = ?, archived = ? WHERE id = ?",
            (rules.encode_session(row), *_get_index_columns(row), to_key(session_id)),
        )

    def _read_count(self, key: str, columns: str) -> int | None:
        query = f"SELECT {columns} FROM sessions WHERE id = ?"
        count: int | None = self.database.fetch_value(query, (key,))
        return count

    def _read_seqs(self, key: str, entry_ids: Iterable[str]) -> dict[str, int]:
        query = f"SELECT entry_id, seq {_ENTRIES_BY_ID}"
        rows = self.database.fetch_in(query, (key,), map(to_key, entry_ids))
        return {from_key(entry_key): seq for entry_key, seq in rows}

    def _insert_entries(self, key: str, added: dict[int, rules.EncodedEntry]) -> None:
        rows = ((key, seq, to_key(entry.id), entry.body) for seq, entry in added.items())
        self.database.execute_many("INSERT INTO session_entries VALUES (?, ?, ?, ?)", rows)
        types = Counter(entry.type for entry in added.values())
        self.database.execute(
            """UPDATE sessions SET entry_count = entry_count + ?, message_count = message_count + ?,
            compaction_count = compaction_count + ? WHERE id = ?""",
            (len(added), types["message"], types["compaction"], key),
        )
        if hashes := [to_key(hash) for entry in added.values() for hash in entry.hashes]:
            insert = "INSERT INTO blob_users VALUES (?, ?) ON CONFLICT DO NOTHING"
            self.database.execute_many(insert, ((key, hash) for hash in hashes))
            update = "UPDATE blob_puts SET awaited = awaited - 1 WHERE hash = ? AND awaited > 0"
            self.database.execute_many(update, ((hash,) for hash in hashes))

    def _load_seqs(self, session_id: str, select: Callable[[int], range]) -> list[EntryRow]:
        with self.database.begin_read():
            seqs = select(self.get_entry_count(session_id))
            rows = self.database.fetch_all(
                """SELECT seq, body FROM session_entries
                WHERE session_id = ? AND seq >= ? AND seq < ? ORDER BY seq""",
                (to_key(session_id), seqs.start, seqs.stop),
            )
        if len(rows) != len(seqs):
            raise Corrupt(f"session {session_id!r} has lost {len(seqs) - len(rows)} of its entries")
        return [rules.decode_entry(session_id, *row) for row in rows]


def _to_session_key(session_id: str) -> str:
    return id_to_key(session_id, "session id")


def _to_workspace_key(workspace_key: str | None) -> str:
    return to_key(rules.resolve_workspace(workspace_key))


def _get_index_columns(row: SessionRow) -> tuple[int, int]:
    return int(row["lastActiveAt"]), int(row.get("archived", False))


def _decode_session(columns: Sequence[Json]) -> SessionRow:
    key, workspace_key, count, body = columns
    return rules.decode_session(from_key(key), from_key(workspace_key), count, body)

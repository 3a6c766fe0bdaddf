"""Transcripts in one SQL table."""

from collections.abc import Sequence
from itertools import count, repeat

from sessiontck.adapters.sql.database import MAX_INTEGER, Database
from sessiontck.reference import codec
from sessiontck.reference.closing import Closing
from sessiontck.reference.transcripts import check_last, decode_messages, encode_messages
from sessiontck.spec.contracts.transcript import Message

MIGRATIONS = [
    [
        """CREATE TABLE messages (
            session_id {text} NOT NULL,
            seq {integer} NOT NULL,
            message {blob} NOT NULL,
            PRIMARY KEY (session_id, seq)
        )"""
    ],
]

# A loose index scan, where DISTINCT would visit every message.
_SESSION_IDS = """
    WITH RECURSIVE sessions (id) AS (
        SELECT min(session_id) FROM messages
        UNION ALL
        SELECT (SELECT min(session_id) FROM messages WHERE session_id > sessions.id)
        FROM sessions WHERE id IS NOT NULL
    )
    SELECT id FROM sessions WHERE id IS NOT NULL"""


class SqlTranscripts(Closing):
    """Transcripts in a database that was opened with `MIGRATIONS`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def append(self, session_id: str, messages: Sequence[Message]) -> None:
        key = codec.id_to_key(session_id, "session id")
        if not (records := encode_messages(messages)):
            return
        with self.database.begin_write(lock_key=key):
            query = "SELECT coalesce(max(seq) + 1, 0) FROM messages WHERE session_id = ?"
            first = self.database.fetch_value(query, (key,))
            rows = zip(repeat(key), count(first), records)
            self.database.execute_many("INSERT INTO messages VALUES (?, ?, ?)", rows)

    def read(self, session_id: str, last: int | None = None) -> list[Message]:
        key = codec.id_to_key(session_id, "session id")
        check_last(last)
        # A range of seq, since under LIMIT a planner may still sort the whole session.
        rows = self.database.fetch_all(
            """SELECT message FROM messages WHERE session_id = ?
            AND seq > (SELECT max(seq) FROM messages WHERE session_id = ?) - ? ORDER BY seq""",
            (key, key, MAX_INTEGER if last is None else min(last, MAX_INTEGER)),
        )
        return decode_messages([record for (record,) in rows])

    def delete(self, session_id: str) -> None:
        key = codec.id_to_key(session_id, "session id")
        with self.database.begin_write(lock_key=key):
            self.database.execute("DELETE FROM messages WHERE session_id = ?", (key,))

    def list_ids(self) -> list[str]:
        return [codec.from_key(key) for (key,) in self.database.fetch_all(_SESSION_IDS)]

    def close(self) -> None:
        self.database.close()

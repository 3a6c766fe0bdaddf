"""The lifecycle contract on any SQL database. Archives are files under the location."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sessiontck.adapters.disk.archives import FileArchives
from sessiontck.adapters.sql.database import Database
from sessiontck.reference import codec
from sessiontck.reference.codec import from_key, to_key
from sessiontck.reference.lifecycle.base import Lifecycle, get_route
from sessiontck.reference.lifecycle.storage import AddEvent, StoredEvent, StoredRecord
from sessiontck.reference.sources import Clock
from sessiontck.spec.contracts.lifecycle import Route

MIGRATIONS = [
    [
        "CREATE TABLE session_entries (session_key {text} PRIMARY KEY, entry_json {blob} NOT NULL)",
        """CREATE TABLE session_routes (
            session_key {text} PRIMARY KEY, session_id {text} NOT NULL, route_json {blob} NOT NULL
        )""",
        # An index, so that a removal reads no other record and counts corrupt records' references.
        """CREATE TABLE session_families (
            session_id {text} NOT NULL, session_key {text} NOT NULL,
            PRIMARY KEY (session_id, session_key)
        )""",
        "CREATE INDEX session_families_by_key ON session_families (session_key)",
        "CREATE TABLE sessions (session_id {text} PRIMARY KEY, event_count {integer} NOT NULL)",
        """CREATE TABLE transcript_events (
            session_id {text} NOT NULL, seq {integer} NOT NULL, event_json {blob} NOT NULL,
            PRIMARY KEY (session_id, seq)
        )""",
        """CREATE TABLE transcript_event_identities (
            session_id {text} NOT NULL, event_id {text} NOT NULL,
            PRIMARY KEY (session_id, event_id)
        )""",
        """CREATE TABLE legacy_imports (
            kind {text} NOT NULL, name {text} NOT NULL, fingerprint {integer} NOT NULL,
            PRIMARY KEY (kind, name)
        )""",
    ]
]


class SqlLifecycle(Lifecycle):
    archives: FileArchives

    def __init__(self, database: Database, location: Path | str, clock: Clock | None = None):
        super().__init__(FileArchives(location), clock)
        self.database = database

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator["SqlTables"]:
        begin = self.database.begin_write if writes else self.database.begin_read
        with begin(), ExitStack() as streams:
            yield SqlTables(self.database, streams)

    def resolve_route(self, key: str) -> Route | None:
        query = "SELECT route_json FROM session_routes WHERE session_key = ?"
        data = self.database.fetch_value(query, [codec.id_to_key(key, "session key")])
        return None if data is None else codec.decode(data)

    def close(self) -> None:
        self.database.close()


class SqlTables:
    def __init__(self, database: Database, streams: ExitStack) -> None:
        self._db = database
        self._streams = streams

    def get_record(self, key: str) -> bytes | None:
        query = "SELECT entry_json FROM session_entries WHERE session_key = ?"
        data: bytes | None = self._db.fetch_value(query, [to_key(key)])
        return data

    def list_records(self) -> Iterable[tuple[str, bytes]]:
        rows = self._db.fetch_all("SELECT session_key, entry_json FROM session_entries")
        return ((from_key(key), data) for key, data in rows)

    def is_referenced(self, session_id: str, ignoring: Collection[str]) -> bool:
        query = "SELECT session_key FROM session_families WHERE session_id = ? LIMIT ?"
        holders = self._db.fetch_all(query, [to_key(session_id), len(ignoring) + 1])
        return any(from_key(key) not in ignoring for (key,) in holders)

    def put_record(self, key: str, record: StoredRecord) -> None:
        # Updated in place: a handle that has deleted rows vacuums SQLite's file when it closes.
        key, route = to_key(key), get_route(codec.decode(record.data))
        self._db.execute(
            "INSERT INTO session_entries VALUES (?, ?) "
            "ON CONFLICT (session_key) DO UPDATE SET entry_json = excluded.entry_json",
            [key, record.data],
        )
        self._db.execute(
            "INSERT INTO session_routes VALUES (?, ?, ?) ON CONFLICT (session_key) DO UPDATE "
            "SET session_id = excluded.session_id, route_json = excluded.route_json",
            [key, to_key(route["sessionId"]), codec.encode(route)],
        )
        query = "SELECT session_id FROM session_families WHERE session_key = ?"
        rows = self._db.fetch_all(query, [key])
        before, after = {id for (id,) in rows}, set(map(to_key, record.family))
        delete = "DELETE FROM session_families WHERE session_id = ? AND session_key = ?"
        for id in before - after:
            self._db.execute(delete, [id, key])
        added = [(id, key) for id in after - before]
        self._db.execute_many("INSERT INTO session_families VALUES (?, ?)", added)

    def remove_record(self, key: str) -> None:
        for table in ("session_entries", "session_routes", "session_families"):
            self._db.execute(f"DELETE FROM {table} WHERE session_key = ?", [to_key(key)])

    def list_transcripts(self) -> list[str]:
        return [from_key(id) for (id,) in self._db.fetch_all("SELECT session_id FROM sessions")]

    def has_events(self, session_id: str) -> bool:
        return self._count_events(to_key(session_id)) > 0

    def iter_events(self, session_id: str) -> Iterator[bytes]:
        # An abandoned generator would hold the connection's lock after the transaction.
        return self._streams.enter_context(closing(self._stream_events(session_id)))

    @contextmanager
    def open_appender(self, session_id: str) -> Iterator[AddEvent]:
        id = to_key(session_id)
        count = before = self._count_events(id)

        def add_event(event: StoredEvent) -> bool:
            nonlocal count
            claim = "INSERT INTO transcript_event_identities VALUES (?, ?) ON CONFLICT DO NOTHING"
            if event.identity is not None and not self._db.execute(claim, [id, event.identity]):
                return False
            row = [id, count, event.data]
            count += self._db.execute("INSERT INTO transcript_events VALUES (?, ?, ?)", row)
            return True

        yield add_event
        if count > before:
            self._db.execute(
                "INSERT INTO sessions VALUES (?, ?) "
                "ON CONFLICT (session_id) DO UPDATE SET event_count = excluded.event_count",
                [id, count],
            )

    def remove_transcript(self, session_id: str) -> None:
        for table in ("transcript_events", "transcript_event_identities", "sessions"):
            self._db.execute(f"DELETE FROM {table} WHERE session_id = ?", [to_key(session_id)])

    def get_fingerprint(self, kind: str, name: str) -> int | None:
        """Return the fingerprint that `set_fingerprint` stored, or None."""
        query = "SELECT fingerprint FROM legacy_imports WHERE kind = ? AND name = ?"
        fingerprint: int | None = self._db.fetch_value(query, [kind, to_key(name)])
        return fingerprint

    def set_fingerprint(self, kind: str, name: str, fingerprint: int) -> None:
        self._db.execute(
            "INSERT INTO legacy_imports VALUES (?, ?, ?) "
            "ON CONFLICT (kind, name) DO UPDATE SET fingerprint = excluded.fingerprint",
            [kind, to_key(name), fingerprint],
        )

    def _stream_events(self, session_id: str) -> Generator[bytes, None, None]:
        query = "SELECT event_json FROM transcript_events WHERE session_id = ? ORDER BY seq"
        with self._db.stream_rows(query, [to_key(session_id)]) as rows:
            for (data,) in rows:
                # SQLite is dynamically typed, so a manual edit may have stored another type.
                yield data if isinstance(data, bytes) else str(data).encode()

    def _count_events(self, id: str) -> int:
        query = "SELECT event_count FROM sessions WHERE session_id = ?"
        return self._db.fetch_value(query, [id]) or 0

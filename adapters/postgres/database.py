"""A `Database` in one PostgreSQL schema."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import count
from typing import Any

import psycopg

from sessiontck.adapters.postgres.connection import connect, get_default_dsn
from sessiontck.adapters.postgres.schemas import Schema, compute_lock_key
from sessiontck.adapters.sql.database import Database, Migration, Parameters, Row
from sessiontck.spec.errors import Corrupt, InvalidInput, StoreError, Unavailable

_MAX_NAME_BYTES = 63  # PostgreSQL truncates a longer name, which could merge two stores.
_COLUMN_TYPES = {"text": 'text COLLATE "C"', "blob": "bytea", "integer": "bigint"}


class PostgresDatabase(Database):
    """The tables of the store `name`, in `schema`.

    Writers are serialized by advisory locks, so stores in other schemas never wait for this one.
    """

    _column_types = _COLUMN_TYPES
    _driver_errors = (psycopg.Error,)

    def __init__(
        self, schema: Schema, name: str, migrations: Sequence[Migration], dsn: str | None = None
    ) -> None:
        self.schema = schema.name
        if not (self.schema.isprintable() and 0 < len(self.schema.encode()) <= _MAX_NAME_BYTES):
            raise InvalidInput(
                f"schema {self.schema!r} must be 1 to {_MAX_NAME_BYTES} bytes of printable text"
            )
        super().__init__(f"{name} in the PostgreSQL schema {self.schema!r}")
        self._store = name
        self._dsn = dsn or get_default_dsn()
        self._cursor_numbers = count()
        self._open_connection()
        try:
            self._initialize_schema(schema, migrations)
        except BaseException as error:
            self._close_connection()
            if isinstance(error, psycopg.Error):
                raise self._translate_error(error) from error
            raise

    def fetch_all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        # Binary format, or every blob would be transferred as hex.
        return self._run_statement(
            sql, lambda cursor, sql: list(cursor.execute(sql, parameters, binary=True).fetchall())
        )

    def _initialize_schema(self, schema: Schema, migrations: Sequence[Migration]) -> None:
        with ExitStack() as transaction:
            if not schema.is_initialized(self._connection):
                # One transaction with the migrations, so that a refused open leaves nothing.
                transaction.enter_context(self.begin_write())
                schema.create_metadata(self._connection)
            schema.check_location(self._connection)
            self._apply_migrations(migrations)

    def _open_connection(self) -> None:
        self._current_connection = connect(self._dsn, self.schema)
        self._pid = os.getpid()

    @property
    def _connection(self) -> psycopg.Connection[Any]:
        if self._pid != os.getpid():  # A forked child must not write to its parent's socket.
            self._open_connection()
        return self._current_connection

    def _open_cursor(self) -> Any:
        if self._connection.closed:
            self._open_connection()  # The call that lost the connection has raised.
        return self._connection.cursor()

    def _convert_placeholders(self, sql: str) -> str:
        return sql.replace("%", "%%").replace("?", "%s")

    def _get_begin_sql(self, *, writes: bool, lock_key: str | None) -> str:
        if not writes:
            return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        # At READ COMMITTED, what follows the lock sees all that its last holder wrote.
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT"
        store_key = compute_lock_key(self.schema, self._store)
        if lock_key is None:
            return f"{begin} pg_advisory_xact_lock({store_key})"
        key = compute_lock_key(self.schema, self._store, lock_key)
        return f"{begin} pg_advisory_xact_lock_shared({store_key}), pg_advisory_xact_lock({key})"

    def _in_transaction(self) -> bool:
        return self._connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.INTRANS

    def _open_streaming_cursor(self) -> AbstractContextManager[Any]:
        return self._connection.cursor(f"stream_{next(self._cursor_numbers)}")

    def _read_version(self) -> int:
        query = "SELECT version FROM tck_formats WHERE store = ?"
        return int(self.fetch_value(query, (self._store,)) or 0)

    def _write_version(self, version: int) -> None:
        self.execute(
            """INSERT INTO tck_formats VALUES (?, ?)
            ON CONFLICT (store) DO UPDATE SET version = excluded.version""",
            (self._store, version),
        )

    def _translate_error(self, error: Exception) -> StoreError:
        if isinstance(error, (psycopg.errors.DataCorrupted, psycopg.errors.IndexCorrupted)):
            return Corrupt(f"{self.name}: {error}")
        if isinstance(error, (psycopg.DataError, psycopg.errors.ProgramLimitExceeded)):
            return InvalidInput(f"{self.name}: {error}")
        return Unavailable(f"{self.name}: {error}")

    def _close_connection(self) -> None:
        if self._pid == os.getpid():
            self._connection.close()

"""The database interface of the SQL stores, which SQLite and PostgreSQL implement.

Write SQL that SQLite and PostgreSQL both accept (`ON CONFLICT` and `RETURNING` included), and:

- `?` for each parameter, and nowhere else;
- `{text}`, `{blob}` and `{integer}` for column types in migrations. Text compares by code point,
  and integers have 64 bits;
- `codec.to_key` for any caller's string in a text column, and `codec.encode` for a blob;
- 0 and 1 for flags, since PostgreSQL does not take a `bool` for an integer.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar, TypeVar

from sessiontck.adapters.formats import check_format_version
from sessiontck.reference.closing import Closing
from sessiontck.spec.errors import InvalidInput, StoreError, Unavailable

Row = tuple[Any, ...]
Parameters = Sequence[object]
Migration = Sequence[str]
"""The statements that lead from one format version to the next. The first makes version 1."""

MAX_INTEGER = 2**63 - 1
BUSY_SECONDS = 60  # After this wait for a lock, a writer raises `Unavailable`.
_IN_LIST_LENGTH = 500

_T = TypeVar("_T")


class Database(Closing, ABC):
    """One connection, which a lock serializes between threads.

    A statement outside a transaction is atomic, but only `begin_write()` excludes other writers.
    The driver's errors are raised as `Corrupt`, `InvalidInput` or `Unavailable`.
    """

    _column_types: ClassVar[Mapping[str, str]]
    _driver_errors: ClassVar[tuple[type[Exception], ...]]

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.RLock()
        self._transactions: list[bool] = []  # Whether each open one writes, outermost first.
        self._lock_key: str | None = None  # The outermost transaction's `lock_key`.
        self._closed = False
        self.has_deleted = False

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Run one statement, and return the number of changed rows."""
        return self._run_statement(sql, lambda c, sql: int(c.execute(sql, parameters).rowcount))

    def execute_many(self, sql: str, parameters: Iterable[Parameters]) -> None:
        """Run one statement for each set of parameters. Call it within `begin_write()`."""
        self._run_statement(sql, lambda c, sql: c.executemany(sql, parameters))

    def fetch_all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        return self._run_statement(sql, lambda c, sql: list(c.execute(sql, parameters).fetchall()))

    def fetch_one(self, sql: str, parameters: Parameters = ()) -> Row | None:
        """Return the first row, or None."""
        return next(iter(self.fetch_all(sql, parameters)), None)

    def fetch_value(self, sql: str, parameters: Parameters = ()) -> Any:
        """Return the first column of the first row, or None."""
        row = self.fetch_one(sql, parameters)
        return None if row is None else row[0]

    def fetch_in(self, sql: str, parameters: Parameters, values: Iterable[object]) -> list[Row]:
        """Run `sql`, whose last parameters are `IN ({in})`, over any number of values.

        Repeated values count once. The statement runs in chunks, so sort the rows afterwards, and
        call it within a transaction.
        """
        distinct = list(dict.fromkeys(values))
        rows = []
        for start in range(0, len(distinct), _IN_LIST_LENGTH):
            chunk = distinct[start : start + _IN_LIST_LENGTH]
            placeholders = ",".join("?" * len(chunk))
            rows += self.fetch_all(sql.replace("{in}", placeholders), (*parameters, *chunk))
        return rows

    @contextmanager
    def stream_rows(self, sql: str, parameters: Parameters = ()) -> Iterator[Iterator[Row]]:
        """Yield an iterator over the result, with only a few rows in memory at a time."""
        with self.begin_read():
            try:
                with self._open_streaming_cursor() as cursor:
                    yield iter(cursor.execute(self._convert_placeholders(sql), parameters))
            except self._driver_errors as error:
                raise self._translate_error(error) from error

    def begin_read(self) -> AbstractContextManager[None]:
        """Open a transaction that reads one snapshot. It may be nested in any other."""
        return self._run_transaction(writes=False)

    def begin_write(self, *, lock_key: str | None = None) -> AbstractContextManager[None]:
        """Open a transaction that excludes other writers, and rolls back if its block raises.

        A nested one rolls back to a savepoint, and the outer one may continue. With `lock_key`, it
        may run concurrently with writers of other keys.
        """
        return self._run_transaction(writes=True, lock_key=lock_key)

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self._close_connection()

    def _apply_migrations(self, migrations: Sequence[Migration]) -> None:
        """Apply the pending `migrations` in one transaction."""
        if self._check_version(migrations) == len(migrations):
            return
        with self.begin_write():
            # Read the version again, since another process may have migrated first.
            for migration in migrations[self._check_version(migrations) :]:
                for statement in migration:
                    self.execute(statement.format_map(self._column_types))
            self._write_version(len(migrations))

    def _check_version(self, migrations: Sequence[Migration]) -> int:
        version = self._read_version()
        check_format_version(self.name, version, len(migrations))
        return version

    @contextmanager
    def _run_transaction(self, *, writes: bool, lock_key: str | None = None) -> Iterator[None]:
        with self._lock:
            if not self._transactions:
                begin = self._get_begin_sql(writes=writes, lock_key=lock_key)
                commit, rollback = "COMMIT", ["ROLLBACK"]
                self._lock_key = lock_key
            elif not writes:
                yield
                return
            elif self._transactions[0] and self._lock_key in (None, lock_key):
                begin, commit = "SAVEPOINT part", "RELEASE part"
                rollback = ["ROLLBACK TO part", commit]
            else:
                raise InvalidInput("the open transaction lacks the lock that this write needs")
            depth = len(self._transactions)
            if depth:
                self.execute(begin)
            try:
                if not depth:
                    self.execute(begin)  # Within `try`, so that an interrupt cannot leave it open.
                self._transactions.append(writes)
                yield
                self.execute(commit)
            except BaseException:
                self._roll_back(rollback)
                raise
            finally:
                del self._transactions[depth:]

    def _roll_back(self, statements: list[str]) -> None:
        # After a full disk or a lost connection, the database has already rolled back.
        with suppress(*self._driver_errors):
            for statement in statements:
                self._connection.execute(statement)

    def _run_statement(self, sql: str, operation: Callable[[Any, str], _T]) -> _T:
        with self._lock:
            if self._closed:
                raise Unavailable(f"{self.name}: the store is closed")
            try:
                if self._transactions and not self._in_transaction():
                    # Continuing would commit only the later statements of the transaction.
                    raise Unavailable(f"{self.name}: an earlier error ended the transaction")
                cursor = self._open_cursor()
                try:
                    result = operation(cursor, self._convert_placeholders(sql))
                except BaseException:
                    cursor.close()  # Or the traceback's reference would keep SQLite connected.
                    raise
            except self._driver_errors as error:
                raise self._translate_error(error) from error
            if cursor.rowcount > 0 and sql.lstrip().startswith("DELETE"):
                self.has_deleted = True
            return result

    def _open_cursor(self) -> Any:
        return self._connection.cursor()

    def _convert_placeholders(self, sql: str) -> str:
        return sql

    @property
    @abstractmethod
    def _connection(self) -> Any:
        """A DB-API connection in autocommit mode, whose `execute` returns a cursor."""

    @abstractmethod
    def _get_begin_sql(self, *, writes: bool, lock_key: str | None) -> str: ...

    @abstractmethod
    def _in_transaction(self) -> bool: ...

    @abstractmethod
    def _open_streaming_cursor(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def _read_version(self) -> int: ...

    @abstractmethod
    def _write_version(self, version: int) -> None: ...

    @abstractmethod
    def _translate_error(self, error: Exception) -> StoreError: ...

    @abstractmethod
    def _close_connection(self) -> None: ...

"""A `Database` in one SQLite file: WAL, `synchronous=FULL`, and deleted text overwritten."""

import sqlite3
import weakref
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any

from sessiontck.adapters.disk.durable import make_directory, open_atomic, os_errors
from sessiontck.adapters.disk.locks import hold_lock
from sessiontck.adapters.sql.database import BUSY_SECONDS, Database, Migration
from sessiontck.adapters.sqlite.connection import MEMORY as MEMORY
from sessiontck.adapters.sqlite.connection import ForkSafeConnection
from sessiontck.spec.errors import Corrupt, InvalidInput, StoreError, Unavailable

_ERROR_CLASSES: dict[int, type[StoreError]] = {
    sqlite3.SQLITE_CORRUPT: Corrupt,
    sqlite3.SQLITE_NOTADB: Corrupt,
    sqlite3.SQLITE_TOOBIG: InvalidInput,
}
_COLUMN_TYPES = {"text": "TEXT", "blob": "BLOB", "integer": "INTEGER"}


class SqliteDatabase(Database):
    """The file `location/name`, or an in-memory database if `location` is `":memory:"`."""

    _column_types = _COLUMN_TYPES
    _driver_errors = (sqlite3.Error, OverflowError)

    vacuum_on_close = True
    """Whether a handle that has deleted rows rewrites the file when it closes.

    `secure_delete` misses the copies that SQLite leaves behind as it moves rows between pages.
    """

    def __init__(self, location: Path | str, name: str, migrations: Sequence[Migration]) -> None:
        self.path = None if str(location) == MEMORY else Path(location, name).absolute()
        super().__init__(str(self.path or MEMORY))
        self._connector = ForkSafeConnection(self.path, self._lock)
        weakref.finalize(self, self._connector.close).atexit = False
        try:
            with self._lock:
                self._initialize_schema(migrations)
        except BaseException:
            self._connector.close()
            raise

    def _initialize_schema(self, migrations: Sequence[Migration]) -> None:
        if self.path is not None:
            with os_errors:
                if not self.path.exists():
                    self._create_file(self.path, migrations)
            # Files are created with a version, so this one was emptied or is another program's.
            if self._check_version(migrations) < 1:
                raise Corrupt(f"{self.name} is empty, or is not a sessiontck database")
        self.fetch_all("PRAGMA journal_mode = WAL")  # A copy made by VACUUM INTO has lost it.
        self._apply_migrations(migrations)

    def truncate_wal(self) -> bool:
        """Empty the WAL, which keeps old versions of pages, and return whether that succeeded."""
        with self._lock:
            return not self._closed and self._truncate_wal()

    def _truncate_wal(self) -> bool:
        with suppress(sqlite3.Error, Unavailable):
            self._connection.execute("PRAGMA busy_timeout = 100")
            try:
                is_busy, *_ = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                self._connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
            return not is_busy
        return False

    def _create_file(self, path: Path, migrations: Sequence[Migration]) -> None:
        """Build the database in a temporary file and rename it to `path`.

        No process then sees it incomplete or races to switch it to WAL, which the busy timeout does
        not cover, and it needs no journal.
        """
        make_directory(path.parent)
        lock = path.with_name(f"{path.name}.lock")
        with hold_lock(lock):
            if not path.exists():
                # SQLite would replay onto the new file the WAL of one that was removed.
                for suffix in ("-wal", "-shm"):
                    path.with_name(path.name + suffix).unlink(missing_ok=True)
                with open_atomic(path) as temp, self._connector.redirect_to(Path(temp.name)):
                    self.execute("PRAGMA synchronous = OFF")
                    self.fetch_all("PRAGMA journal_mode = MEMORY")
                    self._apply_migrations(migrations)
                    self.fetch_all("PRAGMA journal_mode = WAL")
        with suppress(OSError):
            lock.unlink()  # Any later holder finds that the file exists.

    @property
    def _connection(self) -> sqlite3.Connection:
        return self._connector.connect()

    def _get_begin_sql(self, *, writes: bool, lock_key: str | None) -> str:
        return "BEGIN IMMEDIATE" if writes else "BEGIN"

    def _in_transaction(self) -> bool:
        return self._connection.in_transaction

    def _open_streaming_cursor(self) -> AbstractContextManager[Any]:
        return closing(self._connection.cursor())

    def _read_version(self) -> int:
        return int(self.fetch_value("PRAGMA user_version"))

    def _write_version(self, version: int) -> None:
        self.execute(f"PRAGMA user_version = {version}")

    def _translate_error(self, error: Exception) -> StoreError:
        if isinstance(error, OverflowError):
            return InvalidInput("an integer does not fit in 64 bits")
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return _ERROR_CLASSES.get(primary_code, Unavailable)(f"{self.name}: {error}")

    def _close_connection(self) -> None:
        with closing(self._connector):
            if not self.has_deleted or self.path is None:
                return
            # Every write is already durable, so a full disk or a busy database is not an error.
            with suppress(sqlite3.Error, Unavailable):
                if self.vacuum_on_close:
                    self._connection.execute("VACUUM")
            # The last connection removes the WAL, but two closing concurrently may both skip it.
            self._truncate_wal()

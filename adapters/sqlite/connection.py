"""A SQLite connection that is closed before each `fork`, and opens again on its next use.

SQLite tracks its POSIX locks for each file in process-wide memory. A child inherits that memory but
not the locks, so even its new connections take none, and another process may then delete the WAL
that they write to. SQLite also forbids closing an inherited connection, which may roll back or
checkpoint in files that the parent uses. So the parent closes every connection first.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.sql.database import BUSY_SECONDS

MEMORY = ":memory:"

_FORK_TIMEOUT_SECONDS = 10.0  # How long a fork waits for the calls of other threads.
_BACKOFF_SECONDS = 0.5
_POLL_SECONDS = 0.01
# Only macOS acts on `fullfsync`.
_PRAGMAS = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"

_registry_lock = threading.RLock()
_registry: set["ForkSafeConnection"] = set()
_fork_locks: list[ExitStack] = []  # What the fork in progress holds, `_registry_lock` included.
_inherited_file_ids: set[tuple[int, int]] = set()


class ForkSafeConnection:
    """The connection to `path`, or with None to a database in memory. Hold `lock` to use it."""

    def __init__(self, path: Path | None, lock: "threading.RLock") -> None:
        self.path = path
        self._lock = lock
        self._connection: sqlite3.Connection | None = None
        self._file_id: tuple[int, int] | None = None
        self._is_inherited = False
        with _registry_lock:
            _registry.add(self)

    def connect(self) -> sqlite3.Connection:
        """Return the open connection, or open one."""
        if self._connection is not None:
            return self._connection
        if self not in _registry and not self._is_inherited:
            raise sqlite3.ProgrammingError("the store is closed")
        if self.path is not None:
            with os_errors:
                status = self.path.stat()  # Raises for a removed file, which SQLite would create.
            self._file_id = status.st_dev, status.st_ino
        if self._is_inherited or self._file_id in _inherited_file_ids:
            raise sqlite3.OperationalError(
                "this process was forked during a transaction on the database, so SQLite cannot "
                "lock it. Fork outside the transaction, or use the start method 'spawn'"
            )
        connection = sqlite3.connect(
            self.path or MEMORY, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.executescript(_PRAGMAS)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    @contextmanager
    def redirect_to(self, path: Path) -> Iterator[None]:
        """Connect to `path` instead, until the block ends."""
        original_path, self.path = self.path, path
        try:
            yield
        finally:
            self.disconnect()
            self.path = original_path

    def disconnect(self) -> None:
        """Close the connection until the next `connect`."""
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def close(self) -> None:
        self.disconnect()
        _registry.discard(self)

    def _disconnect_if_idle(self) -> None:
        if self.path and self._connection and not self._connection.in_transaction:
            self.disconnect()

    def _abandon_if_inherited(self) -> None:
        """In a child, give up a connection that the parent could not close."""
        if self._lock.acquire(blocking=False):
            self._lock.release()
            if self._connection is None or self.path is None:
                return
        else:
            # Its owner is a thread of the parent. `logging` resets its locks with this call too.
            self._lock._at_fork_reinit()  # type: ignore[attr-defined]
        import ctypes

        # A leaked reference, or the interpreter would close the connection when it exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._connection))
        self._connection, self._is_inherited = None, True
        if self._file_id is not None:
            _inherited_file_ids.add(self._file_id)


def _disconnect_before_fork() -> None:
    deadline = time.monotonic() + _FORK_TIMEOUT_SECONDS
    while True:
        with ExitStack() as locks:
            locks.enter_context(_registry_lock)
            if _disconnect_all(locks) or time.monotonic() > deadline:
                _fork_locks.append(locks.pop_all())
                return
        # A busy thread may be waiting for one of the locks that were just released.
        time.sleep(_POLL_SECONDS)


def _disconnect_all(locks: ExitStack) -> bool:
    """Lock and close each connection as it becomes free. Return False if progress stops."""
    pending, progress_time = list(_registry), time.monotonic()
    while pending and time.monotonic() - progress_time < _BACKOFF_SECONDS:
        connection = pending.pop(0)
        if connection._lock.acquire(timeout=_POLL_SECONDS):
            locks.callback(connection._lock.release)
            connection._disconnect_if_idle()
            progress_time = time.monotonic()
        else:
            pending.append(connection)
    return not pending


def _release_fork_locks() -> None:
    # Python forks even if a KeyboardInterrupt ended `_disconnect_before_fork`.
    if _fork_locks:
        _fork_locks.pop().close()


def _reset_in_child() -> None:
    _release_fork_locks()
    for connection in list(_registry):
        connection._abandon_if_inherited()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_disconnect_before_fork,
        after_in_parent=_release_fork_locks,
        after_in_child=_reset_in_child,
    )

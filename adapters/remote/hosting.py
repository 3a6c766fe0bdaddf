"""The stores that a server hosts: a directory for each, and a bounded pool of open handles."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.disk.names import to_file_name
from sessiontck.adapters.sqlite import stores
from sessiontck.adapters.sqlite.database import MEMORY
from sessiontck.reference.codec import check_id
from sessiontck.reference.lifecycle import MemoryLifecycle
from sessiontck.reference.snapshots.rules import get_snapshot_id
from sessiontck.spec.errors import Conflict, InvalidInput, StoreError
from sessiontck.spec.routes import SCRATCH_PREFIX
from sessiontck.spec.values import Json

MAX_IDLE = 32
_MAX_VACUUM_DUTY_CYCLE = 0.05  # A VACUUM rewrites the whole file while writers wait.


class TaggedResult(NamedTuple):
    """A result and the ETag of its response."""

    value: Json
    etag: str


class HostedSnapshots:
    """Adapts SQLite snapshot storage to the operations and arguments of the snapshot routes."""

    def __init__(self, directory: Path | str) -> None:
        self._storage = storage = stores.SqliteShelf(directory)
        self.database = storage.database
        self.delete = storage.delete
        self.list_recent_meta = storage.list_recent_meta

    def close(self) -> None:
        self._storage.close()

    def load(self, workspace: str, session_id: str) -> TaggedResult | None:
        stored = self._storage.get(workspace, session_id)
        return None if stored is None else TaggedResult(stored.snapshot, f'"{stored.revision}"')

    def save(
        self,
        workspace: str,
        session_id: str,
        snapshot: Json,
        if_match: str | None,
        if_none_match: str | None,
    ) -> TaggedResult:
        """Without `If-Match`, expect no stored snapshot, regardless of `If-None-Match`."""
        if get_snapshot_id(snapshot) != session_id or session_id == "recent":
            raise InvalidInput("the snapshot's id must be the one in the path, and not 'recent'")
        if if_match is not None and if_none_match is not None:
            raise Conflict("If-Match and If-None-Match cannot both hold")
        expected = None if if_match is None else self._resolve_etag(workspace, session_id, if_match)
        return TaggedResult(None, f'"{self._storage.put(workspace, snapshot, expected)}"')

    def list(self, workspace: str, *query: Json) -> Json:
        pairs = zip(("page", "pageSize", "order", "sortBy"), query, strict=True)
        options: Json = {name: value for name, value in pairs if value is not None}
        if "page" in options:
            return self._storage.list_paginated(workspace, options)
        return self._storage.list(workspace)

    def _resolve_etag(self, workspace: str, session_id: str, if_match: str) -> str:
        """Return the revision in `if_match`: for `*` or a list, the current one if it matches."""
        # A proxy that compresses a reply marks its ETag as weak.
        tags = [tag.strip().removeprefix("W/").strip('"') for tag in if_match.split(",")]
        if if_match == "*" or len(tags) > 1:
            stored = self._storage.get(workspace, session_id)
            if stored is not None and (if_match == "*" or stored.revision in tags):
                return stored.revision
        return tags[0]


_OPENERS: dict[str, Callable[[Path | str], Any]] = {
    "transcript": stores.SqliteTranscripts,
    "snapshots": HostedSnapshots,
    "rows": stores.SqliteRows,
    "lifecycle": stores.SqliteLifecycle,
}


class _Handle(NamedTuple):
    name: str
    contract: str
    store: Any


class StorePool:
    """A pool of handles. Each call borrows its own, so it never waits behind a slow read."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self._lock = threading.Lock()
        self._open: set[_Handle] = set()
        self._idle: list[_Handle] = []  # Least recently used first.
        self._next_vacuum_times: dict[tuple[str, str], float] = {}

    @contextmanager
    def borrow_handle(self, name: str, contract: str, *, writes: bool) -> Iterator[Any]:
        if (handle := self._take_idle(name, contract)) is None:
            directory = self._get_directory(name)
            with os_errors:
                is_missing = not writes and not directory.exists()
            if is_missing:
                yield _get_empty_store(contract)
                return
            handle = _Handle(name, contract, _OPENERS[contract](directory))
            with self._lock:
                self._open.add(handle)
        try:
            yield handle.store
        finally:
            self._release_handle(handle)

    def erase_deleted_text(self, name: str, contract: str) -> bool:
        """Vacuum a database after deletes and empty its WAL. Return False if it must be retried.

        The caller excludes writers. No handle is opened, since the store may have been dropped
        and closing a handle does the same work.
        """
        key = (name, contract)
        with self._lock:
            handles = [other for other in self._open if (other.name, other.contract) == key]
        databases = [other.store.database for other in handles]
        if (handle := self._take_idle(name, contract)) is None:
            return not databases
        try:
            has_deleted = any(database.has_deleted for database in databases)
            if has_deleted and time.monotonic() >= self._next_vacuum_times.get(key, 0):
                has_deleted = not self._try_vacuum(handle)
                for database in databases:
                    database.has_deleted = has_deleted
            return handle.store.database.truncate_wal() and not has_deleted
        finally:
            self._release_handle(handle)

    def has_excess_idle(self) -> bool:
        return len(self._idle) > MAX_IDLE

    def close_excess_idle(self) -> None:
        """Close idle handles above `MAX_IDLE`. It may rewrite files, so no reply waits for it."""
        while True:
            with self._lock:
                if not self.has_excess_idle():
                    return
                handle = self._idle.pop(0)
            handle.store.close()
            with self._lock:
                self._open.discard(handle)

    def drop_scratch(self, name: str) -> None:
        if not name.startswith(SCRATCH_PREFIX):
            raise InvalidInput(f"only a store whose name begins with {SCRATCH_PREFIX} is dropped")
        self.close(name)
        directory = self._get_directory(name)
        with os_errors:
            if directory.resolve().parent != self.data.resolve():  # A symbolic link or a junction.
                directory.unlink()
            elif directory.exists():
                shutil.rmtree(directory)

    def close(self, name: str | None = None) -> None:
        """Close the handles of one store, or of all, each once its transaction has ended."""
        with self._lock:
            closing = {handle for handle in self._open if name in (None, handle.name)}
            self._open -= closing
            self._idle = [handle for handle in self._idle if handle not in closing]
        for handle in closing:
            handle.store.close()

    def _get_directory(self, name: str) -> Path:
        return self.data / to_file_name(check_id(name, "store's name"))

    def _try_vacuum(self, handle: _Handle) -> bool:
        """Remove the copies of moved rows that `secure_delete` misses. Return False on an error."""
        start = time.monotonic()
        try:
            handle.store.database.execute("VACUUM")
        except StoreError:
            return False
        finally:
            interval = (time.monotonic() - start) / _MAX_VACUUM_DUTY_CYCLE
            self._next_vacuum_times[handle.name, handle.contract] = start + interval
        return True

    def _release_handle(self, handle: _Handle) -> None:
        with self._lock:
            if handle in self._open:
                self._idle.append(handle)

    def _take_idle(self, name: str, contract: str) -> _Handle | None:
        with self._lock:
            for handle in self._idle[::-1]:
                if handle.name == name and handle.contract == contract:
                    self._idle.remove(handle)
                    return handle
        return None


@cache
def _get_empty_store(contract: str) -> Any:
    """Return the in-memory store that serves reads of unwritten stores, creating no file."""
    return MemoryLifecycle() if contract == "lifecycle" else _OPENERS[contract](MEMORY)

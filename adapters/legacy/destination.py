"""The destination of an import: a lifecycle store and its directories, or a dry run of them."""

import filecmp
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Literal, Protocol

from sessiontck.adapters.disk.archives import TEMP_FILE_NAME, FileArchives
from sessiontck.adapters.disk.durable import make_directory, open_atomic
from sessiontck.adapters.file import lifecycle as files
from sessiontck.adapters.file.identities import Identities
from sessiontck.adapters.sqlite import stores as sqlite
from sessiontck.reference.lifecycle.storage import AddEvent, StoredRecord
from sessiontck.spec.errors import InvalidInput

Backend = Literal["sqlite", "file"]

_STORES = {"sqlite": sqlite.LIFECYCLE_FILE, "file": files.DIRECTORY_NAME}


class ImportTables(Protocol):
    """The subset of the lifecycle's `Tables` that an import uses, plus the import log."""

    def get_record(self, key: str) -> bytes | None: ...
    def is_referenced(self, session_id: str, ignoring: Collection[str]) -> bool: ...
    def has_events(self, session_id: str) -> bool: ...
    def iter_events(self, session_id: str) -> Iterator[bytes]: ...
    def get_fingerprint(self, kind: str, name: str) -> int | None: ...
    def put_record(self, key: str, record: StoredRecord) -> None: ...
    def open_appender(self, session_id: str) -> AbstractContextManager[AddEvent]: ...
    def set_fingerprint(self, kind: str, name: str, fingerprint: int) -> None: ...


class Destination:
    """A store location. Nothing is created there before the first transaction."""

    def __init__(self, location: Path | str, backend: Backend, *, dry_run: bool) -> None:
        self.location = Path(location).absolute()
        self.store_path = self.location / _STORES[backend]
        self.archive_directory = FileArchives(location).directory
        self.aside_directory = self.location / "set-aside"
        self._open = sqlite.SqliteLifecycle if backend == "sqlite" else files.FileLifecycle
        self._dry_run = dry_run
        self._store: sqlite.SqliteLifecycle | files.FileLifecycle | None = None
        if self.location.exists() and not self.location.is_dir():
            raise InvalidInput(f"{location} is a file. Give the store's directory.")
        for other, name in _STORES.items():
            if (self.location / name).exists() and not self.store_path.exists():
                raise InvalidInput(
                    f"{location} holds a store of the {other} backend. "
                    f"Choose that backend, or another directory for a {backend} store."
                )

    def check_outside_source(self, source: Path) -> None:
        source = source.resolve()
        written = (self.store_path, self.archive_directory, self.aside_directory)
        # Before Python 3.13, `Path.resolve` raises a RuntimeError on a symlink loop.
        if any(Path(os.path.realpath(path)).is_relative_to(source) for path in written):
            raise InvalidInput(
                f"importing into {self.location} would write in the source, {source}. "
                "Give a directory outside it."
            )

    @contextmanager
    def transaction(self) -> Iterator[ImportTables]:
        if self._store is None and (self.store_path.exists() or not self._dry_run):
            self._store = self._open(self.location)
        if self._store is None:
            yield _DryRunTables(None)
            return
        transaction: AbstractContextManager[ImportTables]
        transaction = self._store.transaction(writes=not self._dry_run)
        with transaction as tables:
            yield _DryRunTables(tables) if self._dry_run else tables

    def copy_if_new(self, source: Path, paths: Iterable[Path]) -> None:
        """Copy `source` to the first unused of `paths`, unless an earlier one has the same bytes.

        Call it within a transaction.
        """
        for path in () if self._dry_run else (p for p in paths if p.name != TEMP_FILE_NAME):
            if not path.exists():
                self.overwrite_file(source, path)
                return
            if filecmp.cmp(source, path, shallow=False):
                return

    def overwrite_file(self, source: Path, path: Path) -> None:
        """Replace `path` atomically with a copy of `source`. Call it within a transaction."""
        if not self._dry_run:
            make_directory(path.parent)
            temp = path.with_name(TEMP_FILE_NAME)
            with source.open("rb") as original, open_atomic(path, temp=temp) as copy:
                shutil.copyfileobj(original, copy)

    def close(self) -> None:
        if self._store is not None:
            self._store.close()


class _DryRunTables:
    """Reads from `tables`, if they exist, and discards every write."""

    def __init__(self, tables: ImportTables | None) -> None:
        self._tables = tables

    def get_record(self, key: str) -> bytes | None:
        return self._tables.get_record(key) if self._tables else None

    def is_referenced(self, session_id: str, ignoring: Collection[str]) -> bool:
        return bool(self._tables and self._tables.is_referenced(session_id, ignoring))

    def has_events(self, session_id: str) -> bool:
        return bool(self._tables and self._tables.has_events(session_id))

    def iter_events(self, session_id: str) -> Iterator[bytes]:
        return self._tables.iter_events(session_id) if self._tables else iter(())

    def get_fingerprint(self, kind: str, name: str) -> int | None:
        return self._tables.get_fingerprint(kind, name) if self._tables else None

    def put_record(self, key: str, record: StoredRecord) -> None:
        pass

    def set_fingerprint(self, kind: str, name: str, fingerprint: int) -> None:
        pass

    @contextmanager
    def open_appender(self, session_id: str) -> Iterator[AddEvent]:
        with closing(Identities.open_temporary()) as seen_ids:
            yield lambda event: event.identity is None or seen_ids.add(event.identity)

"""The SQL stores on SQLite, each in a file of its own under `location`.

With `":memory:"` as its location, a store writes no file.
"""

from pathlib import Path
from typing import Any

from sessiontck.adapters.disk.cold_archive import ColdArchive
from sessiontck.adapters.sql import lifecycle, rows, snapshots, transcripts
from sessiontck.adapters.sqlite.database import MEMORY, SqliteDatabase
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots, MemoryArchives
from sessiontck.reference.snapshots.whole import Shelf
from sessiontck.reference.sources import Clock
from sessiontck.spec.errors import InvalidInput

LIFECYCLE_FILE = "lifecycle.db"


class SqliteTranscripts(transcripts.SqlTranscripts):
    def __init__(self, location: Path | str) -> None:
        super().__init__(SqliteDatabase(location, "transcripts.db", transcripts.MIGRATIONS))


class SqliteRows(rows.SqlRows):
    def __init__(self, location: Path | str) -> None:
        super().__init__(SqliteDatabase(location, "rows.db", rows.MIGRATIONS))


class SqliteSnapshots(IncrementalSnapshots):
    """The bridge on `SqliteRows(location)`, with cold archives in files beside the database."""

    def __init__(self, location: Path | str, **options: Any) -> None:
        archives = MemoryArchives() if str(location) == MEMORY else ColdArchive(location)
        store = SqliteRows(location)
        try:
            super().__init__(store, archives=archives, **options)
        except BaseException:
            store.close()
            raise


class SqliteShelf(Shelf):
    """The whole snapshots of every workspace, as a server hosts them."""

    def __init__(self, location: Path | str) -> None:
        self.database = SqliteDatabase(location, "snapshots.db", snapshots.MIGRATIONS)
        super().__init__(snapshots.SqlStorage(self.database))


class SqliteLifecycle(lifecycle.SqlLifecycle):
    def __init__(self, location: Path | str, *, clock: Clock | None = None) -> None:
        if str(location) == MEMORY:
            raise InvalidInput("archives need a directory: use MemoryLifecycle for ':memory:'")
        database = SqliteDatabase(location, LIFECYCLE_FILE, lifecycle.MIGRATIONS)
        super().__init__(database, location, clock)

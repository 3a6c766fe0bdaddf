"""The SQL stores on PostgreSQL.

The last part of `location` names the schema, which records its location and refuses any other.
`schema` names it explicitly, for every location that passes that name. `dsn` is a libpq connection
string, by default the one in `SESSIONTCK_POSTGRES_DSN`.
"""

from pathlib import Path
from typing import Any

import psycopg

from sessiontck.adapters.disk.cold_archive import ColdArchive
from sessiontck.adapters.postgres.connection import connect, get_default_dsn
from sessiontck.adapters.postgres.database import PostgresDatabase
from sessiontck.adapters.postgres.schemas import Schema
from sessiontck.adapters.sql import lifecycle, rows, transcripts
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.reference.sources import Clock
from sessiontck.spec.errors import InvalidInput, Unavailable

_MIGRATIONS = {
    "transcripts": transcripts.MIGRATIONS,
    "rows": rows.MIGRATIONS,
    "lifecycle": lifecycle.MIGRATIONS,
}


class PostgresTranscripts(transcripts.SqlTranscripts):
    def __init__(
        self, location: Path | str, *, dsn: str | None = None, schema: str | None = None
    ) -> None:
        super().__init__(_open_database("transcripts", location, dsn, schema))


class PostgresRows(rows.SqlRows):
    def __init__(
        self, location: Path | str, *, dsn: str | None = None, schema: str | None = None
    ) -> None:
        super().__init__(_open_database("rows", location, dsn, schema))


class PostgresSnapshots(IncrementalSnapshots):
    """The bridge on `PostgresRows(location)`. Cold archives are files under `location`."""

    def __init__(
        self,
        location: Path | str,
        *,
        dsn: str | None = None,
        schema: str | None = None,
        **options: Any,
    ) -> None:
        store = PostgresRows(location, dsn=dsn, schema=schema)
        try:
            super().__init__(store, archives=ColdArchive(location), **options)
        except BaseException:
            store.close()
            raise


class PostgresLifecycle(lifecycle.SqlLifecycle):
    """Its archives are files under `location`, which every machine must therefore share."""

    def __init__(
        self,
        location: Path | str,
        *,
        dsn: str | None = None,
        schema: str | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(_open_database("lifecycle", location, dsn, schema), location, clock)


def drop(location: Path | str, *, dsn: str | None = None, schema: str | None = None) -> None:
    """Drop the tables of the location's stores, and the schemas that they created if now empty."""
    has_dropped, location_error = False, None
    for target in dict.fromkeys(_get_schema(store, location, schema) for store in _MIGRATIONS):
        try:
            with connect(dsn or get_default_dsn(), target.name) as connection:
                connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                has_dropped |= target.drop_tables(connection, _MIGRATIONS)
        except psycopg.Error as error:
            raise Unavailable(f"cannot drop the tables in {target.name!r}: {error}") from error
        except InvalidInput as error:
            location_error = error  # The two schemas of one name may belong to different locations.
    if location_error and not has_dropped:
        raise location_error


def _open_database(
    store: str, location: Path | str, dsn: str | None, schema: str | None
) -> PostgresDatabase:
    return PostgresDatabase(_get_schema(store, location, schema), store, _MIGRATIONS[store], dsn)


def _get_schema(store: str, location: Path | str, schema: str | None) -> Schema:
    name = Path(location).name if schema is None else schema
    # Lifecycle and rows each have a table `sessions`. No location's own name holds a slash.
    suffix = "/lifecycle" if store == "lifecycle" else ""
    return Schema(name + suffix, location, is_shared=schema is not None)

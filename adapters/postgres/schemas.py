"""The metadata tables of a PostgreSQL schema, and their creation and removal."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from sessiontck.adapters.formats import check_format_version
from sessiontck.adapters.sql.database import Migration
from sessiontck.reference.codec import to_key
from sessiontck.spec.errors import InvalidInput

_Connection = psycopg.Connection[Any]
_CREATED_TABLE = re.compile(r"CREATE TABLE (\w+)")
_CREATE_METADATA = """
    CREATE TABLE tck_formats (store text PRIMARY KEY, version int NOT NULL);
    CREATE TABLE tck_location (
        location text NOT NULL, real_path text NOT NULL, created_schema boolean NOT NULL
    )"""


@dataclass(frozen=True)
class Schema:
    """The schema `name`, as `location` uses it. Its methods need it to be the `search_path`."""

    name: str
    location: Path | str
    is_shared: bool = False

    def is_initialized(self, connection: _Connection) -> bool:
        return self._has_table(connection, "tck_formats")

    def create_metadata(self, connection: _Connection) -> None:
        """Create only what is missing, so that opening needs no right to create."""
        self._acquire_lock(connection)  # IF NOT EXISTS is not safe under concurrency.
        if self.is_initialized(connection):
            return
        query = "SELECT 1 FROM pg_namespace WHERE nspname = %s"
        if is_new := not connection.execute(query, (self.name,)).fetchone():
            connection.execute(SQL("CREATE SCHEMA {}").format(Identifier(self.name)))
        connection.execute(_CREATE_METADATA)
        row = (*self._get_location_keys(), is_new)
        connection.execute("INSERT INTO tck_location VALUES (%s, %s, %s)", row)

    def check_location(self, connection: _Connection) -> None:
        """Raise `InvalidInput` if the schema records another location."""
        if self.is_shared or not self._has_table(connection, "tck_location"):
            return
        query = "SELECT location FROM tck_location WHERE location <> %s AND real_path <> %s"
        if row := connection.execute(query, self._get_location_keys()).fetchone():
            raise InvalidInput(
                f"the PostgreSQL schema {self.name!r} belongs to the location {row[0]!r}, not "
                f"{str(self.location)!r}. Pass schema={Path(self.location).name!r} to share it, "
                "or another name to use a separate schema"
            )

    def drop_tables(
        self, connection: _Connection, stores: Mapping[str, Sequence[Migration]]
    ) -> bool:
        """Drop the tables that `stores` created, and return whether there were any."""
        self._acquire_lock(connection)
        if not self.is_initialized(connection):
            return False
        self.check_location(connection)
        tables = ["tck_formats"]
        # A migration fails on a table that exists, so a recorded version proves who created it.
        for store, version in connection.execute("SELECT store, version FROM tck_formats"):
            migrations = stores.get(store, ())
            label = f"{store} in the PostgreSQL schema {self.name!r}"
            check_format_version(label, version, len(migrations))
            for migration in migrations[:version]:
                tables += _CREATED_TABLE.findall("\n".join(migration))
        created_schema = self.name != "public"  # The best guess where there is no record.
        if self._has_table(connection, "tck_location"):
            tables.append("tck_location")
            query = "SELECT 1 FROM tck_location WHERE created_schema"
            created_schema = bool(connection.execute(query).fetchone())
        # Without CASCADE, which would remove the application's views and foreign keys.
        names = SQL(", ").join(Identifier(self.name, table) for table in tables)
        connection.execute(SQL("DROP TABLE IF EXISTS {}").format(names))
        if created_schema:
            with suppress(psycopg.errors.DependentObjectsStillExist), connection.transaction():
                connection.execute(SQL("DROP SCHEMA {}").format(Identifier(self.name)))
        return True

    def _get_location_keys(self) -> tuple[str, str]:
        """Return the normalized location, which is the same on every machine, and its real path."""
        normalized = Path(os.path.normpath(self.location)).as_posix()
        return to_key(normalized), to_key(os.path.realpath(self.location))

    def _has_table(self, connection: _Connection, table: str) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE schemaname::text = %s AND tablename = %s"
        return bool(connection.execute(query, (self.name, table)).fetchone())

    def _acquire_lock(self, connection: _Connection) -> None:
        connection.execute(f"SELECT pg_advisory_xact_lock({compute_lock_key(self.name)})")


def compute_lock_key(*names: str) -> int:
    digest = hashlib.sha256("\0".join(names).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1

import signal
import subprocess
import sys
from functools import partial

import pytest

from sessiontck.adapters.sqlite.database import SqliteDatabase
from sessiontck.spec.errors import Corrupt, Unavailable
from tests.storage.database_rules import V1, V2, DatabaseRules, insert_numbers, select_numbers

KILLED_IN_MID_MIGRATION = f"""
import os, signal, sys
from sessiontck.adapters.sqlite.database import SqliteDatabase

def migrate_then_kill():
    yield from {V2[1]!r}
    yield "UPDATE t SET data = zeroblob(5000000)"  # More than the cache holds: it reaches the disk.
    os.kill(os.getpid(), signal.SIGKILL)

SqliteDatabase(sys.argv[1], "t.db", [{V1[0]!r}, migrate_then_kill()])
"""


@pytest.fixture
def connect(tmp_path):
    return partial(SqliteDatabase, tmp_path, "t.db")


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def kill_in_mid_migration(directory):
    child = subprocess.run([sys.executable, "-c", KILLED_IN_MID_MIGRATION, directory])
    assert child.returncode == -signal.SIGKILL


class TestSqlite(DatabaseRules):
    pass


def test_uses_wal_and_full_sync(connect):
    with connect(V1) as database:
        assert database.fetch_value("PRAGMA journal_mode") == "wal"
        assert database.fetch_value("PRAGMA synchronous") == 2


def test_a_database_in_memory_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with SqliteDatabase(":memory:", "t.db", V1) as database:
        insert_numbers(database, 1)
        assert (select_numbers(database), read_files(tmp_path)) == ([1], {})


@pytest.mark.parametrize("content", [b"", b"not a database" * 100], ids=["emptied", "overwritten"])
def test_corrupt_file_is_not_treated_as_new(connect, tmp_path, content):
    (tmp_path / "t.db").write_bytes(content)
    with pytest.raises(Corrupt, match=r"t\.db"):
        connect(V1)
    assert read_files(tmp_path) == {"t.db": content}


def test_recovers_after_database_full_error(connect):
    with connect(V1) as database:
        database.fetch_all("PRAGMA max_page_count = 5")
        with pytest.raises(Unavailable, match="full"), database.begin_write():
            insert_numbers(database, *range(10_000))
        with database.begin_write():
            insert_numbers(database, 1)
        assert select_numbers(database) == [1]


@pytest.mark.requirement("formats.versioned")
def test_a_newer_file_is_left_untouched(connect, tmp_path):
    connect(V2).close()
    before = read_files(tmp_path)
    with pytest.raises(Unavailable):
        connect(V1)
    assert read_files(tmp_path) == before


@pytest.mark.requirement("formats.versioned")
def test_kill_during_migration_preserves_older_format(connect, tmp_path):
    with connect(V1) as database:
        insert_numbers(database, 4)
    kill_in_mid_migration(tmp_path)
    assert (tmp_path / "t.db-wal").stat().st_size > 10**6
    with connect(V1) as database:
        assert database.fetch_all("SELECT * FROM t") == [(4, None, None)]
    with connect(V2) as database:
        assert database.fetch_all("SELECT * FROM t") == [(4, None, None, 8)]


def test_kill_during_first_open_leaves_no_lock_or_temporary_file(connect, tmp_path):
    kill_in_mid_migration(tmp_path)
    connect(V2).close()
    assert list(read_files(tmp_path)) == ["t.db"]


def test_wal_of_removed_file_is_not_replayed(connect, tmp_path):
    with connect(V1) as database:
        insert_numbers(database, 1)
        wal = (tmp_path / "t.db-wal").read_bytes()
    (tmp_path / "t.db").unlink()
    (tmp_path / "t.db-wal").write_bytes(wal)
    with connect(V1) as database:
        assert select_numbers(database) == []

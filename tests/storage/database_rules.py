"""Tests for every `Database`. A subclass provides the fixture `connect(migrations)`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sessiontck.spec.errors import InvalidInput, Unavailable

V1 = [["CREATE TABLE t (n {integer} PRIMARY KEY, name {text}, data {blob})"]]
V2 = [*V1, ["ALTER TABLE t ADD COLUMN twice {integer}", "UPDATE t SET twice = n * 2"]]


def insert_numbers(database, *numbers):
    database.execute_many("INSERT INTO t (n) VALUES (?)", [(n,) for n in numbers])


def select_numbers(database):
    return [n for (n,) in database.fetch_all("SELECT n FROM t ORDER BY n")]


class DatabaseRules:
    def test_columns_hold_exact_values_and_text_sorts_by_code_point(self, connect):
        rows = [(2**63 - 1, "B", b"\0\xff"), (-1, "a%?", b""), (0, "é", None)]
        with connect(V1) as database:
            with database.begin_write():
                database.execute_many("INSERT INTO t VALUES (?, ?, ?)", rows[::-1])
            assert database.fetch_all("SELECT * FROM t WHERE name LIKE '%' ORDER BY name") == rows
            with pytest.raises(InvalidInput):
                insert_numbers(database, 2**63)

    def test_inner_transaction_rolls_back_independently(self, connect):
        with connect(V1) as database:
            with database.begin_write():
                insert_numbers(database, 1)
                with pytest.raises(Unavailable), database.begin_write():
                    insert_numbers(database, 2, 1)
                with database.begin_write(), database.begin_read():
                    insert_numbers(database, 3)
            assert select_numbers(database) == [1, 3]

    def test_outer_rollback_includes_inner_transactions(self, connect):
        with connect(V1) as database:
            with pytest.raises(KeyboardInterrupt), database.begin_write():
                with database.begin_write():
                    insert_numbers(database, 1)
                raise KeyboardInterrupt
            assert select_numbers(database) == []

    def test_aborted_transaction_commits_no_later_statement(self, connect):
        with connect(V1) as database:
            with pytest.raises(Unavailable, match="ended the transaction"), database.begin_write():
                database.execute("ROLLBACK")
                insert_numbers(database, 1)
            assert select_numbers(database) == []

    def test_read_transaction_is_a_snapshot_and_rejects_writes(self, connect):
        with connect(V1) as reader, connect(V1) as writer, reader.begin_read():
            assert select_numbers(reader) == []
            with writer.begin_write():
                insert_numbers(writer, 1)
            assert select_numbers(reader) == []
            with pytest.raises(InvalidInput), reader.begin_write():
                pass

    def test_keyed_transaction_rejects_writes_to_other_keys(self, connect):
        with (
            connect(V1) as database,
            database.begin_write(lock_key="a"),
            database.begin_write(lock_key="a"),
        ):
            for wider in ("b", None):
                with (
                    pytest.raises(InvalidInput, match="lock"),
                    database.begin_write(lock_key=wider),
                ):
                    pass

    def test_simultaneous_first_opens_and_writers_exclude_each_other(self, connect):
        barrier = threading.Barrier(4)

        def insert_next(lock_key):
            barrier.wait()
            with connect(V2) as database:
                for _ in range(10):
                    with database.begin_write(lock_key=lock_key):
                        insert_numbers(database, len(select_numbers(database)))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(insert_next, [None, None, "key", "key"]))
        with connect(V2) as database:
            assert select_numbers(database) == list(range(40))

    def test_long_in_lists_and_streams_return_each_row_once(self, connect):
        with connect(V1) as database, database.begin_write():
            insert_numbers(database, *range(1200))
            query = "SELECT n FROM t WHERE n > ? AND n IN ({in})"
            selected = database.fetch_in(query, (0,), [*range(1300), 5])
            with database.stream_rows("SELECT n FROM t WHERE n > ? ORDER BY n", (0,)) as rows:
                assert list(rows) == sorted(selected) == [(n,) for n in range(1, 1200)]

    def test_closed_database_raises_unavailable(self, connect):
        with connect(V1) as database:
            database.close()
        with pytest.raises(Unavailable, match="closed"):
            select_numbers(database)

    @pytest.mark.requirement("formats.versioned")
    def test_an_older_format_is_migrated_and_a_newer_one_refused(self, connect):
        with connect(V1) as database:
            insert_numbers(database, 4)
        connect(V2).close()
        with pytest.raises(Unavailable, match=r"version 2.*up to 1.*Upgrade"):
            connect(V1)
        with connect(V2) as database:
            assert database.fetch_all("SELECT n, twice FROM t") == [(4, 8)]

    @pytest.mark.requirement("formats.versioned")
    def test_a_migration_that_fails_changes_nothing(self, connect):
        with connect(V1) as database:
            insert_numbers(database, 4)
        with pytest.raises(Unavailable, match="absent"):
            connect([*V2, ["DELETE FROM t", "DROP TABLE absent"]])
        with connect(V1) as database:
            assert database.fetch_all("SELECT * FROM t") == [(4, None, None)]

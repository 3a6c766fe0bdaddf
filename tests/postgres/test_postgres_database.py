from functools import partial

import pytest

from sessiontck.spec.errors import InvalidInput, Unavailable
from tests.storage.database_rules import V1, DatabaseRules, insert_numbers, select_numbers
from tests.storage.forking import fork_child, forks_with_threads


@pytest.fixture
def connect(postgres, schema):
    return partial(postgres.database.PostgresDatabase, postgres.schemas.Schema(schema, schema), "t")


class TestPostgres(DatabaseRules):
    pass


def test_lost_connection_rolls_back_and_next_call_reconnects(connect):
    with connect(V1) as database, connect(V1) as other:
        with pytest.raises(Unavailable), database.begin_write():
            insert_numbers(database, 1)
            backend = database.fetch_value("SELECT pg_backend_pid()")
            assert other.fetch_value("SELECT pg_terminate_backend(?::int, 5000)", (backend,))
            with pytest.raises(Unavailable):
                insert_numbers(database, 2)
            insert_numbers(database, 3)
        insert_numbers(database, 4)
        assert select_numbers(other) == [4]


def test_suppressed_error_does_not_commit(connect):
    with connect(V1) as database:
        with pytest.raises(Unavailable, match="ended the transaction"), database.begin_write():
            insert_numbers(database, 1)
            with pytest.raises(Unavailable):
                insert_numbers(database, 1)
        assert select_numbers(database) == []


def test_writers_of_different_sessions_do_not_wait_for_each_other(postgres, schema):
    store = partial(postgres.stores.PostgresTranscripts, schema)
    with store() as first, store() as other, first.database.begin_write(lock_key="a"):
        other.database.execute("SET lock_timeout = '50ms'")
        other.append("b", [{}])
        with pytest.raises(Unavailable, match="lock timeout"):
            other.append("a", [{}])
        assert other.list_ids() == ["b"]


def test_schema_name_is_quoted(postgres):
    names = ['a"; DROP SCHEMA public; --', "100%s?", "Mixed", "mixed", "{0}"]
    for name in names:
        with postgres.stores.PostgresTranscripts(name) as store:
            store.append("s", [{"name": name}])
            assert store.read("s") == [{"name": name}]
    for name in names:
        postgres.stores.drop(name)
        with postgres.stores.PostgresTranscripts(name) as store:
            assert store.read("s") == []


def test_schema_name_over_63_bytes_is_rejected(postgres):
    with postgres.stores.PostgresTranscripts("x" * 63) as store:
        store.append("s", [{}])
        with pytest.raises(InvalidInput, match="63 bytes"):
            postgres.stores.PostgresTranscripts("x" * 64)
        postgres.stores.drop("x" * 64)
        assert store.read("s") == [{}]


def test_drop_keeps_schema_without_stores(postgres, connect):
    postgres.stores.drop("public")
    with connect(V1) as database:
        assert database.fetch_all("SELECT 1 FROM pg_namespace WHERE nspname = 'public'")


@forks_with_threads
def test_forked_child_does_not_use_parent_connection(connect):
    def run_child():
        closed_in_child.close()
        yield used_in_child.fetch_value("SELECT pg_backend_pid()")

    with connect(V1) as closed_in_child, connect(V1) as used_in_child:
        with fork_child(run_child) as resume_child:
            assert resume_child() != used_in_child.fetch_value("SELECT pg_backend_pid()")
        assert select_numbers(closed_in_child) == []

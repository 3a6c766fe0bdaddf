"""LangGraph's PostgresSaver on POSTGRES_DSN, without the kit. Each test passes on its fault."""

import os

os.environ["LANGSMITH_TRACING"] = "false"

import psycopg
import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.postgres import PostgresSaver

THREAD = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}


@pytest.fixture
def saver():
    with PostgresSaver.from_conn_string(os.environ["POSTGRES_DSN"]) as saver:
        saver.conn.execute("SET search_path = pg_temp")  # The tables end with the connection.
        saver.setup()
        yield saver


def put_channel(saver, name, value):
    checkpoint = {"channel_values": {name: value}, "channel_versions": {name: 1}}
    saver.put(THREAD, empty_checkpoint() | checkpoint, {}, {name: 1})


def test_a_backslash_in_a_channel_name_makes_the_checkpoint_unreadable(saver):
    put_channel(saver, "a\\b", [1])
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        saver.get_tuple(THREAD)


def test_the_serializer_alters_a_set_of_tuples_and_a_lone_surrogate(saver):
    put_channel(saver, "state", [{(1, 2)}, "cut \ud83d"])
    assert saver.get(THREAD)["channel_values"] == {"state": [[[1, 2]], "cut ?"]}


def test_a_string_channel_with_nul_is_refused(saver):
    with pytest.raises(psycopg.errors.UntranslatableCharacter):
        put_channel(saver, "state", "a\x00b")


def test_a_suspended_iterator_holds_the_lock_that_every_call_needs(saver):
    put_channel(saver, "state", 1)
    next(items := saver.list(THREAD))
    assert saver.lock.locked()
    items.close()

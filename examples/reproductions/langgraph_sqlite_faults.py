"""The SQLite and in-memory savers, without the kit. Each test passes while its fault is there."""

import os

os.environ["LANGSMITH_TRACING"] = "false"

import asyncio
import sqlite3
import threading

import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

THREAD = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}


def test_a_lone_surrogate_becomes_a_question_mark():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        saver.put(THREAD, empty_checkpoint() | {"channel_values": {"text": "cut \ud83d"}}, {}, {})
        assert saver.get(THREAD)["channel_values"] == {"text": "cut ?"}


def test_a_first_read_does_not_wait_for_another_first_open(tmp_path):
    other = sqlite3.connect(tmp_path / "graph.db")
    other.execute("BEGIN IMMEDIATE")  # As a saver in another process does for a moment.
    saver = SqliteSaver(sqlite3.connect(tmp_path / "graph.db", timeout=3600))
    with pytest.raises(sqlite3.OperationalError, match="database is locked"):
        saver.get({"configurable": {"thread_id": "t"}})


def test_the_async_saver_cannot_delete_as_its_first_call():
    async def delete():
        async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            await saver.adelete_thread("t")

    with pytest.raises(sqlite3.OperationalError, match="no such table"):
        asyncio.run(delete())


def test_a_set_of_tuples_becomes_a_list_of_lists():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        saver.put(THREAD, empty_checkpoint() | {"channel_values": {"pairs": {(1, 2)}}}, {}, {})
        assert saver.get(THREAD)["channel_values"] == {"pairs": [[1, 2]]}


def test_nul_and_lone_surrogates_are_dropped_from_metadata():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        saver.put(THREAD, empty_checkpoint(), {"user": "a\x00b\ud83d"}, {})
        assert saver.get_tuple(THREAD).metadata == {"user": "ab"}


def test_a_filter_misses_a_list_with_non_ascii_text():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        saver.put(THREAD, empty_checkpoint(), {"tags": ["caf\xe9"]}, {})
        assert list(saver.list(THREAD, filter={"tags": ["caf\xe9"]})) == []


def test_a_suspended_iterator_holds_the_lock_that_every_call_needs():
    with SqliteSaver.from_conn_string(":memory:") as saver:
        saver.put(THREAD, empty_checkpoint(), {}, {})
        next(items := saver.list(THREAD))
        assert saver.lock.locked()
        items.close()


def test_a_suspended_async_iterator_blocks_a_write():
    async def write_while_iterating():
        async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
            await saver.aput(THREAD, empty_checkpoint(), {}, {})
            await anext(items := saver.alist(THREAD))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(saver.aput(THREAD, empty_checkpoint(), {}, {}), 0.5)
            await items.aclose()

    asyncio.run(write_while_iterating())


def test_the_memory_saver_keeps_part_of_a_refused_batch():
    saver = InMemorySaver()
    config = saver.put(THREAD, empty_checkpoint(), {}, {})
    with pytest.raises(TypeError):
        saver.put_writes(config, [("a", 1), ("b", threading.Lock())], "task")
    assert saver.get_tuple(config).pending_writes == [("task", "a", 1)]


def test_the_memory_saver_stores_an_entry_for_each_absent_thread():
    saver = InMemorySaver()
    for number in range(100):
        saver.get_tuple({"configurable": {"thread_id": str(number)}})
    assert len(saver.storage) == 100

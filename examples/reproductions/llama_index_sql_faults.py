"""LlamaIndex's stores on SQLite, without the kit. Each test passes while its fault is there."""

import asyncio
from unittest.mock import patch

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore
from llama_index.storage.chat_store.sqlite import SQLiteChatStore
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import create_async_engine


def list_texts_after(write, tmp_path):
    """Return what a SQLAlchemyChatStore that held "old" holds after `await write(store)`."""

    async def run_write():
        engine = create_async_engine(f"sqlite+aiosqlite:///{tmp_path / 'chat.db'}")
        store = SQLAlchemyChatStore("messages", async_engine=engine)
        try:
            await store.add_message("s", ChatMessage("old"))
            await write(store)
            return [message.content for message in await store.get_messages("s")]
        finally:
            await engine.dispose()

    return asyncio.run(run_write())


def test_sqlalchemy_replace_that_raises_empties_the_conversation(tmp_path):
    async def write(store):
        with pytest.raises(ValueError, match="serialize"):
            await store.set_messages("s", [ChatMessage(additional_kwargs={"a": object()})])

    assert list_texts_after(write, tmp_path) == []


def test_sqlalchemy_cancelled_replace_empties_the_conversation(tmp_path):
    async def write(store):
        class CancellingList(list):
            def __iter__(self):  # Called between the two transactions.
                task.cancel()
                return super().__iter__()

        task = asyncio.create_task(store.set_messages("s", CancellingList([ChatMessage("new")])))
        await asyncio.wait([task])

    assert list_texts_after(write, tmp_path) == []


def test_sqlalchemy_empty_batch_raises(tmp_path):
    with pytest.raises(IntegrityError):
        list_texts_after(lambda store: store.add_messages("s", []), tmp_path)


def test_sqlalchemy_order_follows_the_clock(tmp_path):
    async def write(store):
        with patch("time.time_ns", return_value=1):
            await store.add_message("s", ChatMessage("new"))

    assert list_texts_after(write, tmp_path) == ["new", "old"]


@pytest.fixture
def store(tmp_path):
    store = SQLiteChatStore.from_params(str(tmp_path / "chat.db"))
    store.set_messages("s", [ChatMessage("a"), ChatMessage("b")])
    return store


def test_sqlite_replace_appends(store):
    store.set_messages("s", [ChatMessage("c")])
    assert [message.content for message in store.get_messages("s")] == ["a", "b", "c"]


def test_sqlite_empty_replace_raises(store):
    with pytest.raises(IntegrityError):
        store.set_messages("s", [])


def test_sqlite_index_is_taken_for_a_row_id(store):
    assert store.delete_message("s", 0) is None
    assert store.delete_message("s", 2).content == "b"

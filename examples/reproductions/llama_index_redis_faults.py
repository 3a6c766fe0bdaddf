"""LlamaIndex's RedisChatStore at REDIS_URL, without the kit. Each test passes on its fault."""

import os
from uuid import uuid4

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.storage.chat_store.redis import RedisChatStore
from redis.exceptions import ResponseError

KEY = f"reproduction-{uuid4()}"


@pytest.fixture
def store():
    store = RedisChatStore(os.environ["REDIS_URL"])
    store.set_messages(KEY, [ChatMessage(text) for text in "abc"])
    yield store
    store.delete_messages(KEY)


def test_delete_message_reverses_the_rest(store):
    store.delete_message(KEY, 0)
    assert [message.content for message in store.get_messages(KEY)] == ["c", "b"]


def test_deleting_the_only_message_raises(store):
    store.set_messages(KEY, [ChatMessage("only")])
    with pytest.raises(ResponseError, match="lpush"):
        store.delete_message(KEY, 0)


def test_deletes_return_bytes(store):
    assert type(store.delete_last_message(KEY)) is type(store.delete_message(KEY, 0)) is bytes


def test_replace_that_raises_empties_the_conversation(store):
    with pytest.raises(ValueError, match="serialize"):
        store.set_messages(KEY, [ChatMessage(additional_kwargs={"a": object()})])
    assert store.get_messages(KEY) == []

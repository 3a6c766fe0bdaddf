"""Correct histories, built unlike each other."""

import asyncio
import json
import pickle
from collections import defaultdict
from uuid import uuid4

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import message_chunk_to_message, message_to_dict, messages_from_dict

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain
from tests.faults import IN_MEMORY
from tests.frameworks.chat_storage import Storage


class History(BaseChatMessageHistory):
    """Sync, with atomic batches. It inherits the async methods."""

    def __init__(self, location, session_id, storage_type=Storage):
        self.key, self.storage = session_id, storage_type(location, self.encode, self.decode)

    def encode(self, message):
        return json.dumps(message_to_dict(message))

    def decode(self, record):
        return messages_from_dict([json.loads(record)])[0]

    @property
    def messages(self):
        return self.storage.read(self.key)

    def add_messages(self, messages):
        self.storage.add(self.key, messages)

    def clear(self):
        self.storage.clear(self.key)


class SingleMessageHistory(History):
    """It inherits `add_messages`, so a batch is not atomic."""

    add_messages = BaseChatMessageHistory.add_messages

    def add_message(self, message):
        self.storage.add(self.key, [message])


class AsyncOnlyHistory(BaseChatMessageHistory):
    """It gives ids to messages, completes chunks, and rejects sync calls as the SQL one does."""

    conversations = defaultdict(list)  # noqa: RUF012

    def __init__(self, location, session_id):
        self.records = self.conversations[location, session_id]

    def clear(self, *_):
        raise ValueError("this history is in async mode")

    add_messages, messages = clear, property(clear)

    async def aget_messages(self):
        return [pickle.loads(record) for record in self.records]

    async def aadd_messages(self, messages):
        await asyncio.sleep(0)
        messages = map(message_chunk_to_message, messages)
        messages = [one.model_copy(update={"id": one.id or str(uuid4())}) for one in messages]
        self.records += [pickle.dumps(message) for message in messages]

    async def aclear(self):
        self.records.clear()


async def open_async_history(location, session_id):
    yield AsyncOnlyHistory(location, session_id)


atomic = Adapter("atomic", transcript=langchain(History))
single = Adapter("single", transcript=langchain(SingleMessageHistory))
async_only = Adapter("async-only", transcript=langchain(AsyncOnlyHistory), lacks=IN_MEMORY)
async_opened = Adapter("async-opened", transcript=langchain(open_async_history), lacks=IN_MEMORY)

"""Correct stores, built unlike each other."""

import asyncio
import pickle
import threading
from collections import defaultdict
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store import BaseChatStore
from llama_index.core.storage.chat_store.base_db import AsyncDBChatStore, MessageStatus

from sessiontck import Adapter
from sessiontck.adapters.frameworks import llama_index
from tests.faults import IN_MEMORY
from tests.frameworks.chat_storage import Storage

ACTIVE, ARCHIVED = MessageStatus.ACTIVE, MessageStatus.ARCHIVED


class Store(BaseChatStore):
    """On SQLite. It inherits the async methods, and a negative index counts from the end."""

    storage: Any

    def __init__(self, location, storage_type=Storage):
        super().__init__(storage=storage_type(location, self.encode, self.decode))

    def encode(self, message):
        return message.model_dump_json()

    def decode(self, record):
        return ChatMessage.model_validate_json(record)

    def get_messages(self, key):
        return self.storage.read(key)

    def add_message(self, key, message):
        self.storage.add(key, [message])

    def set_messages(self, key, messages):
        self.storage.replace(key, messages)

    def delete_messages(self, key):
        self.storage.clear(key)

    def delete_message(self, key, idx):
        return self.storage.pop(key, idx)

    def delete_last_message(self, key):
        return self.storage.pop(key, -1)

    def get_keys(self):
        return self.storage.list_keys()


_LOCK = threading.Lock()
_DICTIONARIES = defaultdict(dict)


class PickleStore(BaseChatStore):
    """In memory. It inserts at `idx`, refuses a negative index, and lists emptied keys."""

    records: Any

    def __init__(self, location):
        super().__init__(records=_DICTIONARIES[location])

    def get_messages(self, key):
        return list(map(pickle.loads, self.records.get(key, [])[:]))

    def add_message(self, key, message, idx=2**31):
        record = pickle.dumps(message)
        with _LOCK:
            self.records.setdefault(key, []).insert(idx, record)

    def set_messages(self, key, messages):
        records = list(map(pickle.dumps, messages))
        with _LOCK:
            self.records[key] = records

    def delete_messages(self, key):
        with _LOCK:
            return list(map(pickle.loads, self.records.pop(key, [])))

    def delete_message(self, key, idx):
        if idx < 0:
            raise IndexError(idx)
        with _LOCK:
            records = self.records.get(key, [])
            return pickle.loads(records.pop(idx)) if idx < len(records) else None

    def delete_last_message(self, key):
        with _LOCK:
            return pickle.loads(self.records[key].pop()) if self.records.get(key) else None

    def get_keys(self):
        return list(self.records)


class QueueStore(AsyncDBChatStore):
    """In memory, as `[status, record]` rows. It skips an unreadable row, whose record is None."""

    rows: Any

    def __init__(self, location):
        super().__init__(rows=_DICTIONARIES[location])

    def select_rows(self, key, status):
        return [row for row in self.rows.get(key, []) if status in (None, row[0]) and row[1]]

    async def get_messages(self, key, status=ACTIVE, limit=None, offset=None):
        return [pickle.loads(row[1]) for row in self.select_rows(key, status)[offset:][:limit]]

    async def count_messages(self, key, status=ACTIVE):
        return len(self.select_rows(key, status))

    async def add_message(self, key, message, status=ACTIVE):
        await self.add_messages(key, [message], status)

    async def add_messages(self, key, messages, status=ACTIVE):
        await asyncio.sleep(0)
        if rows := [[status, pickle.dumps(message)] for message in messages]:
            self.rows.setdefault(key, []).extend(rows)

    async def set_messages(self, key, messages, status=ACTIVE):
        self.rows[key] = [[status, pickle.dumps(message)] for message in messages]

    async def delete_message(self, key, idx):
        return None

    async def delete_messages(self, key, status=None):
        if rest := [row for row in self.rows.pop(key, []) if status not in (None, row[0])]:
            self.rows[key] = rest

    async def delete_oldest_messages(self, key, n):
        rows = self.select_rows(key, ACTIVE)[:n]
        for row in rows:
            self.rows[key].remove(row)
        return [pickle.loads(record) for _, record in rows]

    async def archive_oldest_messages(self, key, n):
        rows = self.select_rows(key, ACTIVE)[:n]
        for row in rows:
            row[0] = ARCHIVED
        return [pickle.loads(record) for _, record in rows]

    async def get_keys(self):
        return list(self.rows)


def damage_second_row(location, key):
    _DICTIONARIES[location][key][1][1] = None


sqlite = Adapter("sqlite", transcript=llama_index(Store))
pickles = Adapter("pickles", transcript=llama_index(PickleStore), lacks=IN_MEMORY)
queue = Adapter("queue", transcript=llama_index(QueueStore), lacks=IN_MEMORY)
damaged_queue = Adapter(
    "damaged-queue", transcript=llama_index(QueueStore), lacks=IN_MEMORY, damage=damage_second_row
)

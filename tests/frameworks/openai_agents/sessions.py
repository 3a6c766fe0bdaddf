"""Correct sessions that are built unlike the SDK's, and unlike each other."""

import asyncio
import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from filelock import FileLock

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents
from tests.faults import IN_MEMORY

RECORDS = defaultdict(list)
"""JSON texts, by location and session id."""


@dataclass
class Settings:
    limit: int | None = None


def select_newest(items, limit):
    return items if limit is None else items[max(len(items) - limit, 0) :]


def decode_records(records):
    items = []
    for record in records:
        with suppress(ValueError):
            items.append(json.loads(record))
    return items


class MemorySession:
    """Skips unreadable records."""

    def __init__(self, location, session_id):
        self.location, self.session_id, self.session_settings = location, session_id, Settings()
        self.records = RECORDS[location, session_id]

    def resolve_limit(self, limit):
        return self.session_settings.limit if limit is None else limit

    async def get_items(self, limit=None):
        return select_newest(decode_records(self.records), self.resolve_limit(limit))

    async def add_items(self, items):
        self.records += [json.dumps(item) for item in items]

    async def pop_item(self):
        while self.records:
            for item in decode_records([self.records.pop()]):
                return item
        return None

    async def clear_session(self):
        self.records.clear()


class FixedLimitSession(MemorySession):
    """Reads its default limit once, as it is constructed."""

    def __init__(self, location, session_id):
        super().__init__(location, session_id)
        self.session_settings = Settings(2)

    def resolve_limit(self, limit):
        return 2 if limit is None else limit


class OptimisticSession(MemorySession):
    """Raises on an unreadable record, and on a write that another has overtaken."""

    async def get_items(self, limit=None):
        return select_newest(list(map(json.loads, self.records)), self.resolve_limit(limit))

    async def replace_records(self, records):
        before = list(self.records)
        await asyncio.sleep(0.001)
        if self.records != before:
            raise RuntimeError("conflict")
        self.records[:] = records

    async def add_items(self, items):
        await self.replace_records([*self.records, *map(json.dumps, items)])

    async def pop_item(self):
        item = json.loads(self.records[-1]) if self.records else None
        await self.replace_records(self.records[:-1])
        return item


class FileSession:
    """Replaces one JSON file. It has the protocol's `session_settings`, and ignores it."""

    session_settings = None

    def __init__(self, location, session_id):
        self.path = location / hashlib.sha256(ascii(session_id).encode()).hexdigest()
        self.lock = FileLock(location / "lock")

    def load_items(self):
        return json.loads(self.path.read_text()) if self.path.exists() else []

    def save_items(self, items):
        self.path.with_suffix(".tmp").write_text(json.dumps(items))
        os.replace(self.path.with_suffix(".tmp"), self.path)  # noqa: PTH105

    async def get_items(self, limit=None):
        return select_newest(self.load_items(), limit)

    async def add_items(self, items):
        with self.lock:
            self.save_items(self.load_items() + items)

    async def pop_item(self):
        with self.lock:
            items = self.load_items()
            self.save_items(items[:-1])
            return items[-1] if items else None

    async def clear_session(self):
        with self.lock:
            self.save_items([])


def overwrite_newest_record(location, session_id):
    RECORDS[location, session_id][-1] = "{"


def insert_invalid_record(location, session_id):
    RECORDS[location, session_id].insert(-1, "{")


def make_adapter(session_type, damage=None, lacks=IN_MEMORY):
    transcript = openai_agents(session_type)
    return Adapter(session_type.__name__, transcript=transcript, lacks=lacks, damage=damage)


memory = make_adapter(MemorySession, overwrite_newest_record)
fixed_limit = make_adapter(FixedLimitSession, insert_invalid_record)
optimistic = make_adapter(OptimisticSession, overwrite_newest_record)
files = make_adapter(FileSession, lacks=())

"""Stores that update their entries, indexes and summaries in separate steps."""

import asyncio
import time
from contextlib import nullcontext

from tests.frameworks.claude_agent.faults import file_fault, memory_fault
from tests.frameworks.claude_agent.memory_store import MemoryStore
from tests.frameworks.claude_agent.sqlite_store import SESSION, SqliteStore, get_parts


@memory_fault("racing_first_appends_are_all_listed", racy=True)
class RewritesSessionIndex(MemoryStore):
    async def append(self, key, entries):
        index = dict(self.mtimes)
        await asyncio.sleep(0.001)
        self.mtimes.clear()
        self.mtimes.update(index)
        await super().append(key, entries)


@memory_fault("racing_first_appends_are_all_listed", racy=True)
class ChecksThenInsertsProject(MemoryStore):
    def has_project(self, key):
        return any(parts[0] == key["project_key"] for parts in self.transcripts)

    async def append(self, key, entries):
        if not self.has_project(key):
            await asyncio.sleep(0.001)
            if self.has_project(key):
                raise KeyError("duplicate project row")
        await super().append(key, entries)


@memory_fault("racing_appends_all_reach_the_summary", racy=True)
class FoldsFromStaleSummary(MemoryStore):
    async def append(self, key, entries):
        previous = self.summaries.get(parts := self.encode_key(key))
        await asyncio.sleep(0.001)
        if previous:
            self.summaries[parts] = previous
        await super().append(key, entries)


@memory_fault("append_racing_a_delete_orphans_no_subpath", racy=True)
class DropsSubkeyIndexAfterCascade(MemoryStore):
    """`mtimes` is its index of subkeys."""

    async def delete(self, key):
        await super().delete(key)
        await asyncio.sleep(0.003)
        for parts in self.list_deleted_keys(self.encode_key(key)):
            self.mtimes.pop(parts, None)

    async def list_subkeys(self, key):
        session = self.encode_key(key)[:2]
        return [one for one in await super().list_subkeys(key) if (*session, one) in self.mtimes]


@file_fault("killed_first_append_can_be_repeated")
class IndexesOnlyNewEntriesWithoutTransaction(SqliteStore):
    begin_transaction = nullcontext


@file_fault("killed_delete_can_be_repeated")
class DeletesSessionRowFirst(SqliteStore):
    async def delete(self, key):
        session = get_parts(key)[:2]
        if self.execute(f"DELETE FROM sessions WHERE {SESSION}", session).rowcount:
            await super().delete(key)


@file_fault("killed_append_leaves_no_wrong_summary")
class UpdatesMtimeBeforeSummary(SqliteStore):
    begin_transaction = nullcontext

    def update_session(self, key, entries):
        session = get_parts(key)[:2]
        self.execute(f"UPDATE sessions SET mtime = ? WHERE {SESSION}", (time.time(), *session))
        super().update_session(key, entries)

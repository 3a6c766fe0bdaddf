"""Faults that need a race, a kill or a cancellation."""

import asyncio
import json
from functools import partial

from sessiontck.adapters.frameworks import openai_agents
from tests.faults import fault
from tests.frameworks.openai_agents.faults.sequential import memory_fault
from tests.frameworks.openai_agents.sessions import FileSession, MemorySession

file_fault = partial(fault, "openai_agents", bridge=openai_agents)


@memory_fault(caught_by=["pop_item_races_other_pops"], racy=True)
class PopReadsAndThenDeletes(MemorySession):
    async def pop_item(self):
        items = await self.get_items(1)
        await asyncio.sleep(0)
        del self.records[-1:]
        return items[0] if items else None


@memory_fault(
    caught_by=["pop_item_races_other_operations", "cancelled_pop_removes_one_item_or_none"],
    racy=True,
)
class PopClearsAndAddsBack(MemorySession):
    async def pop_item(self):
        items = await self.get_items()
        await self.clear_session()
        await asyncio.sleep(0)
        await self.add_items(items[:-1])
        return items[-1] if items else None


@file_fault(caught_by=["pop_item_races_other_pops", "pop_item_races_other_operations"], racy=True)
class PopLocksOnlyItsWrite(FileSession):
    """Its event loop runs one call at a time, so only another process can overtake it."""

    async def pop_item(self):
        items = self.load_items()
        with self.lock:
            self.save_items(items[:-1])
        return items[-1] if items else None


@memory_fault(caught_by=["add_items_succeeds_in_a_race_to_create_the_session"], racy=True)
class ChecksAndThenInsertsItsRow(MemorySession):
    async def add_items(self, items):
        if not self.records:
            await asyncio.sleep(0)
            if self.records:
                raise RuntimeError("UNIQUE constraint failed: sessions.id")
        await super().add_items(items)


@file_fault(caught_by=["acknowledged_pop_survives_a_kill"])
class PopIsSavedOnClose(FileSession):
    remaining = None

    async def pop_item(self):
        *self.remaining, item = self.load_items()
        return item

    def close(self):
        if self.remaining is not None:
            self.save_items(self.remaining)


@file_fault(
    caught_by=["killed_pop_removes_one_item_or_none", "pop_on_a_full_disk_removes_one_item_or_none"]
)
class PopRewritesInPlace(FileSession):
    async def pop_item(self):
        with self.lock:
            items = self.load_items()
            self.path.write_text(json.dumps(items[:-1]))
            return items[-1] if items else None

"""Faults that one caller can observe."""

import json
from fnmatch import fnmatch
from functools import partial

from sessiontck.adapters.frameworks import openai_agents
from tests.faults import IN_MEMORY, fault
from tests.frameworks.openai_agents.sessions import (
    RECORDS,
    MemorySession,
    decode_records,
    overwrite_newest_record,
    select_newest,
)

memory_fault = partial(
    fault, "openai_agents", bridge=openai_agents, lacks=IN_MEMORY, damage=overwrite_newest_record
)


@memory_fault(caught_by=["session_implements_the_operation"])
class PopIsAStub(MemorySession):
    async def pop_item(self):
        raise NotImplementedError


@memory_fault(caught_by=["get_items_returns_every_field", "plain_programs"])
class DropsReasoning(MemorySession):
    async def add_items(self, items):
        await super().add_items([item for item in items if item.get("type") != "reasoning"])


@memory_fault(caught_by=["get_items_returns_every_field"])
class DeduplicatesPlaceholderIds(MemorySession):
    async def get_items(self, limit=None):
        items = await super().get_items(limit)
        return list({item.get("id") or index: item for index, item in enumerate(items)}.values())


@memory_fault(caught_by=["get_items_applies_each_limit"])
class LimitDropsOrphanedOutput(MemorySession):
    async def get_items(self, limit=None):
        items = await super().get_items(limit)
        return items[1:] if limit and items and "output" in items[0] else items


@memory_fault(caught_by=["get_items_applies_each_limit"])
class ZeroMeansNoLimit(MemorySession):
    def resolve_limit(self, limit):
        return limit or self.session_settings.limit


@memory_fault(caught_by=["get_items_applies_large_limits"])
class LimitIsCappedAtOnePage(MemorySession):
    def resolve_limit(self, limit):
        return min(limit, 100) if limit else super().resolve_limit(limit)


@memory_fault(caught_by=["session_settings_affect_only_the_default_read"])
class SettingsOverrideTheArgument(MemorySession):
    def resolve_limit(self, limit):
        return self.session_settings.limit or limit


@memory_fault(caught_by=["session_settings_affect_only_the_default_read"])
class PopRewritesOnlyTheWindow(MemorySession):
    async def pop_item(self):
        items = await self.get_items()
        self.records[:] = map(json.dumps, items[:-1])
        return items[-1] if items else None


@memory_fault(caught_by=["get_items_applies_the_default_limit"])
class IgnoresItsSettings(MemorySession):
    def resolve_limit(self, limit):
        return limit


@memory_fault(caught_by=["session_id_never_changes"])
class ClearChangesTheId(MemorySession):
    async def clear_session(self):
        self.session_id += "-new"
        self.records.clear()


@memory_fault(caught_by=["pop_item_removes_the_newest_item", "random_programs"])
class PopErasesTheHistory(MemorySession):
    async def pop_item(self):
        item = await super().pop_item()
        self.records.clear()
        return item


@memory_fault(caught_by=["pop_item_removes_the_newest_item"])
class PopRemovesByValue(MemorySession):
    async def pop_item(self):
        if not self.records:
            return None
        self.records.remove(record := self.records[-1])
        return json.loads(record)


@memory_fault(caught_by=["add_items_follows_what_pops_left"])
class PoppedItemsCannotReturn(MemorySession):
    async def pop_item(self):
        RECORDS[self.location, self.session_id, "popped"] += self.records[-1:]
        return await super().pop_item()

    async def add_items(self, items):
        popped = decode_records(RECORDS[self.location, self.session_id, "popped"])
        await super().add_items([item for item in items if item not in popped])


@memory_fault(caught_by=["pop_item_follows_the_order_of_a_long_session"])
class PopSeesOnlyTheFirstPage(MemorySession):
    async def pop_item(self):
        index = min(len(self.records), 100) - 1
        return json.loads(self.records.pop(index)) if self.records else None


@memory_fault(caught_by=["pop_item_preserves_large_and_unusual_items"])
class PopReadsOnlyOneBlock(MemorySession):
    async def pop_item(self):
        self.records[-1:] = [record[-65536:] for record in self.records[-1:]]
        return await super().pop_item()


@memory_fault(caught_by=["pop_item_distinguishes_similar_ids"])
class PopTreatsItsIdAsAPattern(MemorySession):
    async def pop_item(self):
        keys = [key for key in RECORDS if key[0] == self.location]
        records = RECORDS[[key for key in keys if fnmatch(key[1], self.session_id)][-1]]
        return json.loads(records.pop()) if records else None


@memory_fault(caught_by=["clear_session_removes_every_item"])
class ClearRemovesOnePage(MemorySession):
    async def clear_session(self):
        del self.records[:100]


@memory_fault(caught_by=["pop_item_finds_nothing_that_was_cleared"])
class ClearKeepsTheCachedTail(MemorySession):
    tail = None

    async def pop_item(self):
        item = await super().pop_item() or self.tail
        self.tail = json.loads(self.records[-1]) if self.records else None
        return item


@memory_fault(caught_by=["handles_see_each_others_changes"])
class CacheIsValidatedByCount(MemorySession):
    cache = ()

    async def get_items(self, limit=None):
        if len(self.cache) != len(self.records):
            self.cache = list(self.records)
        return select_newest(decode_records(self.cache), self.resolve_limit(limit))


@memory_fault(caught_by=["get_conversation_turns_omits_removed_turns"])
class TurnsOutliveTheirItems(MemorySession):
    turn_count = 0

    async def add_items(self, items):
        self.turn_count += sum(item.get("role") == "user" for item in items)
        await super().add_items(items)

    async def get_conversation_turns(self):
        return [{"turn": index + 1} for index in range(self.turn_count)]


@memory_fault(caught_by=["get_items_fills_its_limit_past_unreadable_records"])
class LimitHasAFixedMargin(MemorySession):
    async def get_items(self, limit=None):
        records = select_newest(self.records, limit and limit + 2)
        return select_newest(decode_records(records), limit)


@memory_fault(caught_by=["pop_item_preserves_readable_items"])
class UnreadableRecordPopsAsNone(MemorySession):
    async def pop_item(self):
        return next(iter(decode_records([self.records.pop()] if self.records else [])), None)


@memory_fault(caught_by=["pop_item_preserves_readable_items"])
class PopResetsADamagedSession(MemorySession):
    async def pop_item(self):
        try:
            return json.loads(self.records.pop()) if self.records else None
        except ValueError:
            self.records.clear()
            raise


@memory_fault(caught_by=["clear_session_removes_unreadable_records"])
class ClearDecodesEachRecord(MemorySession):
    async def clear_session(self):
        while self.records:
            json.loads(self.records.pop())

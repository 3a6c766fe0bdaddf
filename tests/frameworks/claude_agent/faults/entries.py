"""Stores that alter, drop, repeat, reorder or share entries."""

import asyncio
import json

from tests.frameworks.claude_agent.faults import memory_fault
from tests.frameworks.claude_agent.memory_store import MemoryStore


@memory_fault("load_returns_every_field")
class DropsNullFields(MemoryStore):
    async def append(self, key, entries):
        entries = [{name: one[name] for name in one if one[name] is not None} for one in entries]
        await super().append(key, entries)


@memory_fault("load_returns_every_field")
class DropsProgressEntries(MemoryStore):
    async def append(self, key, entries):
        await super().append(key, [entry for entry in entries if entry["type"] != "progress"])


@memory_fault("load_returns_every_field")
class SortsByTimestamp(MemoryStore):
    async def load(self, key):
        entries = await super().load(key)
        return entries and sorted(entries, key=lambda entry: entry.get("timestamp", ""))


@memory_fault("load_keeps_the_order_of_many_batches")
class SortsSubpathIndexesAsText(MemoryStore):
    async def load(self, key):
        entries = await super().load(key)
        if entries and "subpath" in key:
            return [entries[index] for index in sorted(range(len(entries)), key=str)]
        return entries


@memory_fault("load_returns_any_top_level_field")
class StripsItsColumnNames(MemoryStore):
    async def load(self, key):
        entries = await super().load(key)
        return entries and [{name: one[name] for name in one if name != "mtime"} for one in entries]


@memory_fault("append_of_an_awkward_title_is_whole_or_absent")
class EncodesSummaryAfterWritingEntries(MemoryStore):
    def update_summary(self, parts, key, entries):
        for entry in entries:
            entry.get("customTitle", "").encode()
        super().update_summary(parts, key, entries)


@memory_fault("load_of_an_unknown_key_is_none")
class ReturnsEmptyListForUnknownKey(MemoryStore):
    async def load(self, key):
        return await super().load(key) or []


@memory_fault("load_of_an_unknown_key_is_none")
class FallsBackToMainTranscript(MemoryStore):
    async def load(self, key):
        main_key = {name: key[name] for name in key if name != "subpath"}
        return await super().load(key) or await super().load(main_key)


@memory_fault("reads_of_unknown_keys_retain_no_memory")
class CachesEveryMiss(MemoryStore):
    list_sessions = list_session_summaries = list_subkeys = None

    def __init__(self, location):
        super().__init__(location)
        self.missing_keys = set()

    async def load(self, key):
        if (entries := await super().load(key)) is None:
            self.missing_keys.add(self.encode_key(key))
        return entries


@memory_fault("append_keeps_equal_entries_without_a_uuid")
class DeduplicatesByContent(MemoryStore):
    def select_new_entries(self, parts, entries):
        return [entry for entry in entries if entry not in self.transcripts.get(parts, ())]


@memory_fault("append_keeps_entries_that_differ_only_in_uuid")
class DeduplicatesByMessage(MemoryStore):
    def select_new_entries(self, parts, entries):
        messages = [one["message"] for one in self.transcripts.get(parts, ()) if "message" in one]
        return [entry for entry in entries if entry.get("message") not in messages]


@memory_fault("append_keeps_one_uuid_under_each_key", "random_programs", "plain_programs")
class DeduplicatesAcrossSubpaths(MemoryStore):
    def select_new_entries(self, parts, entries):
        for other in self.transcripts:
            if other[:2] == parts[:2]:
                entries = super().select_new_entries(other, entries)
        return entries


@memory_fault("append_of_an_overlapping_batch_loses_nothing")
class DropsOverlappingBatch(MemoryStore):
    def select_new_entries(self, parts, entries):
        return entries if super().select_new_entries(parts, entries) == entries else []


@memory_fault("append_ignores_a_stored_uuid")
class KeepsRepeatedUuids(MemoryStore):
    def select_new_entries(self, parts, entries):
        return entries


@memory_fault("overlapping_appends_keep_call_order")
class YieldsForEachEntry(MemoryStore):
    async def append(self, key, entries):
        for _ in entries:
            await asyncio.sleep(0)
        await super().append(key, entries)


@memory_fault("calls_neither_change_nor_keep_a_key_or_batch")
class PopsSubpathFromKey(MemoryStore):
    async def load(self, key):
        entries = await super().load(key)
        key.pop("subpath", None)
        return entries


@memory_fault("changing_a_returned_list_changes_nothing_stored")
class ReturnsItsOwnSummaries(MemoryStore):
    async def list_session_summaries(self, project_key):
        return [one for parts, one in self.summaries.items() if parts[0] == project_key]


@memory_fault("changing_a_returned_list_changes_nothing_stored")
class ReturnsItsOwnList(MemoryStore):
    async def load(self, key):
        return self.transcripts.get(self.encode_key(key))


@memory_fault("each_handle_sees_the_others_writes")
class CachesSubkeys(MemoryStore):
    def __init__(self, location):
        super().__init__(location)
        self.cache = {}

    async def append(self, key, entries):
        self.cache.clear()
        await super().append(key, entries)

    async def delete(self, key):
        self.cache.clear()
        await super().delete(key)

    async def list_subkeys(self, key):
        return list(self.cache.setdefault(json.dumps(key), await super().list_subkeys(key)))

"""Stores with wrong listings, modification times or summaries."""

import time
from datetime import datetime

from tests.frameworks.claude_agent.faults import memory_fault
from tests.frameworks.claude_agent.memory_store import MemoryStore


@memory_fault("list_sessions_has_each_main_transcript")
class ListsSessionsThatHaveOnlySubpaths(MemoryStore):
    async def list_sessions(self, project_key):
        mtimes = {one[1]: mtime for one, mtime in self.mtimes.items() if one[0] == project_key}
        return [{"session_id": id, "mtime": mtime} for id, mtime in mtimes.items()]


@memory_fault("list_subkeys_has_each_subpath")
class OmitsNestedSubpaths(MemoryStore):
    async def list_subkeys(self, key):
        return [subpath for subpath in await super().list_subkeys(key) if subpath.count("/") < 2]


@memory_fault(
    "list_sessions_is_not_truncated", "list_subkeys_is_not_truncated", "summaries_are_not_truncated"
)
class ListsFirstPageOnly(MemoryStore):
    async def list_sessions(self, project_key):
        return (await super().list_sessions(project_key))[:100]

    async def list_session_summaries(self, project_key):
        return (await super().list_session_summaries(project_key))[:100]

    async def list_subkeys(self, key):
        return (await super().list_subkeys(key))[:100]


@memory_fault("empty_append_creates_no_subkey")
class CreatesKeyOnEmptyAppend(MemoryStore):
    async def append(self, key, entries):
        self.transcripts.setdefault(self.encode_key(key), [])
        await super().append(key, entries)


@memory_fault("summaries_cover_each_main_transcript")
class FoldsSubpathsIntoSummary(MemoryStore):
    async def append(self, key, entries):
        await super().append(key, entries)
        if (main := (*self.encode_key(key)[:2], "")) in self.summaries:
            self.update_summary(main, key, entries)


@memory_fault("summary_folds_every_entry")
class MergesSummaryData(MemoryStore):
    """A cleared tag stays."""

    def update_summary(self, parts, key, entries):
        previous = self.summaries.get(parts, {"data": {}})["data"]
        super().update_summary(parts, key, entries)
        self.summaries[parts]["data"] = previous | self.summaries[parts]["data"]


@memory_fault("summary_folds_every_entry")
class FoldsFromOwnHandlesSummary(MemoryStore):
    has_appended = False

    def update_summary(self, parts, key, entries):
        if not self.has_appended:
            self.summaries.pop(parts, None)
        self.has_appended = True
        super().update_summary(parts, key, entries)


@memory_fault("mtime_is_the_write_time_in_milliseconds")
class UsesLocalTimeAsUtc(MemoryStore):
    def get_time(self, entries):
        return super().get_time(entries) + 3_600_000


@memory_fault("mtime_is_the_write_time_in_milliseconds")
class UsesEntryTimestamp(MemoryStore):
    def get_time(self, entries):
        if timestamp := entries[-1].get("timestamp"):
            return int(datetime.fromisoformat(timestamp).timestamp() * 1000)
        return super().get_time(entries)


@memory_fault("append_advances_mtime")
class KeepsCreationTime(MemoryStore):
    async def append(self, key, entries):
        mtimes = dict(self.mtimes)
        await super().append(key, entries)
        self.mtimes.update(mtimes)


@memory_fault("mtime_ignores_reads_and_other_sessions")
class LoadUpdatesMtime(MemoryStore):
    async def load(self, key):
        if (parts := self.encode_key(key)) in self.mtimes:
            self.mtimes[parts] = time.time_ns() // 10**6
        return await super().load(key)


@memory_fault("summary_is_not_stale_after_append")
class TruncatesSummaryMtime(MemoryStore):
    def update_summary(self, parts, key, entries):
        super().update_summary(parts, key, entries)
        self.summaries[parts]["mtime"] -= self.mtimes[parts] % 1000

"""Stores whose keys collide, or whose deletes remove too little or too much."""

from tests.frameworks.claude_agent.faults import file_fault, memory_fault
from tests.frameworks.claude_agent.memory_store import MemoryStore
from tests.frameworks.claude_agent.sqlite_store import SqliteStore


@memory_fault("generated_keys_are_distinct")
class KeepsLastSegmentOfSubpath(MemoryStore):
    def encode_key(self, key):
        *session, subpath = super().encode_key(key)
        return *session, subpath and f"subagents/{subpath.rpartition('/')[2]}"


class NormalizesProject(MemoryStore):
    """A subclass defines `normalize_project`, which every operation then applies."""

    def encode_key(self, key):
        return self.normalize_project(key["project_key"]), *super().encode_key(key)[1:]

    async def list_sessions(self, project_key):
        return await super().list_sessions(self.normalize_project(project_key))

    async def list_session_summaries(self, project_key):
        return await super().list_session_summaries(self.normalize_project(project_key))


@memory_fault("generated_keys_are_distinct")
class TruncatesProject(NormalizesProject):
    def normalize_project(self, project_key):
        return project_key[:200]


@memory_fault("portable_key_parts_are_distinct")
class ReplacesColonsInProject(NormalizesProject):
    def normalize_project(self, project_key):
        return project_key.replace(":", "_")


@memory_fault("other_key_parts_are_exact_or_refused")
class StripsProject(NormalizesProject):
    def normalize_project(self, project_key):
        return project_key.strip()


@memory_fault("joined_key_parts_are_distinct")
class JoinsPartsWithColons(MemoryStore):
    def encode_key(self, key):
        parts = super().encode_key(key)
        return next((one for one in self.transcripts if ":".join(one) == ":".join(parts)), parts)


@memory_fault("subpath_is_never_the_main_transcript")
class NamesMainTranscriptMain(MemoryStore):
    def encode_key(self, key):
        *session, subpath = super().encode_key(key)
        return *session, "" if subpath == "main" else subpath


@file_fault("key_parts_do_not_leave_the_location")
class UsesProjectAsPath(SqliteStore):
    def __init__(self, location):
        super().__init__(location)
        self.location = location

    async def append(self, key, entries):
        (self.location / f"{key['project_key']}.lock").touch()
        await super().append(key, entries)


@memory_fault("delete_removes_the_whole_session")
class DoesNotCascade(MemoryStore):
    def list_deleted_keys(self, parts):
        return [parts]


@memory_fault("delete_removes_the_whole_session")
class CascadesOnlyFromStoredMain(MemoryStore):
    def list_deleted_keys(self, parts):
        return super().list_deleted_keys(parts) if parts in self.transcripts else []


@memory_fault("delete_removes_the_whole_session")
class CascadesAcrossProjects(MemoryStore):
    def list_deleted_keys(self, parts):
        others = [one for one in self.transcripts if one[1] == parts[1] and one[2] and not parts[2]]
        return super().list_deleted_keys(parts) + others


@memory_fault("delete_removes_the_whole_session")
class HidesSummaryOfDeletedSession(MemoryStore):
    async def delete(self, key):
        summaries = dict(self.summaries)
        await super().delete(key)
        self.summaries.update(summaries)

    async def list_session_summaries(self, project_key):
        rows = await super().list_session_summaries(project_key)
        return [row for row in rows if (project_key, row["session_id"], "") in self.transcripts]


@memory_fault("delete_cascades_to_another_handles_subpaths")
class CascadesToOwnWritesOnly(MemoryStore):
    def __init__(self, location):
        super().__init__(location)
        self.written_keys = set()

    async def append(self, key, entries):
        self.written_keys.add(self.encode_key(key))
        await super().append(key, entries)

    def list_deleted_keys(self, parts):
        return self.written_keys.intersection(super().list_deleted_keys(parts)) | {parts}


@memory_fault("delete_removes_one_subpath", "delete_of_an_unknown_subpath_removes_nothing")
class DeletesSubpathsByPrefix(MemoryStore):
    def list_deleted_keys(self, parts):
        return [
            one for one in self.transcripts if one[:2] == parts[:2] and one[2].startswith(parts[2])
        ]


@memory_fault("delete_removes_one_subpath")
class DeletesSummaryWithSubpath(MemoryStore):
    async def delete(self, key):
        await super().delete(key)
        self.summaries.pop((*self.encode_key(key)[:2], ""), None)

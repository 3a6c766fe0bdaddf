"""A correct in-memory store, in small methods that a wrong store overrides."""

import json
import time
from collections import defaultdict
from copy import deepcopy

from claude_agent_sdk import fold_session_summary

from sessiontck import Adapter
from sessiontck.adapters.frameworks import claude_agent
from tests.faults import IN_MEMORY

_STORAGE = defaultdict(lambda: ({}, {}, {}))


def drop_storage(location):
    _STORAGE.pop(location, None)


class MemoryStore:
    def __init__(self, location):
        self.transcripts, self.mtimes, self.summaries = _STORAGE[location]

    def encode_key(self, key):
        return key["project_key"], key["session_id"], key.get("subpath", "")

    def get_time(self, entries):
        return time.time_ns() // 10**6

    def select_new_entries(self, parts, entries):
        uuids = {entry.get("uuid") for entry in self.transcripts.get(parts, ())} - {None}
        return [entry for entry in entries if entry.get("uuid") not in uuids]

    def update_summary(self, parts, key, entries):
        summary = fold_session_summary(self.summaries.get(parts), key, entries)
        self.summaries[parts] = summary | {"mtime": self.mtimes[parts]}

    def list_deleted_keys(self, parts):
        return [one for one in self.transcripts if parts in (one, (*one[:2], ""))]

    async def append(self, key, entries):
        parts = self.encode_key(key)
        if entries := self.select_new_entries(parts, json.loads(json.dumps(entries))):
            self.transcripts.setdefault(parts, []).extend(entries)
            self.mtimes[parts] = self.get_time(entries)
            if "subpath" not in key:
                self.update_summary(parts, key, entries)

    async def load(self, key):
        return json.loads(json.dumps(self.transcripts.get(self.encode_key(key))))

    async def list_sessions(self, project_key):
        return [
            {"session_id": session_id, "mtime": mtime}
            for (project, session_id, subpath), mtime in self.mtimes.items()
            if project == project_key and not subpath
        ]

    async def list_session_summaries(self, project_key):
        return [deepcopy(one) for parts, one in self.summaries.items() if parts[0] == project_key]

    async def delete(self, key):
        for parts in self.list_deleted_keys(self.encode_key(key)):
            for table in (self.transcripts, self.mtimes, self.summaries):
                table.pop(parts, None)

    async def list_subkeys(self, key):
        session = self.encode_key(key)[:2]
        return [parts[2] for parts in self.transcripts if parts[:2] == session and parts[2]]


class MinimalStore:
    """Only the required methods."""

    def __init__(self, location):
        store = MemoryStore(location)
        self.append, self.load = store.append, store.load


OPTIONS = {"lacks": IN_MEMORY, "cleanup": drop_storage}
adapter = Adapter("memory", transcript=claude_agent(MemoryStore), **OPTIONS)
minimal_adapter = Adapter("minimal", transcript=claude_agent(MinimalStore), **OPTIONS)

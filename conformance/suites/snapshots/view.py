"""Snapshots as a transcript: an append loads the session, adds entries and saves it."""

import os
from functools import cached_property

from sessiontck.conformance.kit import View
from sessiontck.conformance.suites.snapshots.support import get_turn_flush, make_snapshot
from sessiontck.spec.contracts.snapshots import FullSnapshotStore
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json


class SnapshotsView(View[FullSnapshotStore]):
    appends_in_constant_time = False  # Even an incremental save follows a whole load.
    shares_sessions = False  # A handle tracks one revision or cursor for each session.
    has_workspaces = True

    def append(self, session_id: str, messages: list[Message]) -> None:
        if not messages:
            return
        # The reply is not mutated, because the store may still reference it.
        loaded = self._load_or_empty(session_id)
        entries = list(loaded["entries"])
        # Concurrent clients, also in other processes, must not generate the same entry id.
        prefix = os.urandom(6).hex()
        for n, message in enumerate(messages):
            entry = {"type": "message", "id": f"{prefix}-{n}", "message": message, "timestamp": 1}
            entries.append(entry | {"parentId": entries[-1]["id"]} if entries else entry)
        metadata = loaded["metadata"] | {"messageCount": len(entries)}
        leaf_id = entries[-1]["id"]
        self.store.save(loaded | {"entries": entries, "metadata": metadata, "leafId": leaf_id})

    def read(self, session_id: str) -> list[Message]:
        entries = self._load_or_empty(session_id)["entries"]
        return [entry.get("message", entry) for entry in entries]

    def delete(self, session_id: str) -> None:
        self.store.delete(session_id)

    def list_ids(self) -> list[str]:
        return self.store.list()

    @cached_property
    def rewrites(self) -> bool:
        """Also true without a `turn_flush`, so that no incremental guarantee is assumed."""
        return get_turn_flush(self.store) != "incremental"

    def is_archive(self, relative_path: str) -> bool:
        return relative_path.endswith(".jsonl.gz")

    def _load_or_empty(self, id: str) -> Json:
        return self.store.load(id) or make_snapshot([], id, createdAt=1, lastActiveAt=1)

"""Rows as a transcript: each message is the data of one entry."""

import os
from functools import cached_property

from sessiontck.conformance.kit import Unsupported, View, try_call
from sessiontck.conformance.suites.rows.support import make_session
from sessiontck.spec.contracts.rows import EntryInput, FullRowStore
from sessiontck.spec.contracts.transcript import Message


class RowsView(View[FullRowStore]):
    allows_empty_id = False  # It violates the row's schema.

    def append(self, session_id: str, messages: list[Message]) -> None:
        if not messages:
            return
        # Concurrent clients, also in other processes, must not generate the same entry id.
        prefix = os.urandom(6).hex()
        entries: list[EntryInput] = [
            {"entryId": f"{prefix}-{n}", "type": "message", "data": message, "createdAt": 1}
            for n, message in enumerate(messages)
        ]
        if self.store.get_session(session_id) is None:
            self.store.create_session(make_session(session_id, createdAt=1, lastActiveAt=1))
        if len(entries) > 1 and self.batches:
            self.store.append_entries(session_id, entries)
        else:
            for entry in entries:
                self.store.append_entry(session_id, entry)

    def read(self, session_id: str) -> list[Message]:
        return [row["data"] for row in self.store.load_entries(session_id)]

    def read_tail(self, session_id: str, count: int) -> list[Message]:
        return [row["data"] for row in self.store.load_tail_entries(session_id, count)]

    def delete(self, session_id: str) -> None:
        self.store.delete_session(session_id)

    def list_ids(self) -> list[str]:
        return self.store.list_all_session_ids()

    @cached_property
    def batches(self) -> bool:
        """Probe `append_entries`, which may exist but raise `NotImplementedError`."""
        try:
            try_call(self.store.append_entries, "no-such-session", [])
        except Unsupported:
            return False
        return True

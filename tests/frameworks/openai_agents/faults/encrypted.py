"""Faults of an `EncryptedSession`, whose unreadable records need no damage hook."""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents.extensions.memory import EncryptedSession

from tests.frameworks.openai_agents.faults.sequential import memory_fault
from tests.frameworks.openai_agents.sessions import MemorySession


@memory_fault(caught_by=["pop_item_with_a_wrong_key_removes_nothing"])
def pop_discards_what_it_cannot_decrypt(location, session_id):
    """The SDK authenticates before it removes only in its own stores."""
    return EncryptedSession(session_id, MemorySession(location, session_id), "test key")


class LimitBeforeDecryption(EncryptedSession):
    async def get_items(self, limit=None):
        return self._unwrap_valid_items(await self.underlying_session.get_items(limit))


@memory_fault(caught_by=["get_items_fills_its_limit_past_unreadable_records"], damage=None)
def limit_counts_undecryptable_records(location, session_id):
    return LimitBeforeDecryption(session_id, MemorySession(location, session_id), "test key")

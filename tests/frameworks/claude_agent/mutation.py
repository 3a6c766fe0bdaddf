"""The SDK's reference store and conformance kit, for `tests.frameworks.mutation`."""

import asyncio

from claude_agent_sdk._internal import session_store
from claude_agent_sdk.testing import run_session_store_conformance

from sessiontck import Adapter
from sessiontck.adapters.frameworks import claude_agent
from tests.faults import IN_MEMORY

# The protocol's methods and what they call. The class's test helpers are outside the protocol.
_METHODS = (
    "__init__ _next_mtime append load list_sessions list_session_summaries delete list_subkeys"
)
DEFINITIONS = {
    session_store: ["_key_to_string", *(f"InMemorySessionStore.{one}" for one in _METHODS.split())]
}

_stores = {}


def open_store(location):
    return _stores.setdefault(location, session_store.InMemorySessionStore())


adapter = Adapter("mutant", transcript=claude_agent(open_store), lacks=IN_MEMORY)


def iter_own_failures():
    try:
        asyncio.run(run_session_store_conformance(session_store.InMemorySessionStore))
    except Exception:
        yield "run_session_store_conformance"

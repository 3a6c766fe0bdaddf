# mypy: ignore-errors
"""The Claude Agent SDK's InMemorySessionStore. Needs: pip install claude-agent-sdk"""

from claude_agent_sdk import InMemorySessionStore

from sessiontck import Adapter
from sessiontck.adapters.frameworks import claude_agent

stores = {}


def open_store(location):
    # To test your own SessionStore, return it here. Keep its data under, or named after,
    # `location`: the same location must give the same data.
    return stores.setdefault(location, InMemorySessionStore())


adapter = Adapter(
    "claude-memory",
    transcript=claude_agent(open_store),
    # Guarantees that an in-memory store lacks. Remove those that yours provides.
    lacks=["durable", "crash_safe", "processes", "local_files"],
    cleanup=lambda location: stores.pop(location, None),
)

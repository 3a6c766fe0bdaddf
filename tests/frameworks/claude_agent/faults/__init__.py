"""Wrong `SessionStore`s."""

from sessiontck.adapters.frameworks import claude_agent
from tests.faults import fault
from tests.frameworks.claude_agent.memory_store import OPTIONS


def memory_fault(*caught_by, racy=False):
    return fault("claude_agent", bridge=claude_agent, caught_by=caught_by, racy=racy, **OPTIONS)


def file_fault(*caught_by):
    return fault("claude_agent", bridge=claude_agent, caught_by=caught_by)

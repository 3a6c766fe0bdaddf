"""Bridges: each turns a factory of a framework's own store type into a transcript factory.

A bridge wraps messages in the framework's envelope and repairs nothing. It adds no retry, copy or
validation, and no lock around a store's calls. Importing this package imports no framework.
"""

from sessiontck.adapters.frameworks.adk_services import google_adk
from sessiontck.adapters.frameworks.claude_stores import claude_agent
from sessiontck.adapters.frameworks.langchain_stores import langchain
from sessiontck.adapters.frameworks.langgraph_savers import langgraph
from sessiontck.adapters.frameworks.llama_index_stores import llama_index
from sessiontck.adapters.frameworks.openai_sessions import openai_agents
from sessiontck.adapters.frameworks.strands_stores import strands

__all__ = [
    "claude_agent",
    "google_adk",
    "langchain",
    "langgraph",
    "llama_index",
    "openai_agents",
    "strands",
]

"""The session contract: a conversation as a tree in memory, and the store of such trees."""

from sessiontck.reference.session.live import Session
from sessiontck.reference.session.store import SessionStore

__all__ = ["Session", "SessionStore"]

"""The lifecycle contract: the storage-independent logic and the in-memory store."""

from sessiontck.reference.lifecycle.memory import MemoryLifecycle

__all__ = ["MemoryLifecycle"]

"""The rows contract: the storage-independent logic and the in-memory store."""

from sessiontck.reference.rows.memory import MemoryRows

__all__ = ["MemoryRows"]

"""The error types that a store raises.

The kit matches them by class name, so a store may define its own instead of importing these.
"""


class StoreError(Exception):
    """The base class of the errors that the built-in stores raise."""


class InvalidInput(StoreError):
    """The arguments violate a schema or a limit. Nothing was changed."""


class NotFound(StoreError):
    """The operation requires an item that does not exist."""


class Conflict(StoreError):
    """The write is based on stale state. Nothing was changed."""


class Corrupt(StoreError):
    """Stored data cannot be read. Its bytes are preserved until it is deleted."""


class LeaseDenied(StoreError):
    """Another writer holds the session's write lease. Nothing was changed."""

    def __init__(self, session_id: str) -> None:
        super().__init__(session_id)
        self.session_id = session_id

    def __str__(self) -> str:
        return f"another writer holds the lease on session {self.session_id!r}"


class Unavailable(StoreError):
    """The storage could not be reached or written. A write is applied fully or not at all."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class NotInstalled(ImportError):
    """A backend needs an extra that is not installed. The message says how to install it."""

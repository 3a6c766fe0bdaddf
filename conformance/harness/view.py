"""`View` adapts a storage contract to a transcript, so that the common checks are written once.

A view only translates: it copies no message, repairs nothing, and keeps no state that could
hide a fault.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, TypeVar

from sessiontck.spec.contracts.transcript import Message

if TYPE_CHECKING:
    import typing_extensions

    Store = typing_extensions.TypeVar("Store", covariant=True, default=object)
    """A contract's protocol. Python 3.11 has no defaults for type variables."""
else:
    Store = TypeVar("Store", covariant=True)


class View(ABC, Generic[Store]):
    def __init__(self, store: Store) -> None:
        self.store = store

    @abstractmethod
    def append(self, session_id: str, messages: list[Message]) -> None:
        """Append `messages`, including duplicates. Create the session if it is absent."""

    @abstractmethod
    def read(self, session_id: str) -> list[Message]:
        """Return every message in order, or [] if the session is absent."""

    @abstractmethod
    def delete(self, session_id: str) -> None:
        """Remove the session, so that it reads as empty."""

    @abstractmethod
    def list_ids(self) -> list[str]:
        """Return the ids of at least the sessions that have messages."""

    def read_tail(self, session_id: str, count: int) -> list[Message] | None:
        """Return the last `count` messages, or None if the contract has no bounded read."""
        return None

    @property
    def batches(self) -> bool:
        """Whether `append` stores its messages in one write, as `atomic_batch` covers."""
        return True

    @property
    def rewrites(self) -> bool:
        """Whether `append` replaces the whole session, so that racing writers need `conflicts`."""
        return False

    @property
    def appends_in_constant_time(self) -> bool:
        """Whether `append` can cost the same however long the session is."""
        return not self.rewrites

    @property
    def shares_sessions(self) -> bool:
        """Whether callers of one handle may append to one session concurrently."""
        return True

    @property
    def allows_empty_id(self) -> bool:
        """Whether "" is valid input as a session id, which a store then refuses or keeps."""
        return True

    @property
    def may_list_empty_sessions(self) -> bool:
        """Whether `list_ids` may include a session that a refused write left without messages."""
        return True

    @property
    def has_workspaces(self) -> bool:
        """Whether the factory's `workspace` option selects a separate set of sessions."""
        return False

    @property
    def archives_on_delete(self) -> bool:
        """Whether `delete` always keeps the session's text in an archive."""
        return False

    def is_archive(self, relative_path: str) -> bool:
        """Whether the file at `relative_path` may keep a deleted session's text."""
        return False

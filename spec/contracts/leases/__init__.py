"""The lease contract: at most one writer may modify a session."""

from pathlib import Path
from typing import NotRequired, Protocol, TypedDict

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import BOOLEAN, make_ref

STALE_MS = 60_000
RENEW_EVERY_MS = 10_000


class LeaseInspection(TypedDict):
    """The state of a session's lock. Unknown fields are omitted."""

    locked: bool
    pid: NotRequired[int]
    hostname: NotRequired[str]
    alive: NotRequired[bool]
    mtimeAgoMs: NotRequired[float]


class LeaseOptions(TypedDict, total=False):
    """The keywords of a lease factory."""

    stale_ms: int
    renew_every_ms: int
    install_exit_hook: bool


class WriteLeases(Protocol):
    """A lease manager: one writer, which may hold leases on any number of sessions."""

    def acquire(self, session_id: str) -> bool:
        """Acquire or confirm the lease without blocking. False if another manager holds it."""

    def release(self, session_id: str) -> None:
        """Release the lease, if this manager still holds it."""

    def release_all(self) -> None:
        """Release every lease that this manager still holds."""

    def is_owner(self, session_id: str) -> bool:
        """Whether the stored lease is this manager's."""

    def peek_locked_by_other(self, session_id: str) -> bool:
        """Whether another manager's lease would make `acquire` fail. Read-only."""

    def inspect(self, session_id: str) -> LeaseInspection:
        """Describe the lock, stale or not. Read-only."""

    def force_release(self, session_id: str) -> None:
        """Remove the lease, whichever manager holds it."""

    def close(self) -> None:
        """Release everything, and never acquire again."""


OPERATIONS = {
    "acquire": Operation(BOOLEAN, writes=True),
    "release": Operation(writes=True),
    "release_all": Operation(writes=True),
    "is_owner": Operation(BOOLEAN),
    "peek_locked_by_other": Operation(BOOLEAN),
    "inspect": Operation(make_ref("lease-inspection")),
    "force_release": Operation(writes=True),
    "close": Operation(writes=True),
}

CONTRACT = Contract("leases", WriteLeases, OPERATIONS, Path(__file__).with_name("requirements.md"))

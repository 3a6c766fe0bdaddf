"""The lease manager for a store with a single writer."""

from sessiontck.reference.closing import Closing
from sessiontck.spec.contracts.leases import LeaseInspection


class NoopLeaseManager(Closing):
    """Grants every lease, even after `close`, and touches no file."""

    def acquire(self, session_id: str) -> bool:
        return True

    def release(self, session_id: str) -> None:
        pass

    def release_all(self) -> None:
        pass

    def is_owner(self, session_id: str) -> bool:
        return True

    def peek_locked_by_other(self, session_id: str) -> bool:
        return False

    def inspect(self, session_id: str) -> LeaseInspection:
        return {"locked": False}

    def force_release(self, session_id: str) -> None:
        pass

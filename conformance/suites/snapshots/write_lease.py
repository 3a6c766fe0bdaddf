"""With the `write_lease` option, every write requires the lease."""

from sessiontck.conformance.kit import (
    BackendError,
    Violation,
    assert_json_equal,
    assert_raises,
    check,
    is_error_kind,
    require,
)
from sessiontck.conformance.suites.snapshots.support import SnapshotsCase, make_snapshot
from sessiontck.spec.contracts.leases import LeaseInspection
from sessiontck.spec.contracts.snapshots import FullSnapshotStore
from sessiontck.spec.errors import LeaseDenied
from sessiontck.spec.values import deep_copy


class _FakeLeases:
    """A lease manager that grants every session but those in `foreign_ids`."""

    def __init__(self) -> None:
        self.foreign_ids: set[str] = set()
        self.acquired_ids: set[str] = set()

    def __repr__(self) -> str:
        return "<a lease manager>"

    def acquire(self, session_id: str) -> bool:
        if session_id not in self.foreign_ids:
            self.acquired_ids.add(session_id)
        return self.is_owner(session_id)

    def is_owner(self, session_id: str) -> bool:
        return session_id in self.acquired_ids - self.foreign_ids

    def peek_locked_by_other(self, session_id: str) -> bool:
        return session_id in self.foreign_ids

    def inspect(self, session_id: str) -> LeaseInspection:
        return {"locked": session_id in self.acquired_ids | self.foreign_ids}

    def release(self, session_id: str = "") -> None:
        """Do nothing: only the check changes lease ownership."""

    release_all = force_release = close = release


_WRITES = ["save", "delete", "archive_session", "restore_archived_session"]


@check("snapshots.lease-gate", each={operation: operation for operation in _WRITES})
def write_without_the_lease_is_denied(case: SnapshotsCase, operation: str) -> None:
    leases = _FakeLeases()
    store = case.open(write_lease=leases)
    if operation == "restore_archived_session":
        store.save(make_snapshot("m1 m2", id="leased"))
        store.archive_session("leased")
        store.delete("leased")
    store.save(make_snapshot("m1", id="leased"))
    argument = make_snapshot("m1 m2", id="leased", title="T") if operation == "save" else "leased"
    leases.foreign_ids.add("leased")
    case.add_note("another manager takes the lease over")
    _assert_denied(store, operation, deep_copy(argument))
    if operation == "save":
        _assert_denied(store, operation, make_snapshot("m1", id="leased", title="No new entry"))
    assert_json_equal(store.load("leased"), make_snapshot("m1", id="leased"))
    store.save(make_snapshot("m1", id="free"))
    if operation == "save":
        leases.foreign_ids.add("new")
        with assert_raises(LeaseDenied):
            store.save(make_snapshot("m1", id="new"))
        assert_json_equal(store.load("new"), None)
    leases.foreign_ids.clear()
    leases.acquired_ids.clear()
    case.add_note("the lease is free again")
    getattr(store, operation)(argument)
    require("leased" in leases.acquired_ids, f"{operation} succeeded without acquiring the lease")


def _assert_denied(store: FullSnapshotStore, operation: str, argument: object) -> None:
    try:
        getattr(store, operation)(argument)
    except BackendError as failure:
        if not is_error_kind(failure, LeaseDenied):
            raise
        error = failure.__cause__
        attributes = [*getattr(error, "__dict__", {}).values(), error]
        require(any("leased" in str(item) for item in attributes), "LeaseDenied names no session")
    else:
        raise Violation(f"{operation} returned, but must raise LeaseDenied")

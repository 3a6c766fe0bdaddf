"""The argument validation that whole and incremental snapshot stores share."""

from collections.abc import Callable

from sessiontck.reference.codec import check_id
from sessiontck.reference.limits import check_schema
from sessiontck.reference.rows.rules import resolve_workspace
from sessiontck.spec.contracts.session import Entry, Snapshot
from sessiontck.spec.contracts.snapshots import Workspace
from sessiontck.spec.errors import InvalidInput


def make_workspace_getter(workspace: Workspace) -> Callable[[], str]:
    """A fixed `workspace` is validated once. A callable is called and validated on each use."""
    if callable(workspace):
        return lambda: resolve_workspace(workspace())
    key = resolve_workspace(workspace)
    return lambda: key


def get_snapshot_id(snapshot: Snapshot) -> str:
    """Return the id of `snapshot`, after validating only its top-level structure."""
    if not isinstance(snapshot, dict) or not isinstance(snapshot.get("entries"), list):
        raise InvalidInput("a snapshot must be an object with a list of entries")
    return check_id(snapshot.get("id"), "session id")


def require_snapshot(snapshot: Snapshot) -> None:
    """Reject a schema violation or a duplicate entry id. Stripped entries are accepted."""
    check_schema("live-snapshot", snapshot)
    seen: set[str] = set()
    for entry in snapshot["entries"]:
        if entry["id"] in seen:
            raise InvalidInput(f"the entry id {entry['id']!r} is used twice")
        seen.add(entry["id"])


def make_stripped_error(entry: Entry) -> InvalidInput:
    return InvalidInput(f"entry {entry['id']!r} is stripped; hydrate it before saving it")

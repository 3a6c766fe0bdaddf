"""The in-memory backend: the reference stores, shared by location within one process."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sessiontck.reference.lifecycle import MemoryLifecycle
from sessiontck.reference.rows import MemoryRows
from sessiontck.reference.session import Session, SessionStore
from sessiontck.reference.snapshots.whole import MemoryStorage, Shelf, WholeSnapshots
from sessiontck.reference.sources import Clock, NewId, now_ms, random_id
from sessiontck.reference.transcripts import MemoryTranscripts
from sessiontck.spec.contracts.snapshots import Workspace

_T = TypeVar("_T")

_lock = threading.Lock()
_stored: dict[Path, dict[object, Any]] = {}


def open_transcripts(location: Path) -> MemoryTranscripts:
    return get_shared(location, MemoryTranscripts)


def open_session_store(
    location: Path, *, clock: Clock = now_ms, new_id: NewId = random_id
) -> SessionStore:
    sessions = get_shared(location, dict[str, Session])
    return SessionStore(clock=clock, new_id=new_id, sessions=sessions)


def open_snapshots(location: Path, *, workspace: Workspace = None) -> WholeSnapshots:
    return WholeSnapshots(Shelf(get_shared(location, MemoryStorage)), workspace=workspace)


def open_rows(location: Path) -> MemoryRows:
    return get_shared(location, MemoryRows)


def open_lifecycle(location: Path) -> MemoryLifecycle:
    return get_shared(location, MemoryLifecycle)


def get_shared(location: Path, factory: Callable[[], _T]) -> _T:
    """Return the cached result of `factory` for `location`, calling it on first use."""
    with _lock:
        objects = _stored.setdefault(Path(location).absolute(), {})
        if factory not in objects:
            objects[factory] = factory()
        instance: _T = objects[factory]
        return instance


def delete_location(location: Path) -> None:
    """Delete everything that is stored for `location`."""
    with _lock:
        _stored.pop(Path(location).absolute(), None)

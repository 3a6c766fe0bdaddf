"""The adapters of the local built-in backends, which the entry points refer to."""

from collections.abc import Callable, Iterable
from pathlib import Path

from sessiontck.adapters import damage
from sessiontck.adapters import memory as in_memory
from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.file.snapshots import FileSnapshots
from sessiontck.adapters.file.transcripts import FileTranscripts
from sessiontck.adapters.leases import LeaseManager
from sessiontck.adapters.sqlite import stores
from sessiontck.spec.adapter import Adapter, Factory


def make_adapter(
    name: str,
    *,
    lacks: Iterable[str] = (),
    cleanup: Callable[[Path], object] | None = None,
    **factories: Factory,
) -> Adapter:
    """Return an adapter for built-in stores, with a `damage` hook for each stored contract."""
    stored = [key for key in factories if key != "session"]  # A live session stores nothing.
    hooks = {key: damage.make_hook(factories[key]) for key in stored}
    return Adapter(name, lacks=lacks, cleanup=cleanup, damage=hooks, **factories)


memory = make_adapter(
    "memory",
    transcript=in_memory.open_transcripts,
    session=in_memory.open_session_store,
    snapshots=in_memory.open_snapshots,
    rows=in_memory.open_rows,
    lifecycle=in_memory.open_lifecycle,
    lacks=["durable", "crash_safe", "processes", "local_files"],
    cleanup=in_memory.delete_location,
)

file = make_adapter(
    "file",
    transcript=FileTranscripts,
    snapshots=FileSnapshots,
    leases=LeaseManager,
    lifecycle=FileLifecycle,
)

sqlite = make_adapter(
    "sqlite",
    transcript=stores.SqliteTranscripts,
    snapshots=stores.SqliteSnapshots,
    rows=stores.SqliteRows,
    leases=LeaseManager,
    lifecycle=stores.SqliteLifecycle,
)

"""The built-in stores' `damage` hooks, each of which corrupts one stored record."""

import os
from functools import partial, singledispatch
from pathlib import Path

from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.file.log import Log
from sessiontck.adapters.file.transcripts import FileTranscripts
from sessiontck.adapters.leases import LeaseManager
from sessiontck.adapters.sql.lifecycle import SqlLifecycle
from sessiontck.adapters.sql.rows import SqlRows
from sessiontck.adapters.sql.transcripts import SqlTranscripts
from sessiontck.reference.codec import to_key
from sessiontck.reference.lifecycle import MemoryLifecycle
from sessiontck.reference.rows import MemoryRows
from sessiontck.reference.rows.rules import make_not_found
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.reference.snapshots.whole import Shelf, WholeSnapshots
from sessiontck.reference.transcripts import MemoryTranscripts
from sessiontck.spec.adapter import Damage, Factory
from sessiontck.spec.contracts.rows import DEFAULT_WORKSPACE


def make_hook(factory: Factory) -> Damage:
    """Return an adapter's `damage` hook for `factory`, which opens a built-in store."""
    return partial(_open_and_corrupt, factory)


def _open_and_corrupt(factory: Factory, location: Path, id: str) -> None:
    with factory(location) as store:
        corrupt_record(store, id)


@singledispatch
def corrupt_record(store: object, id: str) -> None:
    """Make one record of the session or key `id` unreadable."""
    raise TypeError(f"{type(store).__name__} is not a built-in store")


# Transcripts: the session's last message


@corrupt_record.register
def _(store: MemoryTranscripts, id: str) -> None:
    store.records[id][-1] = store.records[id][-1][:-1]


@corrupt_record.register
def _(store: FileTranscripts, id: str) -> None:
    with store.lock_log(id) as log:
        corrupt_log(log)


@corrupt_record.register
def _(store: SqlTranscripts, id: str) -> None:
    store.database.execute(
        """UPDATE messages SET message = substr(message, 2) WHERE session_id = ?
        AND seq = (SELECT max(seq) FROM messages WHERE session_id = ?)""",
        [to_key(id)] * 2,
    )


# Rows: the session's last entry, or its own row if it has none


@corrupt_record.register
def _(store: MemoryRows, id: str) -> None:
    if entries := store.sessions[id].entries:
        entries[len(entries) - 1] = entries[len(entries) - 1][1:]
    else:
        store.session_rows[id] = store.session_rows[id][1:]


@corrupt_record.register
def _(store: SqlRows, id: str) -> None:
    key = to_key(id)
    if not store.database.execute(
        """UPDATE session_entries SET body = substr(body, 2) WHERE session_id = ?
        AND seq = (SELECT entry_count - 1 FROM sessions WHERE id = ?)""",
        (key, key),
    ):
        store.database.execute("UPDATE sessions SET body = substr(body, 2) WHERE id = ?", (key,))


# Snapshots


@corrupt_record.register
def _(store: IncrementalSnapshots, id: str) -> None:
    corrupt_record(store.rows, id)


@corrupt_record.register
def _(store: WholeSnapshots, id: str) -> None:
    corrupt_record(store.shelf, id)


@corrupt_record.register
def _(store: Shelf, id: str) -> None:
    with store.storage.locked(DEFAULT_WORKSPACE, id):
        if (record := store.storage.read(DEFAULT_WORKSPACE, id)) is None:
            raise make_not_found(id)
        store.storage.write(DEFAULT_WORKSPACE, id, record._replace(body=record.body[1:]))


# Lifecycle: the key's record or, if there is none, the last event of the transcript with that id


@corrupt_record.register
def _(store: MemoryLifecycle, id: str) -> None:
    with store.transaction(writes=True) as tables:
        if id in tables.stored:
            tables.stored[id] = tables.stored[id]._replace(data=b"\xff")
        else:
            tables._events[id][-1] = b"\xff"


@corrupt_record.register
def _(store: FileLifecycle, id: str) -> None:
    with store.transaction(writes=True) as tables:
        log = tables.get_record_log(id)
        corrupt_log(log if log.path.exists() else tables._get_transcript_log(id))


@corrupt_record.register
def _(store: SqlLifecycle, id: str) -> None:
    data, key = b'{"\xff', to_key(id)
    if not store.database.execute(
        "UPDATE session_entries SET entry_json = ? WHERE session_key = ?", [data, key]
    ):
        store.database.execute(
            """UPDATE transcript_events SET event_json = ? WHERE session_id = ?
            AND seq = (SELECT max(seq) FROM transcript_events WHERE session_id = ?)""",
            [data, key, key],
        )


# Leases: the session's lock


@corrupt_record.register
def _(store: LeaseManager, id: str) -> None:
    for lock in store.files.read(id):
        with lock.path.open("r+b") as file:
            file.write(b"\xff\x00damaged")


def corrupt_log(log: Log) -> None:
    """Overwrite the end of the last record."""
    with log.path.open("r+b") as file:
        file.seek(-len(b"}]\n"), os.SEEK_END)
        file.write(b"\xff")

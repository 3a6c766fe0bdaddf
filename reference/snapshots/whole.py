"""Snapshots that each save replaces whole, with revisions to reject a stale save.

Three layers: a `Storage` stores bytes, the stateless `Shelf` validates and compares revisions, and
`WholeSnapshots` is one caller's handle, which tracks the last revision of each session.
"""

import builtins
import threading
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import NamedTuple, Protocol, TypedDict

import msgspec

from sessiontck.reference import codec
from sessiontck.reference.closing import Closing
from sessiontck.reference.limits import encode_record, read_intact, split_entry
from sessiontck.reference.paging import list_recent_ids, paginate
from sessiontck.reference.session.tree import is_stripped
from sessiontck.reference.snapshots import rules
from sessiontck.reference.snapshots.leaf_guard import LeafGuard
from sessiontck.spec.contracts.session import Page, PageOptions, Snapshot
from sessiontck.spec.contracts.snapshots import TurnFlush, Workspace
from sessiontck.spec.errors import Conflict, Corrupt
from sessiontck.spec.values import Json, same

_LOCK_COUNT = 16
_MAX_ABSENT_SESSIONS = 1024


class StoredSnapshot(NamedTuple):
    """Two lines of JSON: a `Header`, which is all that a listing reads, and the snapshot."""

    header: bytes
    body: bytes


class Header(TypedDict):
    id: str
    revision: str
    crc32: int
    createdAt: int
    lastActiveAt: int
    entryCount: int
    archived: bool


class RevisedSnapshot(NamedTuple):
    snapshot: Snapshot
    revision: str


class Storage(Protocol):
    """Records by workspace and id. A reader never sees part of a write."""

    def locked(self, workspace: str, session_id: str) -> AbstractContextManager[object]:
        """Exclude other writers of this record. `write` and `remove` are called under this lock."""

    def read(self, workspace: str, session_id: str) -> StoredSnapshot | None: ...
    def write(self, workspace: str, session_id: str, record: StoredSnapshot) -> None: ...
    def remove(self, workspace: str, session_id: str) -> bool: ...
    def headers(self, workspace: str) -> Iterable[bytes]: ...
    def close(self) -> None: ...


class Revisions(Protocol):
    """The backend of a handle: a `Shelf`, or the client of a server that hosts one."""

    def get(self, workspace: str, session_id: str) -> RevisedSnapshot | None: ...
    def put(self, workspace: str, snapshot: Snapshot, expected: str | None) -> str: ...
    def delete(self, workspace: str, session_id: str) -> bool: ...
    def list(self, workspace: str) -> builtins.list[str]: ...
    def list_paginated(self, workspace: str, options: PageOptions) -> Page[str]: ...
    def list_recent_meta(self, workspace: str, limit: int) -> builtins.list[str]: ...
    def close(self) -> None: ...


class Shelf:
    """The snapshots of every workspace, each with a revision that is never reused."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage

    def get(self, workspace: str, session_id: str) -> RevisedSnapshot | None:
        if (record := self.storage.read(*_make_key(workspace, session_id))) is None:
            return None
        revision = _read_revision(record, session_id)
        return RevisedSnapshot(codec.decode(record.body), revision)

    def put(self, workspace: str, snapshot: Snapshot, expected: str | None) -> str:
        """Store the snapshot if the revision is `expected` (None: absent), and return the new one.

        If the stored content is equal already, nothing is written and its revision is returned.
        """
        key = _make_key(workspace, session_id := rules.get_snapshot_id(snapshot))
        body = _encode_snapshot(snapshot)
        with self.storage.locked(*key):
            if (stored := self.storage.read(*key)) is not None:
                current = _read_revision(stored, session_id)
                stale = current != expected
                if stored.body == body or (stale and same(codec.decode(stored.body), snapshot)):
                    return current
                if stale:
                    raise Conflict(f"another writer has saved session {session_id!r}; load it")
            elif expected is not None:
                raise Conflict(f"another writer has deleted session {session_id!r}")
            header = _make_header(snapshot, body)
            self.storage.write(*key, StoredSnapshot(codec.encode(header), body))
        return header["revision"]

    def delete(self, workspace: str, session_id: str) -> bool:
        key = _make_key(workspace, session_id)
        with self.storage.locked(*key):
            return self.storage.remove(*key)

    def list(self, workspace: str) -> builtins.list[str]:
        return sorted(self._read_headers(workspace))

    def list_paginated(self, workspace: str, options: PageOptions) -> Page[str]:
        return paginate(self._read_headers(workspace), options)

    def list_recent_meta(self, workspace: str, limit: int) -> builtins.list[str]:
        return list_recent_ids(self._read_headers(workspace).values(), limit)

    def close(self) -> None:
        self.storage.close()

    def _read_headers(self, workspace: str) -> dict[str, Header]:
        lines = self.storage.headers(codec.check_id(workspace, "workspace key"))
        return {header["id"]: header for header in read_intact(_read_header, lines)}


class WholeSnapshots(Closing):
    """A handle on one workspace. A save raises `Conflict` rather than lose an update."""

    turn_flush: TurnFlush = "snapshot"

    def __init__(self, shelf: Revisions, *, workspace: Workspace = None) -> None:
        self._workspace = rules.make_workspace_getter(workspace)
        self.shelf = shelf
        self._revisions: dict[tuple[str, str], str] = {}
        self._guards: dict[tuple[str, str], LeafGuard] = {}
        # Bounded, so that loads of unknown ids do not grow the handle.
        self._get_absent_guard = lru_cache(_MAX_ABSENT_SESSIONS)(lambda _: LeafGuard())
        self._locks = [threading.Lock() for _ in range(_LOCK_COUNT)]

    def close(self) -> None:
        self.shelf.close()

    def save(self, snapshot: Snapshot) -> None:
        key = self._workspace(), rules.get_snapshot_id(snapshot)
        with self._get_lock(key):
            guard = self._get_guard(key)
            try:
                self._require_leaf(key, snapshot, guard.get_protected_leaf())
                revision = self.shelf.put(key[0], snapshot, self._revisions.get(key))
            except Conflict:
                guard.record_conflict()
                raise
            guard.record_save(revision, snapshot)
            self._revisions[key], self._guards[key] = revision, guard

    def load(self, session_id: str) -> Snapshot | None:
        key = _make_key(self._workspace(), session_id)
        with self._get_lock(key):
            guard = self._get_guard(key)
            if (stored := self.shelf.get(*key)) is None:
                guard.record_load(None, None)
                self._revisions.pop(key, None)
                return None
            guard.record_load(stored.revision, stored.snapshot)
            self._revisions[key], self._guards[key] = stored.revision, guard
            return stored.snapshot

    def delete(self, session_id: str) -> bool:
        key = _make_key(self._workspace(), session_id)
        with self._get_lock(key):
            existed = self.shelf.delete(*key)
            self._revisions.pop(key, None)
            if guard := self._guards.pop(key, None):
                guard.reset_state()
            return existed

    def list(self) -> builtins.list[str]:
        return self.shelf.list(self._workspace())

    def list_paginated(self, options: PageOptions) -> Page[str]:
        return self.shelf.list_paginated(self._workspace(), options)

    def list_recent_meta(self, limit: int) -> builtins.list[str]:
        return self.shelf.list_recent_meta(self._workspace(), limit)

    def _get_guard(self, key: tuple[str, str]) -> LeafGuard:
        return self._guards.get(key) or self._get_absent_guard(key)

    def _require_leaf(self, key: tuple[str, str], snapshot: Snapshot, leaf_id: str | None) -> None:
        """Raise `Conflict` if `snapshot` lacks the entry `leaf_id` and is not what is stored."""
        entries = snapshot["entries"]
        if leaf_id is None or any(isinstance(e, dict) and e.get("id") == leaf_id for e in entries):
            return
        _encode_snapshot(snapshot)  # InvalidInput takes precedence: no reload would resolve it.
        if (stored := self.shelf.get(*key)) and not same(stored.snapshot, snapshot):
            raise Conflict(
                f"saving session {key[1]!r} would drop the leaf {leaf_id!r}, which was stored "
                "after this handle served two loads of one revision; load it and save again"
            )

    def _get_lock(self, key: tuple[str, str]) -> AbstractContextManager[object]:
        """Without this lock, a slow load could overwrite the revision of a later save."""
        return self._locks[hash(key) % _LOCK_COUNT]


class MemoryStorage:
    def __init__(self) -> None:
        self.records: dict[str, dict[str, StoredSnapshot]] = {}
        self._lock = threading.Lock()

    def locked(self, workspace: str, session_id: str) -> AbstractContextManager[object]:
        return self._lock

    def read(self, workspace: str, session_id: str) -> StoredSnapshot | None:
        return self.records.get(workspace, {}).get(session_id)

    def write(self, workspace: str, session_id: str, record: StoredSnapshot) -> None:
        self.records.setdefault(workspace, {})[session_id] = record

    def remove(self, workspace: str, session_id: str) -> bool:
        return self.records.get(workspace, {}).pop(session_id, None) is not None

    def headers(self, workspace: str) -> Iterable[bytes]:
        with self._lock:
            return [record.header for record in self.records.get(workspace, {}).values()]

    def close(self) -> None:
        """There is nothing to release."""


def _make_key(workspace: str, session_id: str) -> tuple[str, str]:
    return codec.check_id(workspace, "workspace key"), codec.check_id(session_id, "session id")


def _encode_snapshot(snapshot: Snapshot) -> bytes:
    """Raise `InvalidInput` unless `snapshot` can be stored whole."""
    body = encode_record(snapshot, lambda: _iter_parts(snapshot))
    rules.require_snapshot(snapshot)
    if stripped := next(filter(is_stripped, snapshot["entries"]), None):
        raise rules.make_stripped_error(stripped)
    return body


def _iter_parts(snapshot: Snapshot) -> Iterator[Json]:
    yield {**snapshot, "entries": []}
    for entry in snapshot["entries"]:
        yield from split_entry(entry)


def _make_header(snapshot: Snapshot, body: bytes) -> Header:
    metadata = snapshot["metadata"]
    return {
        "id": snapshot["id"],
        "revision": uuid.uuid4().hex,
        "crc32": zlib.crc32(body),
        "createdAt": int(metadata["createdAt"]),
        "lastActiveAt": int(metadata["lastActiveAt"]),
        "entryCount": len(snapshot["entries"]),
        "archived": metadata.get("archived", False),
    }


def _read_header(line: bytes) -> Header:
    try:
        return msgspec.convert(codec.decode(line), Header)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Corrupt(f"invalid header: {error}") from error


def _read_revision(record: StoredSnapshot, session_id: str) -> str:
    """Return the revision of `record`, or raise `Corrupt` if it fails verification."""
    try:
        header = _read_header(record.header)
        if not isinstance(record.body, bytes):
            raise Corrupt("the body is not bytes")
        if (header["id"], header["crc32"]) != (session_id, zlib.crc32(record.body)):
            raise Corrupt("the id or CRC-32 does not match the header")
    except Corrupt as error:
        raise Corrupt(f"session {session_id!r} is damaged: {error}") from error
    return header["revision"]

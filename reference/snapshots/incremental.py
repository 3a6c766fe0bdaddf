"""The snapshots contract on any row store: a save appends new entries and removes none."""

import builtins
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from sessiontck.reference.closing import Closing
from sessiontck.reference.codec import check_id
from sessiontck.reference.limits import check_integer, check_list, check_schema
from sessiontck.reference.paging import paginate
from sessiontck.reference.rows.rules import CorruptSession, make_not_found
from sessiontck.reference.snapshots import bridge, rules
from sessiontck.spec.contracts.leases import WriteLeases
from sessiontck.spec.contracts.rows import RowStore
from sessiontck.spec.contracts.session import (
    SESSION_PAGE_SIZE,
    CanStart,
    Entry,
    Page,
    PageOptions,
    Snapshot,
)
from sessiontck.spec.contracts.snapshots import TurnFlush, Workspace
from sessiontck.spec.errors import Corrupt, LeaseDenied, NotFound


class Archives(Protocol):
    """Cold storage for sessions. Both methods are called within a row transaction."""

    def write(self, workspace: str, snapshot: Snapshot) -> str:
        """Store `snapshot`, and return its path."""

    def read(self, workspace: str, session_id: str) -> Snapshot | None:
        """Return the latest archive of `session_id`, or None."""


class MemoryArchives:
    """The archives of an in-memory database."""

    def __init__(self) -> None:
        self._snapshots: dict[tuple[str, str], Snapshot] = {}

    def write(self, workspace: str, snapshot: Snapshot) -> str:
        self._snapshots[workspace, snapshot["id"]] = snapshot
        return ":memory:"

    def read(self, workspace: str, session_id: str) -> Snapshot | None:
        return self._snapshots.get((workspace, session_id))


class _Cursor(NamedTuple):
    """The last saved or loaded entry: its id, its index in the snapshot and its stored `seq`."""

    entry_id: str
    position: int
    seq: int


class IncrementalSnapshots(Closing):
    """A handle on one workspace of `rows`. `close` also closes `rows`."""

    turn_flush: TurnFlush = "incremental"

    def __init__(
        self,
        rows: RowStore,
        *,
        workspace: Workspace = None,
        max_load_entries: int | None = None,
        can_start_history: CanStart | None = None,
        strip_inactive_replacements: bool = False,
        write_lease: WriteLeases | None = None,
        archives: Archives | None = None,
        default_page_size: int = SESSION_PAGE_SIZE,
        logger: logging.Logger | None = None,
    ) -> None:
        self.rows = rows
        self._workspace = rules.make_workspace_getter(workspace)
        if max_load_entries is not None:
            check_integer(max_load_entries, "max_load_entries", minimum=1)
        self._max_load_entries = max_load_entries
        self._can_start_history = can_start_history
        self._strip = strip_inactive_replacements
        self._write_lease = write_lease
        self._archives = archives
        self._default_page_size = check_integer(default_page_size, "default_page_size", minimum=1)
        self._logger = logger
        self._cursors: dict[tuple[str, str], _Cursor] = {}

    def close(self) -> None:
        if close := getattr(self.rows, "close", None):
            close()

    def save(self, snapshot: Snapshot) -> None:
        key = workspace, session_id = self._workspace(), rules.get_snapshot_id(snapshot)
        self._require_lease(session_id)
        entries = snapshot["entries"]
        with bridge.begin_transaction(self.rows):
            unsaved = self._from_cursor(snapshot, self._cursors.get(key))
            seqs = bridge.explode_snapshot(unsaved, workspace, self.rows)
            leaf_id, logger = snapshot.get("leafId"), self._logger
            if logger and leaf_id and not self.rows.load_entries_by_ids(session_id, [leaf_id]):
                logger.warning("session %r: ignored unknown leaf %r", session_id, leaf_id)
        if entries:
            last_id = entries[-1]["id"]
            self._cursors[key] = _Cursor(last_id, len(entries) - 1, seqs[last_id])

    def load(self, session_id: str) -> Snapshot | None:
        key = self._make_key(session_id)
        with bridge.begin_transaction(self.rows, writes=False):
            if not self._has_session(*key):
                self._cursors.pop(key, None)
                self._log_foreign_load(*key)
                return None
            count = self.rows.get_entry_count(session_id)
            snapshot = bridge.reassemble_snapshot(
                session_id,
                self.rows,
                max_entries=self._max_load_entries,
                can_start_history=self._can_start_history,
                strip_inactive_replacements=self._strip,
            )
        if snapshot and (entries := snapshot["entries"]):
            self._cursors[key] = _Cursor(entries[-1]["id"], len(entries) - 1, count - 1)
        return snapshot

    def delete(self, session_id: str) -> bool:
        key = self._make_key(session_id)
        self._require_lease(session_id)
        with bridge.begin_transaction(self.rows):
            try:
                in_workspace = self._has_session(*key)
            except Corrupt:
                in_workspace = True
            existed = in_workspace and self.rows.delete_session(session_id)
        self._cursors.pop(key, None)
        return existed

    def list(self) -> builtins.list[str]:
        return [row["id"] for row in self.rows.list_sessions(self._workspace())]

    def list_paginated(self, options: PageOptions) -> Page[str]:
        rows = self.rows.list_sessions(self._workspace())
        return paginate({row["id"]: row for row in rows}, options, self._default_page_size)

    def list_recent_meta(self, limit: int) -> builtins.list[str]:
        limit = check_integer(limit, "the limit")
        return self.rows.list_recent_session_ids(self._workspace(), limit)

    def get_persisted_cursor(self, session_id: str) -> str | None:
        cursor = self._cursors.get(self._make_key(session_id))
        return None if cursor is None else cursor.entry_id

    def hydrate_replacements(
        self, session_id: str, entries: Sequence[Entry]
    ) -> builtins.list[Entry]:
        for entry in check_list(entries, "the entries"):
            check_schema("live-entry", entry)
        key = self._make_key(session_id)
        with bridge.begin_transaction(self.rows, writes=False):
            if bridge.has_stripped_replacements(entries) and not self._has_session(*key):
                raise make_not_found(session_id)
            return bridge.hydrate_stripped_replacements(session_id, entries, self.rows)

    def archive_session(self, session_id: str) -> str:
        archives = self._require_archives()
        key = self._make_key(session_id)
        self._require_lease(session_id)
        with bridge.begin_transaction(self.rows):
            snapshot = self._has_session(*key) and bridge.reassemble_snapshot(session_id, self.rows)
            if not snapshot:
                raise make_not_found(session_id)
            path = archives.write(key[0], snapshot)
            last_active_at = snapshot["metadata"]["lastActiveAt"]
            self.rows.touch_session(session_id, None, last_active_at, archived=True)
        return path

    def restore_archived_session(self, session_id: str) -> int:
        archives = self._require_archives()
        key = self._make_key(session_id)
        self._require_lease(session_id)
        with bridge.begin_transaction(self.rows):
            if (archived := archives.read(*key)) is None:
                raise NotFound(f"session {session_id!r} has no archive")
            count = self.rows.get_entry_count(session_id)
            # A session that still exists keeps its own metadata and leaf, which are newer.
            if stored := bridge.reassemble_snapshot(session_id, self.rows, max_entries=1):
                archived = {**stored, "entries": archived["entries"]}
            bridge.explode_snapshot(archived, key[0], self.rows)
            return self.rows.get_entry_count(session_id) - count

    def _from_cursor(self, snapshot: Snapshot, cursor: _Cursor | None) -> Snapshot:
        """Return `snapshot` without the entries before `cursor`, if those are certainly stored."""
        if cursor is None:
            return snapshot
        entries = snapshot["entries"]
        # A cap only lowers the entry's index. At a higher index, new entries would precede it.
        for position in range(min(cursor.position, len(entries) - 1), -1, -1):
            entry = entries[position]
            if isinstance(entry, dict) and entry.get("id") == cursor.entry_id:
                break
        else:
            return snapshot
        suffix: Snapshot = {**snapshot, "entries": entries[position:]}
        rules.require_snapshot(suffix)
        rows = self.rows.load_entries_by_ids(snapshot["id"], [e["id"] for e in suffix["entries"]])
        # A later entry that is already stored may duplicate an earlier id, so validate them all.
        stored_keys = [(row["entryId"], row["seq"]) for row in rows]
        return suffix if stored_keys == [(cursor.entry_id, cursor.seq)] else snapshot

    def _make_key(self, session_id: str) -> tuple[str, str]:
        return self._workspace(), check_id(session_id, "session id")

    def _has_session(self, workspace: str, session_id: str) -> bool:
        try:
            row = self.rows.get_session(session_id)
        except CorruptSession as error:
            if error.workspace_key == workspace:
                raise
            return False
        return row is not None and row["workspaceKey"] == workspace

    def _log_foreign_load(self, workspace: str, session_id: str) -> None:
        if self._logger is None:
            return
        with suppress(CorruptSession):
            if self.rows.get_session(session_id) is None:
                return
        self._logger.warning("session %r is outside workspace %r", session_id, workspace)

    def _require_lease(self, session_id: str) -> None:
        if self._write_lease is not None and not self._write_lease.acquire(session_id):
            raise LeaseDenied(session_id)

    def _require_archives(self) -> Archives:
        if self._archives is None:
            raise NotImplementedError("this store was created without `archives`")
        return self._archives

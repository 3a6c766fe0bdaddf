"""The rows contract in memory. Records are kept encoded, so no caller shares one."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from sessiontck.reference.codec import check_id
from sessiontck.reference.limits import read_intact
from sessiontck.reference.paging import list_recent_ids
from sessiontck.reference.rows import rules
from sessiontck.reference.rows.base import BaseRows
from sessiontck.spec.contracts.rows import Blob, EntryInput, EntryRow, SessionRow, WorkspaceRow


@dataclass
class StoredSession:
    workspace_key: str
    entries: dict[int, bytes] = field(default_factory=dict)
    seqs: dict[str, int] = field(default_factory=dict)
    types: Counter[str] = field(default_factory=Counter)
    hashes: dict[str, bool] = field(default_factory=dict)


class MemoryRows(BaseRows):
    """Every write calls `_set_item`, which records the undo log for rollback."""

    def __init__(self) -> None:
        self.workspaces: dict[str, bytes] = {}
        self.session_rows: dict[str, bytes] = {}
        self.sessions: dict[str, StoredSession] = {}
        self.blobs: dict[str, bytes] = {}
        self._reference_counts: Counter[str] = Counter()  # Sessions per blob.
        self._pending_puts: Counter[str] = Counter()  # Puts per blob that no entry references yet.
        self._lock = threading.RLock()
        self._undo_log: list[tuple[dict[Any, Any], object, object]] = []
        self._depth = 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            savepoint = len(self._undo_log)
            self._depth += 1
            try:
                yield
            except BaseException:
                while len(self._undo_log) > savepoint:
                    _assign_item(*self._undo_log.pop())
                raise
            finally:
                self._depth -= 1
                if not self._depth:
                    self._undo_log.clear()

    # Workspaces

    def upsert_workspace(self, workspace: WorkspaceRow) -> None:
        body = rules.encode_workspace(workspace)
        with self.transaction():
            self.get_workspace(workspace["id"])  # Raises `Corrupt` for a corrupt row.
            self._set_item(self.workspaces, workspace["id"], body)

    def get_workspace(self, workspace_id: str) -> WorkspaceRow | None:
        with self._lock:
            body = self.workspaces.get(check_id(workspace_id, "workspace id"))
        return None if body is None else rules.decode_workspace(workspace_id, body)

    def list_workspaces(self) -> list[WorkspaceRow]:
        with self._lock:
            return read_intact(self.get_workspace, sorted(self.workspaces))

    # Sessions

    def create_session(self, row: SessionRow) -> None:
        body = rules.encode_session(row)
        with self.transaction():
            if self.get_session(row["id"]) is None:
                session = StoredSession(rules.resolve_workspace(row.get("workspaceKey")))
                self._set_item(self.sessions, row["id"], session)
                self._set_item(self.session_rows, row["id"], body)

    def get_session(self, session_id: str) -> SessionRow | None:
        with self._lock:
            if (body := self.session_rows.get(check_id(session_id, "session id"))) is None:
                return None
            session = self.sessions[session_id]
            return rules.decode_session(session_id, session.workspace_key, len(session.seqs), body)

    def list_sessions(self, workspace_key: str | None = None) -> list[SessionRow]:
        key = rules.resolve_workspace(workspace_key)
        with self._lock:
            ids = [id for id, session in self.sessions.items() if session.workspace_key == key]
            return read_intact(self.get_session, sorted(ids))

    def list_recent_session_ids(self, workspace_key: str | None, limit: int) -> list[str]:
        return list_recent_ids(self.list_sessions(workspace_key), limit)

    def list_all_session_ids(self) -> list[str]:
        with self._lock:
            return sorted(self.sessions)

    def delete_session(self, session_id: str) -> bool:
        with self.transaction():
            if (session := self.sessions.get(check_id(session_id, "session id"))) is None:
                return False
            self._set_item(self.sessions, session_id, None)
            self._set_item(self.session_rows, session_id, None)
            for hash in session.hashes:
                self._adjust_count(self._reference_counts, hash, -1)
                if not self._reference_counts[hash] and not self._pending_puts[hash]:
                    self._set_item(self.blobs, hash, None)
            return True

    # Entries

    def append_entries(self, session_id: str, entries: Sequence[EntryInput]) -> list[int]:
        encoded = rules.encode_entries(entries)
        with self.transaction():
            if (session := self.sessions.get(check_id(session_id, "session id"))) is None:
                raise rules.make_not_found(session_id)
            seqs, added = rules.assign_seqs(encoded, session.seqs, len(session.seqs))
            for seq, entry in added.items():
                self._set_item(session.entries, seq, entry.body)
                self._set_item(session.seqs, entry.id, seq)
                self._adjust_count(session.types, entry.type, +1)
                for hash in entry.hashes:
                    self._adjust_count(self._pending_puts, hash, -1)
                    if hash not in session.hashes:
                        self._set_item(session.hashes, hash, True)
                        self._adjust_count(self._reference_counts, hash, +1)
            return seqs

    def load_entries_by_ids(self, session_id: str, entry_ids: Sequence[str]) -> list[EntryRow]:
        ids = rules.filter_valid_ids(entry_ids, "the entry ids")
        with self._lock:
            seqs = self._get_or_empty(session_id).seqs
            selected = sorted(seqs[id] for id in ids if id in seqs)
            return self._load_seqs(session_id, lambda _: selected)

    def get_entry_count(self, session_id: str) -> int:
        with self._lock:
            return len(self._get_or_empty(session_id).seqs)

    def count_entries_by_type(self, session_id: str, entry_type: str) -> int:
        with self._lock:
            return self._get_or_empty(session_id).types[entry_type]

    # Blobs

    def put_blobs(self, blobs: Sequence[Blob]) -> None:
        contents = rules.encode_blobs(blobs)
        with self.transaction():
            for hash, content in contents.items():
                self._set_item(self.blobs, hash, self.blobs.get(hash, content))
                self._adjust_count(self._pending_puts, hash, +1)

    def get_blobs(self, hashes: Sequence[str]) -> dict[str, str]:
        requested = rules.filter_valid_ids(hashes, "the hashes")
        with self._lock:
            return {h: rules.decode_blob(h, self.blobs[h]) for h in requested if h in self.blobs}

    def _lock_session(self, session_id: str) -> AbstractContextManager[None]:
        return self.transaction()

    def _has_entry(self, session_id: str, entry_id: str) -> bool:
        return entry_id in self.sessions[session_id].seqs

    def _replace_session(self, session_id: str, row: SessionRow) -> None:
        self._set_item(self.session_rows, session_id, rules.encode_session(row))

    def _load_seqs(self, session_id: str, select: Callable[[int], Iterable[int]]) -> list[EntryRow]:
        with self._lock:
            entries = self._get_or_empty(session_id).entries
            seqs = select(len(entries))
            return [rules.decode_entry(session_id, seq, entries[seq]) for seq in seqs]

    def _get_or_empty(self, session_id: str) -> StoredSession:
        return self.sessions.get(check_id(session_id, "session id")) or StoredSession("")

    def _adjust_count(self, counter: Counter[str], key: str, delta: int) -> None:
        self._set_item(counter, key, max(counter[key] + delta, 0) or None)

    def _set_item(self, table: dict[Any, Any], key: object, value: object) -> None:
        self._undo_log.append((table, key, table.get(key)))
        _assign_item(table, key, value)


def _assign_item(table: dict[Any, Any], key: object, value: object) -> None:
    if value is None:
        table.pop(key, None)
    else:
        table[key] = value

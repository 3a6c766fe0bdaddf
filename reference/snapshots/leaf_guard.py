"""Detects a stale whole save among writers that share one handle, and therefore one revision."""

import threading
from dataclasses import dataclass, field
from typing import Literal

from sessiontck.reference.session import tree
from sessiontck.spec.contracts.session import Snapshot


@dataclass
class LeafGuard:
    """One handle's state for one session. A revision of None means that the session is absent.

    Two loads of one revision may belong to two writers. Each may keep its copy indefinitely, so
    every leaf that is stored afterwards is protected.
    """

    revision: str | None = None
    leaf_id: str | None = None
    load_count: int = 0
    is_shared: bool = False
    shared_leaf_id: str | None = None
    retry_state: Literal["none", "refused", "reloaded"] = "none"
    revisions_by_thread: dict[int, str | None] = field(default_factory=dict)

    def record_load(self, revision: str | None, snapshot: Snapshot | None) -> None:
        self._set_revision(revision, snapshot)
        self.load_count += 1
        if self.load_count > 1 and not self.is_shared:
            self.is_shared, self.shared_leaf_id = True, self.leaf_id
        if self.retry_state == "refused":
            self.retry_state = "reloaded"
        self.revisions_by_thread[threading.get_ident()] = revision

    def record_save(self, revision: str, snapshot: Snapshot) -> None:
        self._set_revision(revision, snapshot)
        self.retry_state = "none"

    def record_conflict(self) -> None:
        if self.retry_state == "none":
            self.retry_state = "refused"
        self.revisions_by_thread.pop(threading.get_ident(), None)

    def reset_state(self) -> None:
        vars(self).update(vars(LeafGuard()))

    def get_protected_leaf(self) -> str | None:
        """The id of the entry that the next save must contain, if any."""
        # The empty revision comes from a server without ETags, where no two loads can be compared.
        if not (self.is_shared and self.revision) or self.leaf_id == self.shared_leaf_id:
            return None
        # A retry may drop the leaf, but another thread's stale save must not count as that retry.
        loaded_revision = self.revisions_by_thread.get(threading.get_ident(), self.revision)
        is_retry = self.retry_state == "reloaded" and loaded_revision == self.revision
        return None if is_retry else self.leaf_id

    def _set_revision(self, revision: str | None, snapshot: Snapshot | None) -> None:
        if revision != self.revision:
            self.revision, self.load_count, self.leaf_id = revision, 0, None
            if snapshot is not None:
                entries = tree.index_entries(snapshot["entries"])
                self.leaf_id = tree.resolve_leaf(entries, snapshot.get("leafId"))

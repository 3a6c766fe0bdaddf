"""Stores of whole snapshots that raise a `Conflict` which the spec does not allow."""

from collections import Counter

from sessiontck.reference.snapshots.leaf_guard import LeafGuard
from sessiontck.spec.errors import Conflict
from tests.faults.snapshots_support import Whole, whole_fault


class CustomGuard(Whole):
    guard_class = LeafGuard

    def _get_guard(self, key):
        return self._guards.setdefault(key, self.guard_class())


@whole_fault(caught_by=["save_drops_the_leaf_after_single_loads"])
class CountsLoadsAcrossRevisions(CustomGuard):
    class guard_class(LeafGuard):
        def record_load(self, revision, snapshot):
            self.is_shared = bool(self.revisions_by_thread)
            super().record_load(revision, snapshot)


@whole_fault(caught_by=["save_drops_the_leaf_after_single_loads"])
class CountsLoadsOfEveryHandle(Whole):
    def _get_guard(self, key):
        return self.shared_state.setdefault(key, LeafGuard())


@whole_fault(caught_by=["save_keeping_the_new_leaf_follows_repeated_loads"])
class ProtectsTheLoadedLeaf(CustomGuard):
    class guard_class(LeafGuard):
        def record_load(self, revision, snapshot):
            super().record_load(revision, snapshot)
            self.shared_leaf_id = None


@whole_fault(caught_by=["save_keeping_the_new_leaf_follows_repeated_loads"])
class AllowsOneSaveAfterTwoLoads(Whole):
    def __init__(self, location):
        super().__init__(location)
        self.save_counts = Counter()

    def load(self, id):
        self.save_counts[id] = 0
        return super().load(id)

    def save(self, snapshot):
        id = snapshot["id"]
        if self._get_guard(("default", id)).is_shared and self.save_counts[id]:
            raise Conflict("the revision was loaded twice")
        super().save(snapshot)
        self.save_counts[id] += 1


@whole_fault(caught_by=["save_dropping_the_leaf_succeeds_on_retry"])
class RefusesTheRetry(CustomGuard):
    class guard_class(LeafGuard):
        def record_conflict(self):
            """No retry is ever recorded."""


@whole_fault(caught_by=["save_dropping_the_leaf_succeeds_on_retry"])
class WritesBeforeTheConflict(Whole):
    def _require_leaf(self, key, snapshot, leaf_id):
        try:
            super()._require_leaf(key, snapshot, leaf_id)
        except Conflict:
            self.shelf.put(key[0], snapshot, self._revisions[key])
            raise

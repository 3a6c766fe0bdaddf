"""Lease managers whose peek and inspect return wrong results, have side effects or raise."""

import json
import os

from tests.faults import fault
from tests.faults.leases_support import FlockLeases, corrupt_lock


@fault("leases", caught_by=["peek_is_true_only_for_a_rivals_lease"])
class PeeksAtItself(FlockLeases):
    def peek_locked_by_other(self, session_id):
        return self.get_path(session_id).exists()


@fault("leases", caught_by=["inspect_gives_the_holder_and_the_age"])
class ReportsTimestampAsAge(FlockLeases):
    def inspect(self, session_id):
        inspection = super().inspect(session_id)
        if inspection["locked"]:
            inspection["mtimeAgoMs"] = self.get_path(session_id).stat().st_mtime * 1000
        return inspection


@fault("leases", caught_by=["inspect_tells_a_living_process_from_a_dead_one"])
class ReportsEveryHolderAlive(FlockLeases):
    def inspect(self, session_id):
        return super().inspect(session_id) | {"alive": True}


@fault("leases", caught_by=["stuck_holder_is_still_alive"])
class ReportsAStaleHolderDead(FlockLeases):
    def is_alive(self, lock):
        return self.is_fresh(lock) and super().is_alive(lock)


@fault("leases", caught_by=["looking_neither_takes_nor_frees"])
class PeeksByTrying(FlockLeases):
    def peek_locked_by_other(self, session_id):
        granted = self.acquire(session_id)
        self.release(session_id)
        return not granted


@fault("leases", caught_by=["looking_leaves_a_dead_holders_lock"])
class PeekRemovesDeadLocks(FlockLeases):
    def peek_locked_by_other(self, session_id):
        if (lock := self.read(session_id)) and not self.is_alive(lock):
            self.force_release(session_id)
        return super().peek_locked_by_other(session_id)


@fault("leases", caught_by=["looking_does_not_keep_a_lease_fresh"])
class TouchesWhenInspecting(FlockLeases):
    def inspect(self, session_id):
        os.utime(self.get_path(session_id))
        return super().inspect(session_id)


@fault("leases", caught_by=["malformed_lock_can_be_seen_and_forced"], damage=corrupt_lock)
class RaisesOnAMalformedLock(FlockLeases):
    def parse_lock(self, text):
        return json.loads(text)


@fault("leases", caught_by=["malformed_lock_goes_stale"], damage=corrupt_lock)
class RespectsAMalformedLockForEver(FlockLeases):
    def is_fresh(self, lock):
        return "pid" not in lock or super().is_fresh(lock)

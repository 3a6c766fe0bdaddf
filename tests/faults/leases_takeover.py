"""Lease managers that transfer a lease too early, too late or twice."""

from contextlib import suppress

from sessiontck.adapters.sqlite.stores import SqliteSnapshots
from tests.faults import fault
from tests.faults.leases_support import FlockLeases
from tests.faults.snapshots_incremental import AcquiresOnlyOnce


@fault("leases", caught_by=["idle_holder_keeps_its_leases"])
class StopsHeartbeatAfterALoss(FlockLeases):
    def run_heartbeat(self):
        with suppress(FileNotFoundError):
            super().run_heartbeat()

    def renew_lease(self, session_id):
        self.get_path(session_id).stat()
        super().renew_lease(session_id)


@fault("leases", caught_by=["idle_holder_keeps_its_leases"])
class StopsHeartbeatWhenIdle(FlockLeases):
    def run_heartbeat(self):
        while not self.closed.wait(self.renew_every_ms / 1000) and self.held:
            self.renew_all()


@fault("leases", caught_by=["idle_holder_keeps_its_leases"])
class RenewsOneBatch(FlockLeases):
    def renew_lease(self, session_id):
        if session_id in list(self.held)[:10]:
            super().renew_lease(session_id)


@fault("leases", caught_by=["lease_that_was_taken_over_is_renewed"])
class TakeoverReturnsEarly(FlockLeases):
    def acquire(self, session_id):
        if (lock := self.read(session_id)) and not self.is_blocking(lock):
            self.write(session_id)
            return True
        return super().acquire(session_id)


@fault("leases", caught_by=["killed_holder_is_replaced_at_once", "peek_is_false_for_a_dead_holder"])
class IgnoresHolderExit(FlockLeases):
    def is_alive(self, lock):
        return True


@fault(
    "leases",
    caught_by=["suspended_holder_is_replaced_once_stale", "peek_is_false_once_the_lease_is_stale"],
)
class NeverExpiresALiveHolder(FlockLeases):
    def is_fresh(self, lock):
        return True


@fault("leases", caught_by=["suspended_holder_is_replaced_once_stale"])
class AcquiresAfterOneMissedHeartbeat(FlockLeases):
    def is_fresh(self, lock):
        return lock["age"] <= self.renew_every_ms


@fault("leases", caught_by=["woken_holder_leaves_its_successor_alone"], racy=True)
class RenewsByRewriting(FlockLeases):
    def renew_lease(self, session_id):
        self.write(session_id)


@fault("leases", caught_by=["old_heartbeat_does_not_renew_the_successors_lock"])
class TouchesAnybodysLock(FlockLeases):
    def renew_lease(self, session_id):
        if self.read(session_id):
            self.get_path(session_id).touch()


@fault("leases", caught_by=["old_heartbeat_does_not_undo_a_forced_release"])
class RenewsAMissingLock(FlockLeases):
    def renew_lease(self, session_id):
        if not self.is_blocking(self.read(session_id)):
            self.write(session_id)


@fault("leases", caught_by=["woken_holder_cannot_save"], snapshots=SqliteSnapshots)
class TrustsALeaseThatItNeverReleased(FlockLeases):
    def acquire(self, session_id):
        return super().acquire(session_id) or session_id in self.held


@fault("leases", caught_by=["woken_holder_cannot_save"], snapshots=AcquiresOnlyOnce)
class GuardsAStoreThatAsksOnlyOnce(FlockLeases):
    """The manager is right. The fault is in the adapter's snapshot store."""


@fault("leases", caught_by=["free_lease_has_one_winner"], racy=True)
class ChecksThenWrites(FlockLeases):
    def acquire(self, session_id):
        if self.is_blocking(self.read(session_id)):
            return False
        self.write(session_id)
        return True


@fault(
    "leases",
    caught_by=["stale_lease_has_one_winner", "dead_holders_lease_has_one_winner"],
    racy=True,
)
class RemovesWhateverReplacedTheOldLock(FlockLeases):
    def acquire(self, session_id):
        if (lock := self.read(session_id)) and not self.is_blocking(lock):
            self.get_path(session_id).unlink(missing_ok=True)
        return super().acquire(session_id)

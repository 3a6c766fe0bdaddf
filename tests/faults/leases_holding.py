"""Lease managers that are wrong about ownership or release."""

import os
import re
import threading
import time

from tests.faults import fault
from tests.faults.leases_support import FlockLeases


@fault("leases", caught_by=["rival_is_refused"])
class IdentifiesOwnerByPid(FlockLeases):
    def is_own(self, lock):
        return bool(lock) and lock["pid"] == os.getpid()


@fault("leases", caught_by=["rival_is_refused"])
class ClearsLocksOnOpening(FlockLeases):
    def __init__(self, location):
        super().__init__(location)
        self.force_release("s")


@fault("leases", caught_by=["rival_in_another_process_is_refused"])
class StampsLocalTime(FlockLeases):
    def make_lock(self):
        return super().make_lock() | {"at": time.time() + time.localtime().tm_gmtoff}

    def is_fresh(self, lock):
        return self.make_lock()["at"] - lock["at"] < self.stale_ms / 1000


@fault("leases", caught_by=["similar_ids_have_leases_of_their_own"])
class FlattensIds(FlockLeases):
    def get_path(self, session_id):
        return super().get_path(re.sub(r"[^\w.:-]", "_", session_id))


@fault("leases", caught_by=["similar_ids_have_leases_of_their_own"])
class UsesIdsAsPaths(FlockLeases):
    def get_path(self, session_id):
        if session_id.startswith("./"):
            raise ValueError(session_id)
        return self.location / f"{session_id}.lease"


@fault("leases", caught_by=["one_release_undoes_repeated_acquires"])
class CountsAcquires(FlockLeases):
    depth = 0

    def acquire(self, session_id):
        self.depth += 1
        return super().acquire(session_id)

    def release(self, session_id):
        self.depth -= 1
        if self.depth == 0:
            super().release(session_id)


@fault("leases", caught_by=["holder_learns_of_its_loss_from_storage"])
class CachesOwnership(FlockLeases):
    def is_owner(self, session_id):
        return session_id in self.held


@fault(
    "leases",
    caught_by=["holder_learns_of_its_loss_from_storage", "woken_holder_leaves_its_successor_alone"],
)
class AcquiresFromMemory(FlockLeases):
    def acquire(self, session_id):
        return session_id in self.held or super().acquire(session_id)


@fault(
    "leases",
    caught_by=[
        "release_frees_only_that_lease_of_ones_own",
        "release_all_frees_every_own_lease",
        "closed_manager_holds_nothing_and_takes_nothing",
        "exit_leaves_no_lock",
    ],
)
class ReleasesFromMemory(FlockLeases):
    def release(self, session_id):
        if self.held.pop(session_id, None):
            self.force_release(session_id)


@fault("leases", caught_by=["release_all_goes_past_a_page"])
class ReleasesOneBatch(FlockLeases):
    def release_all(self):
        for session_id in list(self.held)[:10]:
            self.release(session_id)


@fault("leases", caught_by=["heartbeat_does_not_bring_a_released_lease_back"])
class RenewsWhatItReleased(FlockLeases):
    def release(self, session_id):
        if self.is_owner(session_id):
            self.force_release(session_id)

    def renew_lease(self, session_id):
        if not self.is_blocking(self.read(session_id)):
            self.write(session_id)


@fault("leases", caught_by=["force_release_frees_anybodys_lease"])
class ForcesOnlyItsOwn(FlockLeases):
    force_release = FlockLeases.release


@fault("leases", caught_by=["closed_manager_holds_nothing_and_takes_nothing"])
class AcquiresAfterClosing(FlockLeases):
    def close(self):
        super().close()
        self.closed.clear()


@fault("leases", caught_by=["exit_leaves_no_lock"])
class HasNoExitHook(FlockLeases):
    def at_exit(self):
        pass


@fault("leases", caught_by=["threads_and_descriptors_are_given_back"])
class StartsAThreadForEachAcquire(FlockLeases):
    def acquire(self, session_id):
        threading.Thread(target=self.closed.wait, daemon=True).start()
        return super().acquire(session_id)

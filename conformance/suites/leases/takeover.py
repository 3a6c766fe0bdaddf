"""When a lease passes to another manager, and when it does not."""

import time

from sessiontck.conformance.kit import (
    Case,
    Unsupported,
    Violation,
    assert_json_equal,
    assert_raises,
    check,
    get_handle,
)
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.processes.connection import ask_parent
from sessiontck.conformance.suites.leases.fixtures import (
    SHARED,
    LeasesCase,
    Timing,
    TimingOverrun,
    acquire_and_kill,
    after_heartbeat,
    assert_acquires,
    process_check,
    resume_holder,
    sleep_until,
    start_suspended_holder,
    suspend_holder,
    wait_for_heartbeat,
    wait_until_stale,
    warm_up,
    with_timings,
)
from sessiontck.conformance.suites.snapshots.support import make_snapshot
from sessiontck.spec.contracts.leases import WriteLeases
from sessiontck.spec.contracts.snapshots import FullSnapshotStore
from sessiontck.spec.errors import LeaseDenied


@check("leases.heartbeat", needs=SHARED)
@with_timings
def idle_holder_keeps_its_leases(case: LeasesCase, timing: Timing) -> None:
    holder, contender = case.open(**timing.options), case.open(**timing.options)
    # None of these may stop the heartbeat of the others.
    assert_acquires(holder, "earlier")
    holder.release_all()
    wait_for_heartbeat(case, timing)
    assert_acquires(holder, "lost")
    start_time = time.monotonic()
    kept = [f"s{number}" for number in range(17)]  # More than a batch of 10 or 16.
    assert_acquires(holder, kept[0], "released", *kept[1:])
    holder.release("released")
    contender.force_release("lost")
    _assert_renewed(case, timing, contender, kept, start_time)


@process_check("leases.heartbeat")
@with_timings
def lease_that_was_taken_over_is_renewed(case: LeasesCase, timing: Timing) -> None:
    acquire_and_kill(case, ["s"])
    holder, contender = case.open(**timing.options), case.open(**timing.options)
    start_time = time.monotonic()
    if not holder.acquire("s"):
        raise Unsupported("a dead holder's lease is not taken over immediately")
    _assert_renewed(case, timing, contender, ["s"], start_time)


def _assert_renewed(
    case: LeasesCase, timing: Timing, contender: WriteLeases, ids: list[str], start_time: float
) -> None:
    polled_at, max_gap = start_time, 0.0
    while polled_at < start_time + timing.stale * 1.8:
        case.wait(timing.interval / 2)
        lost = [session_id for session_id in ids if contender.acquire(session_id)]
        now = time.monotonic()
        max_gap, polled_at = max(max_gap, now - polled_at), now
        if lost:
            # A stall of the heartbeat's thread alone is invisible, so a short lease proves nothing.
            if timing.is_shortest or max_gap > timing.stale / 3:
                raise TimingOverrun
            raise Violation(
                f"a live holder lost {lost[0]!r} after idling for {now - start_time:.1f} s",
                cause="an idle holder lost its lease",
                hint="Renew every held lease each renew_every_ms, also after one was lost.",
            )


@process_check("leases.dead-holder")
def killed_holder_is_replaced_at_once(case: LeasesCase) -> None:
    earlier = case.open()
    acquire_and_kill(case, ["a", "b"])
    later = case.open()
    assert_acquires(earlier, "a")
    assert_acquires(later, "b")
    assert_json_equal(earlier.is_owner("a"), True)
    assert_json_equal(later.acquire("a"), False)


@process_check("leases.stale-takeover")
@with_timings
def suspended_holder_is_replaced_once_stale(case: LeasesCase, timing: Timing) -> None:
    contender, third = case.open(**timing.options), case.open(**timing.options)
    with start_suspended_holder(case, timing) as holder:
        with timing.while_fresh(holder.acquired_at):
            assert_json_equal(contender.acquire("s"), False)
            sleep_until(case, holder.acquired_at + timing.stale * 0.6)
            case.add_note("a little over half of stale_ms has passed")
            assert_json_equal(contender.acquire("s"), False)
        wait_until_stale(case, holder.stale_at)
        with timing.while_fresh():
            assert_acquires(contender, "s")
            assert_json_equal(contender.is_owner("s"), True)
            assert_json_equal(third.acquire("s"), False)


@process_check("leases.old-holder")
@with_timings
def woken_holder_leaves_its_successor_alone(case: LeasesCase, timing: Timing) -> None:
    with start_suspended_holder(case, timing) as old:
        wait_until_stale(case, old.stale_at)
        # Opened late, so that its heartbeat does not directly follow the old holder's.
        successor = case.open(**timing.options)
        with timing.while_fresh():
            assert_acquires(successor, "s")
            resume_holder(case, old.process)
            # Poll during the old heartbeat: the successor's own may overwrite its effect.
            for _ in range(8):
                old.process.call(Case.wait, timing.interval / 5)
                assert_json_equal(successor.is_owner("s"), True)
            assert_json_equal(old.manager.acquire("s"), False)
            assert_json_equal(old.manager.is_owner("s"), False)
            old.manager.release("s")
            assert_json_equal(successor.is_owner("s"), True)


@process_check("leases.old-holder")
@with_timings
def old_heartbeat_does_not_renew_the_successors_lock(case: LeasesCase, timing: Timing) -> None:
    old, third = case.open(**timing.options), case.open(**timing.options)
    assert_acquires(old, "s")
    with start_suspended_holder(case, timing, force=True) as successor:
        sleep_until(case, successor.stale_at - 2 * timing.interval)
        with after_heartbeat(case, timing):
            wait_until_stale(case, successor.stale_at)
            case.add_note("the lease is stale, unless the old heartbeat renewed it")
            assert_acquires(third, "s")


@check("leases.old-holder", needs=SHARED)
@with_timings
def old_heartbeat_does_not_undo_a_forced_release(case: LeasesCase, timing: Timing) -> None:
    old, operator = case.open(**timing.options), case.open(**timing.options)
    assert_acquires(old, "s")
    operator.force_release("s")
    with after_heartbeat(case, timing):
        assert_acquires(operator, "s")


@process_check("leases.old-holder-denied")
@with_timings
def woken_holder_cannot_save(case: LeasesCase, timing: Timing) -> None:
    """The adapter's own snapshot store, with its own manager as `write_lease`."""
    if "snapshots" not in case.adapter.contracts:
        raise Unsupported("the adapter has no snapshots factory")
    successor = case.open(**timing.options)
    assert_json_equal(successor.is_owner("s"), False)
    if get_handle(successor).is_async:
        raise Unsupported("a store's write_lease is a manager that is not async")
    with start_child(case, disposable=True) as old:

        def take_over() -> None:
            wait_until_stale(case, suspend_holder(case, old, timing, acquired_at))
            assert_acquires(successor, "s")
            resume_holder(case, old)

        old.call(_warm_up_both, timing)
        acquired_at = time.monotonic()
        with timing.while_fresh(acquired_at + timing.stale):  # The successor's lease is no older.
            old.call(_save_twice, timing, asked=take_over)
            assert_json_equal(successor.is_owner("s"), True)


def _warm_up_both(case: LeasesCase, timing: Timing) -> None:
    snapshots: Case[FullSnapshotStore] = case.open_sibling("snapshots")
    with snapshots:
        snapshots.open().save(make_snapshot("m1", id="warm-up"))
    warm_up(case, timing.options)


def _save_twice(case: LeasesCase, timing: Timing) -> None:
    manager = case.open(**timing.options)
    store: FullSnapshotStore = case.open_sibling("snapshots").open(write_lease=manager)
    store.save(make_snapshot("m1"))
    ask_parent(case.runtime)
    with assert_raises(LeaseDenied):
        store.save(make_snapshot("m1 m2"))
    assert_json_equal(store.load("s"), make_snapshot("m1"))
    manager.release("s")

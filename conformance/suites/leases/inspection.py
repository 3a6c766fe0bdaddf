"""Peek and inspect are accurate, have no side effects, and tolerate a malformed lock."""

import os
import socket
import time

from sessiontck.conformance.kit import assert_json_equal, check, require
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.corruption import require_damage_hook, suppress_corrupt
from sessiontck.conformance.suites.leases.fixtures import (
    SHARED,
    LeasesCase,
    Timing,
    acquire_and_kill,
    assert_acquires,
    poll_until,
    process_check,
    start_suspended_holder,
    wait_until_stale,
    with_timings,
)
from sessiontck.spec.contracts.leases import LeaseInspection, WriteLeases
from sessiontck.spec.values import ABSENT


@check("leases.peek", needs=SHARED, name="peek_is_true_only_for_a_rivals_lease")
def peek_is_true_only_for_another_holder(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    assert_json_equal(contender.peek_locked_by_other("s"), False)
    assert_acquires(holder, "s")
    assert_json_equal(contender.peek_locked_by_other("s"), True)
    assert_json_equal(holder.peek_locked_by_other("s"), False)
    holder.release("s")
    assert_json_equal(contender.peek_locked_by_other("s"), False)
    assert_acquires(holder, "s")
    contender.force_release("s")
    assert_acquires(contender, "s")
    assert_json_equal(holder.peek_locked_by_other("s"), True)


@process_check("leases.peek")
def peek_is_false_for_a_dead_holder(case: LeasesCase) -> None:
    observer = case.open()
    acquire_and_kill(case, ["s"])
    assert_json_equal(observer.peek_locked_by_other("s"), False)


@process_check("leases.peek")
@with_timings
def peek_is_false_once_the_lease_is_stale(case: LeasesCase, timing: Timing) -> None:
    observer = case.open(**timing.options)
    with start_suspended_holder(case, timing) as holder:
        with timing.while_fresh(holder.acquired_at):
            assert_json_equal(observer.peek_locked_by_other("s"), True)
        wait_until_stale(case, holder.stale_at)
        assert_json_equal(observer.peek_locked_by_other("s"), False)


@check("leases.inspect", needs=SHARED)
def inspect_gives_the_holder_and_the_age(case: LeasesCase) -> None:
    holder, observer = case.open(), case.open()
    assert_json_equal(observer.inspect("s")["locked"], False, "locked")
    start_time = time.monotonic()
    assert_acquires(holder, "s")
    for manager in holder, observer:
        _assert_holder(manager.inspect("s"), os.getpid(), alive=True)
    require(
        poll_until(case, 1, lambda: observer.inspect("s").get("mtimeAgoMs", 0) >= 30),
        "mtimeAgoMs is missing, or still below 30 a second after the lease was taken",
    )
    age = observer.inspect("s").get("mtimeAgoMs", 0)
    max_age = (time.monotonic() - start_time + 2) * 1000  # An mtime may be rounded down by 2 s.
    require(age <= max_age, "mtimeAgoMs is longer than the time since the lease was taken")
    holder.release("s")
    assert_json_equal(observer.inspect("s")["locked"], False, "locked")


@process_check("leases.inspect")
def inspect_tells_a_living_process_from_a_dead_one(case: LeasesCase) -> None:
    observer = case.open()
    with start_child(case, disposable=True) as process:
        assert_acquires(process.open(), "s")
        _assert_holder(observer.inspect("s"), process.pid, alive=True)
        process.kill()
    case.add_note("the child is killed")
    if (inspection := observer.inspect("s"))["locked"]:  # A kernel's lock ends with its holder.
        _assert_holder(inspection, process.pid, alive=False)
    if observer.acquire("s"):
        _assert_holder(observer.inspect("s"), os.getpid(), alive=True)


@process_check("leases.inspect")
@with_timings
def stuck_holder_is_still_alive(case: LeasesCase, timing: Timing) -> None:
    observer = case.open(**timing.options)
    with start_suspended_holder(case, timing) as holder:
        wait_until_stale(case, holder.stale_at)
        if (inspection := observer.inspect("s"))["locked"]:  # A stale lock may vanish by itself.
            _assert_holder(inspection, holder.process.pid, alive=True)


def _assert_holder(inspection: LeaseInspection, pid: int, *, alive: bool) -> None:
    for field, expected in {"locked": True, "pid": pid, "alive": alive}.items():
        assert_json_equal(inspection.get(field, ABSENT), expected, field)
    # With or without its domain, in either case.
    names = inspection.get("hostname", ""), socket.gethostname()
    if len({name.partition(".")[0].lower() for name in names}) > 1:
        assert_json_equal(inspection.get("hostname", ABSENT), names[1], "hostname")


def _run_queries(manager: WriteLeases, session_id: str) -> None:
    manager.peek_locked_by_other(session_id)
    manager.inspect(session_id)
    manager.is_owner(session_id)


@check("leases.looking-changes-nothing", needs=SHARED, name="looking_neither_takes_nor_frees")
def queries_neither_acquire_nor_release(case: LeasesCase) -> None:
    observer, holder = case.open(), case.open()
    _run_queries(observer, "s")
    assert_acquires(holder, "s")
    _run_queries(observer, "s")
    _run_queries(holder, "s")
    assert_json_equal(observer.acquire("s"), False)
    assert_json_equal(holder.is_owner("s"), True)


@process_check("leases.looking-changes-nothing", name="looking_leaves_a_dead_holders_lock")
def queries_keep_a_dead_holders_lock(case: LeasesCase) -> None:
    observer = case.open()
    acquire_and_kill(case, ["s"])
    before = observer.inspect("s")
    _run_queries(observer, "s")
    after = observer.inspect("s")
    for field in "locked", "pid":
        assert_json_equal(after.get(field), before.get(field), f"{field}, after the queries,")


@process_check("leases.looking-changes-nothing", name="looking_does_not_keep_a_lease_fresh")
@with_timings
def queries_do_not_renew_a_lease(case: LeasesCase, timing: Timing) -> None:
    observer = case.open(**timing.options)
    with start_suspended_holder(case, timing) as holder:
        queried_at = holder.acquired_at
        while (now := time.monotonic()) < holder.stale_at - timing.interval:
            queried_at = now
            _run_queries(observer, "s")
            case.wait(timing.interval)
        wait_until_stale(case, holder.stale_at)
        assert_acquires(observer, "s")
        # After that time, a lease that the last query had renewed would be stale again.
        timing.confirm_fresh(time.monotonic() - queried_at)


@check("leases.malformed-lock", needs=SHARED)
def malformed_lock_can_be_seen_and_forced(case: LeasesCase) -> None:
    require_damage_hook(case)
    holder, observer = case.open(), case.open()
    assert_acquires(holder, "s", "other")
    case.call_damage_hook("s")
    observer.peek_locked_by_other("s")
    assert_json_equal(observer.inspect("s")["locked"], True, "locked")
    assert_json_equal(case.open().acquire("other"), False)
    observer.force_release("s")
    assert_acquires(observer, "s")
    assert_json_equal(observer.is_owner("s"), True)


@process_check("leases.malformed-lock")
@with_timings
def malformed_lock_goes_stale(case: LeasesCase, timing: Timing) -> None:
    require_damage_hook(case)
    contender = case.open(**timing.options)
    with start_suspended_holder(case, timing):
        case.call_damage_hook("s")
        case.wait(timing.stale * 1.15)
        case.add_note("more than stale_ms has passed since the damage")
        contender.peek_locked_by_other("s")
        with suppress_corrupt():
            assert_acquires(contender, "s")

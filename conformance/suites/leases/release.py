"""Release, release_all, force_release, close and exit free exactly the specified leases."""

import gc

import psutil

from sessiontck.conformance.kit import assert_json_equal, check, require
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.leases.fixtures import (
    SHARED,
    LeasesCase,
    Timing,
    after_heartbeat,
    assert_acquires,
    poll_until,
    process_check,
    with_timings,
)
from sessiontck.spec.contracts.leases import WriteLeases

_CYCLES = 12


def _steal_lease(old: WriteLeases, new: WriteLeases, session_id: str) -> None:
    """Acquire a lease with `old`, then move it to `new` without the knowledge of `old`."""
    assert_acquires(old, session_id)
    new.force_release(session_id)
    assert_acquires(new, session_id)


@check("leases.release-own", needs=SHARED)
def release_frees_only_that_lease_of_ones_own(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    holder.release("never-held")
    assert_acquires(holder, "s", "s2")
    contender.release("s")
    assert_json_equal(holder.is_owner("s"), True)
    holder.release("s")
    holder.release("s")
    assert_json_equal(holder.is_owner("s"), False)
    assert_json_equal(holder.is_owner("s2"), True)
    assert_acquires(contender, "s")
    holder.release("s")
    assert_json_equal(contender.is_owner("s"), True)
    _steal_lease(holder, contender, "lost")
    holder.release("lost")
    assert_json_equal(contender.is_owner("lost"), True)


@check("leases.release-own", needs=SHARED)
@with_timings
def heartbeat_does_not_bring_a_released_lease_back(case: LeasesCase, timing: Timing) -> None:
    holder, contender = case.open(**timing.options), case.open(**timing.options)
    assert_acquires(holder, "s", "kept")
    holder.release("s")
    with after_heartbeat(case, timing):
        assert_acquires(contender, "s")


@check("leases.release-all", needs=SHARED)
def release_all_frees_every_own_lease(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    holder.release_all()
    assert_acquires(contender, "theirs")
    assert_acquires(holder, "a")
    _steal_lease(holder, contender, "lost")
    assert_acquires(holder, "b", "c")
    holder.release_all()
    assert_json_equal(contender.is_owner("theirs"), True)
    assert_json_equal(contender.is_owner("lost"), True)
    assert_acquires(contender, "a", "b", "c")
    assert_acquires(holder, "again")


@check("leases.release-all", needs=SHARED)
def release_all_goes_past_a_page(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    session_ids = [f"s{number}" for number in range(case.select_by_profile(17, 103, 503))]
    assert_acquires(holder, *session_ids)
    holder.release_all()
    assert_acquires(contender, *session_ids)


@check("leases.force-release", needs=SHARED)
def force_release_frees_anybodys_lease(case: LeasesCase) -> None:
    holder, operator, contender = case.open(), case.open(), case.open()
    operator.force_release("never-held")
    assert_acquires(holder, "s", "s2", "own")
    operator.force_release("s")
    assert_json_equal(operator.is_owner("s"), False)
    assert_acquires(contender, "s")
    assert_json_equal(holder.is_owner("s2"), True)
    holder.force_release("own")
    assert_acquires(contender, "own")


@check("leases.close", needs=SHARED)
def closed_manager_holds_nothing_and_takes_nothing(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    assert_acquires(contender, "theirs")
    assert_acquires(holder, "a", "b")
    _steal_lease(holder, contender, "lost")
    holder.close()
    assert_json_equal(holder.acquire("a"), False)
    assert_json_equal(holder.acquire("new"), False)
    holder.close()
    assert_json_equal(contender.is_owner("theirs"), True)
    assert_json_equal(contender.is_owner("lost"), True)
    assert_acquires(contender, "a", "b", "new")


@process_check("leases.released-at-exit")
def exit_leaves_no_lock(case: LeasesCase) -> None:
    local = case.open()
    with start_child(case, disposable=True) as process:
        remote: WriteLeases = process.open()
        assert_acquires(remote, "a", "b")
        _steal_lease(remote, local, "lost")
        process.exit()
    case.add_note("the child exits without closing its manager")
    for session_id in "a", "b":
        assert_json_equal(local.inspect(session_id)["locked"], False, "locked")
    assert_json_equal(local.is_owner("lost"), True)


@check("leases.bounded", name="threads_and_descriptors_are_given_back")
@with_timings
def threads_and_descriptors_are_released(case: LeasesCase, timing: Timing) -> None:
    long_lived = case.open(**timing.options)

    def run_cycle() -> None:
        short_lived = case.open(**timing.options)
        short_lived.acquire("passing")
        case.close(short_lived)
        long_lived.acquire("s")
        long_lived.acquire("s")
        long_lived.release("s")

    run_cycle()
    before = _count_resources()
    for _ in range(_CYCLES):
        run_cycle()

    def list_leaks() -> list[str]:
        return [name for name, n in _count_resources().items() if n >= before[name] + _CYCLES]

    if list_leaks():
        gc.collect()
    # A heartbeat thread may exit only at its next interval.
    require(
        poll_until(case, 1, lambda: not list_leaks()),
        f"every round of open, acquire, release and close leaves more {' and '.join(list_leaks())}",
    )


def _count_resources() -> dict[str, int]:
    process = psutil.Process()
    descriptors = getattr(process, "num_handles", None) or process.num_fds
    return {"threads": process.num_threads(), "descriptors": descriptors()}

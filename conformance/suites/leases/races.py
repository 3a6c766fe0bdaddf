"""Many managers acquire one lease at the same moment."""

from collections.abc import Sequence

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.concurrency.run import run_concurrently
from sessiontck.conformance.history.recording import History, raise_with_history
from sessiontck.conformance.kit import Violation, check
from sessiontck.conformance.suites.leases.fixtures import (
    PROCESSES,
    SHARED,
    LeasesCase,
    Timing,
    acquire_and_kill,
    start_suspended_holder,
    wait_until_stale,
    with_timings,
)
from sessiontck.reference.models.base import Operation

_IN_PROCESSES = {"threads": False, "processes": True}


@check("leases.one-winner", needs=SHARED, each=_IN_PROCESSES, profile="standard")
def free_lease_has_one_winner(case: LeasesCase, processes: bool) -> None:
    _race_for_leases(case, _make_session_ids(case, 40), "free", processes)


@check("leases.one-winner", needs=PROCESSES, each=_IN_PROCESSES, profile="standard")
def dead_holders_lease_has_one_winner(case: LeasesCase, processes: bool) -> None:
    session_ids = _make_session_ids(case, 25)
    acquire_and_kill(case, session_ids)
    _race_for_leases(case, session_ids, "dead holder's", processes)


@check("leases.one-winner", needs=PROCESSES, each=_IN_PROCESSES, profile="standard")
@with_timings
def stale_lease_has_one_winner(case: LeasesCase, timing: Timing, processes: bool) -> None:
    with start_suspended_holder(case, timing, _make_session_ids(case, 50)) as holder:
        wait_until_stale(case, holder.stale_at)
        _race_for_leases(case, holder.others, "stale", processes, timing)


def _make_session_ids(case: LeasesCase, count: int) -> list[str]:
    """A session id for each round."""
    return [f"round-{number}" for number in range(case.select_by_profile(count, count, count * 4))]


def _race_for_leases(
    case: LeasesCase,
    session_ids: Sequence[str],
    kind: str,
    processes: bool,
    timing: Timing | None = None,
) -> None:
    case.require_guarantees("processes" if processes else "threads")
    count, options = 3 if processes else 8, timing.options if timing else {}
    results = run_concurrently(
        case, count, _acquire_leases, session_ids, options, processes=processes
    )
    for session_id in session_ids:
        calls = [
            call for operations in results for call in operations if session_id in call.arguments
        ]
        winners, owners = (
            [call.client for call in calls if call.name == name and call.result is True]
            for name in ("acquire", "is_owner")
        )
        # Stricter than linearizability about a raised `acquire`, and laxer about a refused one.
        has_raised = any(call.status != "ok" for call in calls)
        if owners == winners and (len(winners) == 1 or (has_raised and not winners)):
            continue
        if timing:  # In a slow round, the first winner's lease may have gone stale too.
            timing.confirm_fresh(max(one.end for one in calls) - min(one.start for one in calls))
        violation = Violation(
            f"{count} managers raced for the {kind} lease {session_id!r}: "
            f"{len(winners)} got true and {len(owners)} had is_owner",
            cause=f"{'several winners' if winners else 'no winner'} of a lease",
            hint="Inspecting the old lock and replacing that same lock must be one atomic step.",
        )
        raise_with_history(case, violation, calls)


def _acquire_leases(
    case: LeasesCase, client: ConcurrentClient, session_ids: Sequence[str], options: dict[str, int]
) -> list[Operation]:
    history = History(case, case.open(**options), client.number)
    for previous_id, session_id in zip([None, *session_ids], [*session_ids, None], strict=True):
        client.start_round()
        if session_id is not None:
            history.try_call("acquire", session_id)
        if previous_id is not None:  # Every client has finished that round.
            history.call("is_owner", previous_id)
    client.start_round()  # Closing releases, which must wait until all have asked.
    return history.operations

"""Callers that meet on an empty location, where a store sets itself up as it opens or later."""

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.concurrency.run import run_concurrently
from sessiontck.conformance.kit import Case, check
from sessiontck.conformance.suites.common.tagged_history import TaggedHistory, TaggedView
from sessiontck.reference.models.base import Operation


@check("races.first-open", needs=["processes", "shared"], profile="standard", in_process=True)
def first_opens_race(case: Case) -> None:
    """One check for both: threads find by chance what processes find for sure."""
    is_shared = TaggedHistory(case).allows_concurrent_writers()

    def run_trials(most: int, least: int, client_count: int, processes: bool) -> None:
        for index in case.iterate_until_deadline(most, min_count=least, seconds=5):
            options = None, is_shared, processes and index % 8 > 1, index % 8 > 0
            with case.start_trial() as trial:
                calls = run_concurrently(
                    trial, client_count, _make_first_calls, *options, processes=processes
                )
                _verify_calls(TaggedHistory(trial), calls)

    run_trials(case.select_by_profile(0, 56, 150), 32, 3, processes=True)
    if case.has_guarantee("threads"):
        run_trials(case.select_by_profile(0, 12, 60), 4, 6, processes=False)


@check("races.one-handle", needs=["threads"], profile="standard")
def first_calls_race_on_one_handle(case: Case) -> None:
    for index in case.iterate_until_deadline(
        case.select_by_profile(0, 16, 60), min_count=4, seconds=3
    ):
        with case.start_trial() as trial:
            history = TaggedHistory(trial)
            is_shared = history.view.shares_sessions and history.allows_concurrent_writers()
            options = history.store, is_shared, False, index % 2 == 1
            _verify_calls(history, run_concurrently(trial, 4, _make_first_calls, *options))


def _make_first_calls(
    case: Case,
    client: ConcurrentClient,
    store: TaggedView | None,
    is_shared: bool,
    is_lockstep: bool,
    reads_first: bool,
) -> list[Operation]:
    session_id = "s" if is_shared else f"s{client.number}"
    if is_lockstep:
        client.start_lockstep_round()
    else:
        client.start_round()
    history = TaggedHistory(case, store, client.number)
    if reads_first:  # A racing write may raise, so only a read shows a lazy setup that fails.
        history.read(session_id)
    history.try_append(session_id, 0)
    return history.operations


def _verify_calls(history: TaggedHistory, calls: list[list[Operation]]) -> None:
    history.operations += [operation for operations in calls for operation in operations]
    history.verify()

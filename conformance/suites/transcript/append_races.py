"""Races that repeat one operation, so that it is preempted at each of its steps."""

from collections.abc import Callable, Iterator

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.kit import Case, check
from sessiontck.conformance.suites.common.callers import iterate_rounds, record_race
from sessiontck.conformance.suites.common.tagged_history import TaggedHistory, open_initialized

_ONE_HANDLE = check("races.one-handle", on="transcript", needs=["threads"], profile="standard")
_PROCESSES = check(
    "races.processes",
    on="transcript",
    needs=["processes", "shared"],
    profile="standard",
    in_process=True,
)


@_ONE_HANDLE
def callers_race_to_begin_sessions(case: Case) -> None:
    """A first write also creates a file, a lock or an index entry, and no later one repairs it."""
    _run_race(open_initialized(case), "one-handle", 3, _create_sessions)


@_PROCESSES
def processes_race_to_begin_sessions(case: Case) -> None:
    _run_race(open_initialized(case), "processes", 2, _create_sessions)


def _create_sessions(history: TaggedHistory, client: ConcurrentClient) -> None:
    for round_ in _count_rounds(history.case, 100, 400):
        is_shared = round_ % 2
        client.start_round("shared" if is_shared else "private")
        history.try_append(f"s{round_}" if is_shared else f"s{round_}-{client.number}", round_)


@_ONE_HANDLE
def callers_race_through_a_long_session(case: Case) -> None:
    """Enough appends that a store compacts or rotates its files in the middle of them."""
    _run_race(TaggedHistory(case), "one-handle", 4, _append_many)


@_PROCESSES
def processes_race_through_a_long_session(case: Case) -> None:
    _run_race(TaggedHistory(case), "processes", 3, _append_many)


def _append_many(history: TaggedHistory, client: ConcurrentClient) -> None:
    for index in _count_rounds(history.case, 300, 900, seconds=6):
        if index % 6 == 0:
            client.start_random_delay_round()
        history.try_append("s", index, padding=200)


@_ONE_HANDLE
def read_and_write_overtake_each_other(case: Case) -> None:
    """A read may see half a batch, or permanently refill a cache that the write just emptied."""
    _run_race(open_initialized(case), "one-handle", 2, _append_or_read)


def _append_or_read(history: TaggedHistory, client: ConcurrentClient) -> None:
    for round_ in _count_rounds(history.case, 180, 600):
        last = {} if round_ % 3 else {"last": 2}
        client.start_round("tail" if last else "whole")
        if client.number == 1:
            history.try_append(f"s{round_}", round_, 6)
        else:
            history.read(f"s{round_}", **last)


@_ONE_HANDLE
def racing_callers_read_their_own_writes(case: Case) -> None:
    """Where callers share a flush or a load, one may get the result of one that began too early."""
    _run_race(open_initialized(case), "one-handle", 3, _append_and_read)


def _append_and_read(history: TaggedHistory, client: ConcurrentClient) -> None:
    for round_ in iterate_rounds(client, _count_rounds(history.case, 140, 400)):
        if history.try_append(f"s{round_}", round_):
            history.read(f"s{round_}")


def _count_rounds(case: Case, standard: int, thorough: int, seconds: int = 2) -> Iterator[int]:
    most = case.select_by_profile(0, standard, thorough)
    return case.iterate_until_deadline(most, seconds=seconds)


def _run_race(history: TaggedHistory, callers: str, count: int, work: Callable[..., None]) -> None:
    record_race(history, callers, count, work)
    history.verify()

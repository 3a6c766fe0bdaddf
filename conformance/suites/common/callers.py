"""Running a race whose clients record their calls: on one handle, or each on its own."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.concurrency.run import run_concurrently
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import Case
from sessiontck.reference.models.base import Operation

_T = TypeVar("_T")

_GUARANTEES = {
    "one-handle": ["threads"],
    "handles": ["shared", "threads"],
    "processes": ["shared", "processes"],
}

CALLERS = {callers: callers for callers in _GUARANTEES}
"""Who races, as the variants of a check. Each variant promises real-time order."""
HANDLES = {callers: callers for callers in ("handles", "processes")}


def open_history(case: Case, callers: str) -> History:
    """An empty history on a new handle. Not tested unless the store supports these `callers`."""
    case.require_guarantees(*_GUARANTEES[callers])
    return History(case)


def choose_round_count(history: History) -> int:
    """More for a faster store, whose windows are narrower and whose rounds cost less."""
    view, seconds = history.case.make_view(history.store), []
    for _ in range(3):
        start = time.perf_counter()
        view.append("warm-up", [{}])
        seconds.append(time.perf_counter() - start)
    view.delete("warm-up")
    factor = min(max(0.001 / max(min(seconds), 1e-6), 1), 5)
    return int(history.case.select_by_profile(8, 28, 100) * factor)


def iterate_rounds(client: ConcurrentClient, rounds: Iterable[_T]) -> Iterator[_T]:
    """Yield each of `rounds` once every client has reached it."""
    for one in rounds:
        client.start_round()
        yield one


def record_race(
    history: History,
    callers: str,
    client_count: int,
    work: Callable[..., _T],
    *arguments: Any,
    slowly: bool = False,
) -> list[_T]:
    """Run `work(history, client, *arguments)` concurrently, and add the calls to `history`.

    Each client gets a history of its own. See `run_concurrently` for the rest.
    """
    store = history.store if callers == "one-handle" else None
    options = store, type(history), history.refusals, work, arguments
    outcomes = run_concurrently(
        history.case,
        client_count,
        _run_client,
        *options,
        processes=callers == "processes",
        slowly=slowly,
    )
    history.operations += [operation for _, operations in outcomes for operation in operations]
    return [result for result, _ in outcomes]


def _run_client(case: Case, client: ConcurrentClient, *options: Any) -> tuple[Any, list[Operation]]:
    store, history_type, refusals, work, arguments = options
    history = history_type(case, store, client.number, refusals)
    return work(history, client, *arguments), history.operations

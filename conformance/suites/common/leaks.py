"""Descriptors and threads stay bounded."""

import gc
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

import psutil

from sessiontck.conformance.concurrency.run import run_concurrently
from sessiontck.conformance.kit import Case, View, Violation, check
from sessiontck.conformance.suites.common.support import make_messages, try_delete, try_list_ids
from sessiontck.conformance.suites.common.writes import iter_write_failures

_ITERATIONS = 20
_MIN_LEAK_COUNT = 2
_CONFIRMATION_ROUNDS = 4
_POLL_SECONDS = 0.05
_THREAD_EXIT_TIMEOUT_SECONDS = 15

_Counts = dict[str, int]


@check("growth.resources", in_process=True)
def calls_leak_nothing(case: Case) -> None:
    view = case.open_view()

    def run_iteration() -> None:
        _append_and_read(view)
        view.read("absent")
        try_list_ids(view)
        view.append("deleted", make_messages("short-lived"))
        try_delete(view, "deleted")

    description = "appends, reads (also of absent ids), listings and deletes"
    _assert_no_leak(case, run_iteration, description)


@check("growth.resources", in_process=True)
def refused_writes_leak_nothing(case: Case) -> None:
    for trial, fail_write in iter_write_failures(case):
        view = trial.open_view()
        view.append("s", make_messages("first"))
        _assert_no_leak(trial, partial(fail_write, view, "s", []), "refused writes")


@check("growth.resources", in_process=True)
def closed_handles_leak_nothing(case: Case) -> None:
    def run_iteration() -> None:
        view = case.open_view()
        _append_and_read(view)
        case.close(view)

    _assert_no_leak(case, run_iteration, "handles opened and closed")


@check("growth.resources", needs=["threads"], profile="standard", in_process=True)
def short_lived_callers_leak_nothing(case: Case) -> None:
    view = case.open_view()
    run_caller = partial(run_concurrently, case, 1, lambda *_: _append_and_read(view))
    _assert_no_leak(case, run_caller, "short-lived callers")


def _append_and_read(view: View) -> None:
    view.append("s", make_messages("one more"))
    view.read("s")
    view.read_tail("s", 1)


def _assert_no_leak(case: Case, run_iteration: Callable[[], object], description: str) -> None:
    """Fail only on growth in every round, since a bounded pool grows until it is full."""
    count = case.select_by_profile(_ITERATIONS // 4, _ITERATIONS, _ITERATIONS * 3)
    run_iteration()
    # Threads of earlier checks may exit meanwhile, which must not offset a leak.
    measure = partial(_count_resources, _list_thread_ids())
    history = [measure()]
    while len(history) <= _CONFIRMATION_ROUNDS:
        for _ in range(count):
            run_iteration()
        if not _list_growing(history[-1], measure()):
            return
        gc.collect()
        case.wait(_POLL_SECONDS)
        history.append(measure())
        # The first collection also frees resources of earlier checks, which could offset a leak.
        if len(history) > 2 and not _list_growing(*history[-2:]):
            return
        count = max(count, _ITERATIONS)
    if "threads" in (kinds := _list_growing(*history[-2:])):
        released = _wait_for_release(case, measure, history[0])
        if not _list_growing(history[0], released):
            return
        if _list_growing(released, history[-1]):
            # Some threads have exited. Another round shows whether the rest are a bounded pool.
            for _ in range(count):
                run_iteration()
            history = [released, _wait_for_release(case, measure, released)]
            if not (kinds := _list_growing(*history)):
                return
    counts = ", ".join(str(sample[kinds[0]]) for sample in history)
    case.trace.drain()
    paths = Counter(file.path for file in psutil.Process().open_files())
    for path, open_count in paths.most_common(1):
        if open_count > _MIN_LEAK_COUNT:
            case.add_note(f"{path} is open {open_count} times")
    message = f"{kinds[0]} grow with {description}: {counts}, after every {count}"
    raise Violation(message, cause=f"{kinds[0]} leak")


def _wait_for_release(case: Case, measure: Callable[[], _Counts], baseline: _Counts) -> _Counts:
    """Return the counts once they are back at `baseline`, or after the thread exit timeout."""
    deadline = time.monotonic() + _THREAD_EXIT_TIMEOUT_SECONDS
    while _list_growing(baseline, measure()) and time.monotonic() < deadline:
        case.wait(_POLL_SECONDS)
    gc.collect()
    return measure()


def _list_growing(before: _Counts, after: _Counts) -> list[str]:
    return [kind for kind in before if after[kind] - before[kind] >= _MIN_LEAK_COUNT]


def _list_thread_ids() -> set[int]:
    return {thread.id for thread in psutil.Process().threads()}


def _count_resources(ignored_thread_ids: set[int]) -> _Counts:
    process = psutil.Process()
    count_descriptors = getattr(process, "num_handles", None) or process.num_fds  # Windows, POSIX.
    thread_count = len(_list_thread_ids() - ignored_thread_ids)
    return {"open descriptors": count_descriptors(), "threads": thread_count}

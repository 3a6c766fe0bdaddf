"""Clients on threads or in processes, scheduled into the backend's race windows.

On an async store, a client's calls become tasks on the one event loop, and what they hand to
`asyncio.to_thread` is delayed as a sync call would be.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any, TypeVar

from sessiontck.conformance.concurrency.barrier import ParentBarrier, RoundBarrier
from sessiontck.conformance.concurrency.client import ConcurrentClient, RaceAborted
from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.loop import job_runner
from sessiontck.conformance.harness.verdict import Violation
from sessiontck.conformance.processes.children import Child, start_children

_T = TypeVar("_T")

_START_DELAY_SECONDS = 0.001
_START_TURN_DELAYS = (0.002,)
_SLOW_TURN_DELAYS = (0.0004,) * 16


def run_concurrently(
    case: Case,
    count: int,
    work: Callable[..., _T],
    *arguments: Any,
    processes: bool = False,
    slowly: bool = False,
) -> list[_T]:
    """Run `work(case, client, *arguments)` `count` times at once, and return each one's result.

    Each client has a case of its own on the same location, and closes the handles that it opens.
    With `processes`, `work` is a module-level function and its arguments and result pickle.
    Tasks start a round in one turn of the loop. `slowly` delays the next turns too, so that
    a task's second call of the round overlaps the rest of the others' first.
    """
    seed = case.random.getrandbits(32)
    if processes:
        barrier = RoundBarrier(
            count, lambda is_led: 0.0 if is_led else time.monotonic() + _START_DELAY_SECONDS
        )
        with start_children(case, count) as others:

            def answer_request(method: str, argument: Any) -> Any:
                return getattr(barrier, method)(argument)

            def call_child(other: Child, number: int) -> Any:
                return other.call(
                    _run_in_child, (number, count, seed), work, arguments, asked=answer_request
                )

            runs = {one.name: partial(call_child, one, n) for n, one in enumerate(others, 1)}
            return _run_all(case, barrier, runs)

    is_async = case.is_async()

    def start_at_once(is_led: bool) -> float:
        if is_async and not is_led:
            case.runtime.event_loop.delay_turns(
                _START_TURN_DELAYS + (_SLOW_TURN_DELAYS if slowly else ())
            )
        return 0.0

    def on_thread(number: int) -> _T:
        with case.copy_for_client() as own:
            return _run_client(
                own,
                ConcurrentClient(number, count, seed, barrier, is_task=is_async),
                work,
                arguments,
            )

    barrier = RoundBarrier(count, start_at_once)
    kind = "task" if is_async else "thread"
    return _run_all(
        case, barrier, {f"{kind} {n}": partial(on_thread, n) for n in range(1, count + 1)}
    )


def _run_client(
    case: Case, client: ConcurrentClient, work: Callable[..., _T], arguments: tuple[Any, ...]
) -> _T:
    job_runner.set(client.run_job)
    try:
        return work(case, client, *arguments)
    finally:
        client.restore_scheduling()


def _run_in_child(
    case: Case, identity: tuple[int, int, int], work: Callable[..., _T], arguments: Any
) -> Any:
    with suppress(RaceAborted), closing(ParentBarrier(case.runtime)) as barrier:
        return _run_client(case, ConcurrentClient(*identity, barrier), work, arguments)
    return None


def _run_all(case: Case, barrier: RoundBarrier, runs: dict[str, "partial[_T]"]) -> list[_T]:
    results: dict[str, _T] = {}
    errors: list[Exception] = []

    def run(name: str) -> None:
        case.trace.set_caller(name)
        try:
            with suppress(RaceAborted):
                results[name] = runs[name]()
        except Exception as error:
            if isinstance(error, Violation):
                error.caller = name
            errors.append(error)
        finally:
            barrier.remove_client(failed=name not in results)

    case.runtime.event_loop.run_threads(
        [threading.Thread(target=run, args=[name], daemon=True) for name in runs]
    )
    if errors:
        raise errors[0]
    return [results[name] for name in runs]

"""Lease timings that grow on a busy machine, and holders that are killed or suspended."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

import psutil

from sessiontck.conformance.kit import Case, Inconclusive, Violation, assert_json_equal, check
from sessiontck.conformance.processes.children import Child, start_child
from sessiontck.spec.contracts.leases import WriteLeases

LeasesCase = Case[WriteLeases]

SHARED = ("shared",)
"""The guarantees that a check with two managers needs."""
PROCESSES = ("shared", "processes")
process_check = partial(check, needs=PROCESSES, profile="standard")

_STALE_MS = (300, 1500, 6000, 24_000)  # For each attempt. The last allows stalls of seconds.


class TimingOverrun(Exception):
    """The machine was too slow for these timings, so the attempt proves nothing."""


@dataclass(frozen=True)
class Timing:
    stale_ms: int

    @property
    def options(self) -> dict[str, int]:
        return {"stale_ms": self.stale_ms, "renew_every_ms": self.stale_ms // 4}

    @property
    def stale(self) -> float:
        """In seconds, as is `interval`."""
        return self.stale_ms / 1000

    @property
    def interval(self) -> float:
        return self.stale / 4

    @property
    def is_shortest(self) -> bool:
        return self.stale_ms == _STALE_MS[0]

    def confirm_fresh(self, seconds: float) -> None:
        """Raise `TimingOverrun` if a lease that is `seconds` old might count as stale."""
        if seconds > self.stale * 0.8:
            raise TimingOverrun

    @contextmanager
    def while_fresh(self, start_time: float | None = None) -> Iterator[None]:
        """Count a violation only while a lease acquired at `start_time` (or now) is fresh."""
        start_time = start_time or time.monotonic()
        try:
            yield
        except Violation as violation:
            if not violation.fatal:
                self.confirm_fresh(time.monotonic() - start_time)
            raise


def with_timings(scenario: Callable[..., None]) -> Callable[..., None]:
    """Make a check of `scenario(case, timing)` that retries with longer timings on an overrun."""

    @wraps(scenario)
    def run_with_retries(case: LeasesCase, *arguments: Any) -> None:
        for stale_ms in _STALE_MS:
            with suppress(TimingOverrun), case.start_trial() as trial:
                return scenario(trial, Timing(stale_ms), *arguments)
        raise Inconclusive(f"machine or manager too slow for stale_ms={stale_ms}; try -n 1")

    return run_with_retries


def assert_acquires(manager: WriteLeases, *session_ids: str) -> None:
    """Acquire leases that must be available."""
    for session_id in session_ids:
        assert_json_equal(manager.acquire(session_id), True)


def sleep_until(case: LeasesCase, deadline: float) -> None:
    case.wait(max(deadline - time.monotonic(), 0))


@contextmanager
def after_heartbeat(case: LeasesCase, timing: Timing) -> Iterator[None]:
    """Run the block after a heartbeat, and before a lock that it wrongly renewed goes stale."""
    start_time = time.monotonic()
    wait_for_heartbeat(case, timing)
    yield
    timing.confirm_fresh(time.monotonic() - start_time)


def wait_for_heartbeat(case: LeasesCase, timing: Timing) -> None:
    """Sleep two intervals in steps: after a stall, one sleep would end before the heartbeat."""
    for _ in range(8):
        case.wait(timing.interval / 4)
    case.add_note("a heartbeat has passed")


def poll_until(case: LeasesCase, seconds: float, condition: Callable[[], bool]) -> bool:
    """Return whether `condition` holds within `seconds`, or on one last try after that."""
    deadline = time.monotonic() + seconds
    while True:
        is_late = time.monotonic() > deadline
        if (is_met := condition()) or is_late:
            return is_met
        case.wait(0.02)


def acquire_and_kill(case: LeasesCase, session_ids: Sequence[str]) -> None:
    """Acquire `session_ids` in a child process with the default timings, and kill it."""
    with start_child(case, disposable=True) as child:
        assert_acquires(child.open(), *session_ids)
        child.kill()
    case.add_note("the child is killed")


@dataclass(frozen=True)
class SuspendedHolder:
    """A holder that is alive but renews nothing."""

    process: Child
    manager: WriteLeases
    """It holds the session `s`."""
    others: Sequence[str]
    acquired_at: float
    """No later than its first acquire."""
    stale_at: float
    """Safely after its last lease went stale."""


@contextmanager
def start_suspended_holder(
    case: LeasesCase, timing: Timing, others: Sequence[str] = (), *, force: bool = False
) -> Iterator[SuspendedHolder]:
    """Suspend a child that has acquired `s`, and as many of `others` as time allowed."""
    with start_child(case, disposable=True) as process:
        process.call(warm_up, timing.options)
        acquired_at = time.monotonic()
        manager: WriteLeases = process.open(**timing.options)
        if force:
            manager.force_release("s")
        assert_acquires(manager, "s")
        if others:
            deadline = acquired_at + timing.interval * 0.7
            others = process.call(_acquire_until, timing, others, deadline)
            # A fast manager has a narrower race window, which takes more rounds to hit.
            if len(others) < (40 if timing.is_shortest else 8):
                raise TimingOverrun
        stale_at = suspend_holder(case, process, timing, acquired_at)
        yield SuspendedHolder(process, manager, others, acquired_at, stale_at)


def suspend_holder(case: LeasesCase, holder: Child, timing: Timing, acquired_at: float) -> float:
    """Suspend `holder` before its first heartbeat. Return a time at which its leases are stale.

    During a heartbeat it may hold a database lock, which would make the verdict nondeterministic.
    """
    case.wait(timing.interval / 10)  # Some heartbeats renew as soon as they start.
    process = psutil.Process(holder.pid)
    process.suspend()
    deadline = acquired_at + timing.interval
    while process.status() != psutil.STATUS_STOPPED and time.monotonic() <= deadline:
        time.sleep(0.001)
    if (stopped_at := time.monotonic()) > deadline:
        raise TimingOverrun
    case.add_note("the child is suspended")
    return stopped_at + timing.stale * 1.15


def resume_holder(case: LeasesCase, holder: Child) -> None:
    psutil.Process(holder.pid).resume()
    case.add_note("the child is resumed")


def _acquire_until(
    case: LeasesCase, timing: Timing, session_ids: Sequence[str], deadline: float
) -> Sequence[str]:
    manager = case.open(**timing.options)
    for count, session_id in enumerate(session_ids, 1):
        assert_acquires(manager, session_id)
        if time.monotonic() > deadline:
            return session_ids[:count]
    return session_ids


def wait_until_stale(case: LeasesCase, stale_at: float) -> None:
    sleep_until(case, stale_at)
    case.add_note("more than stale_ms has passed since the child was suspended")


def warm_up(case: LeasesCase, options: dict[str, int]) -> None:
    """Run imports and first-time setup before anything is timed."""
    manager = case.open(**options)
    manager.acquire("warm-up")
    manager.release("warm-up")
    case.close(manager)
    case.trace.clear()

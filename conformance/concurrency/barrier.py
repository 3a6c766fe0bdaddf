"""Where clients wait for each other: before each round, and within one that has a leader."""

import threading
from collections.abc import Callable

from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.processes.connection import ask_parent

_MAX_LEAD_SECONDS = 0.05


class RoundBarrier:
    """A barrier that does not wait for clients that have finished."""

    def __init__(self, client_count: int, on_open: Callable[[bool], float]) -> None:
        """`on_open` takes whether the round has a leader, and returns its start time."""
        self._changed = threading.Condition()
        self._running = client_count
        self._waiting = 0
        self._round = 0
        self._start: float | None = 0.0
        self._on_open = on_open
        self._leader_waits = False
        self._leader_runs = False

    def wait_for_round(self, leads: bool) -> float | None:
        """Return the round's start time, or None if the race is aborted.

        If one client `leads`, the others start only when it yields, or has finished the round.
        """
        with self._changed:
            self._waiting += 1
            self._leader_waits |= leads
            this_round = self._round
            self._advance()
            self._changed.wait_for(lambda: self._round != this_round or self._start is None)
            if not leads:
                self._changed.wait_for(lambda: not self._leader_runs, _MAX_LEAD_SECONDS)
            return self._start

    def yield_to_others(self, seconds: float) -> bool:
        """Whether the others finish the round within `seconds`. A lock may keep them from it."""
        with self._changed:
            self._advance()
            return self._changed.wait_for(lambda: self._waiting >= self._running - 1, seconds)

    def remove_client(self, failed: bool) -> None:
        with self._changed:
            self._running -= 1
            if failed:
                self._start = None
            self._advance()

    def _advance(self) -> None:
        self._leader_runs = False
        if self._start is not None and 0 < self._running <= self._waiting:
            self._leader_runs, self._leader_waits = self._leader_waits, False
            self._waiting, self._round = 0, self._round + 1
            self._start = self._on_open(self._leader_runs)
        self._changed.notify_all()


class ParentBarrier:
    """The `RoundBarrier` as seen from a child process, whose pipe takes one request at a time."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._request_lock = threading.Lock()

    def wait_for_round(self, leads: bool) -> float | None:
        self._runtime.watchdog.extend_timeout()
        with self._request_lock:
            start: float | None = ask_parent(self._runtime, "wait_for_round", leads)
        return start

    def yield_to_others(self, seconds: float) -> bool:
        # A job that a store left running may come late, holding a lock that the others need.
        if not self._request_lock.acquire(blocking=False):
            return True
        try:
            return bool(ask_parent(self._runtime, "yield_to_others", seconds))
        finally:
            self._request_lock.release()

    def close(self) -> None:
        self._request_lock.acquire()

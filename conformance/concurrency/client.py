"""One client of a race, and the kinds of round that it runs with the others.

In a random-delay round, clients start together and sleep at random profiler events. In a preemption
round, a leader runs to some step and waits there until the others have finished. Over the rounds
that step moves evenly through the call, so that finding a window does not depend on chance.
"""

import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from random import Random
from typing import TypeVar

from sessiontck.conformance.concurrency.barrier import ParentBarrier, RoundBarrier
from sessiontck.conformance.concurrency.schedulers import (
    ProfileFunction,
    Progress,
    ProgressTracker,
    SchedulingHook,
    make_lockstep_hook,
    make_preemption_hook,
    make_random_delay_hook,
    spin_until,
)

_T = TypeVar("_T")

_PREEMPTION_ROUND_SHARE = 0.6
_MAX_TASK_DELAY_SECONDS = 0.001
_PROFILE_LOCK = threading.Lock()
_CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else [0]

# The fractional parts of their multiples spread evenly, whichever second or third ones are taken.
_ROOT_OF_TWO = 2**0.5
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class RaceAborted(BaseException):
    """Another client has failed."""


class ConcurrentClient:
    def __init__(
        self,
        number: int,
        count: int,
        seed: int,
        barrier: RoundBarrier | ParentBarrier,
        *,
        is_task: bool = False,
    ) -> None:
        """`is_task`: its own thread only waits for the event loop, and runs none of the store."""
        self.number = number
        """From 1."""
        self._count, self._barrier, self._is_task = count, barrier, is_task
        self._random = Random(seed * 1000 + number)
        self._rounds = self._preemption_rounds = seed
        self._leads: defaultdict[str, int] = defaultdict(lambda: self._random.getrandbits(16))
        estimate = Progress() if is_task else Progress(events=40, steps=12)
        self._last: defaultdict[str, Progress] = defaultdict(lambda: estimate)
        self._tracker = ProgressTracker()
        # All are kept, since CPython 3.11 may go on using a profile function that was just removed.
        self._profile_functions: list[ProfileFunction | None] = [None]

    def start_round(self, workload: str = "") -> None:
        """Wait for every client that is still running, and start a round of either kind with them.

        A check whose rounds differ names each `workload`, so that preemption covers every one.
        """
        self._rounds += 1
        if self._rounds * _ROOT_OF_TWO % 1 > _PREEMPTION_ROUND_SHARE:
            self.start_random_delay_round(workload)
            return
        self._preemption_rounds += 1
        if self._preemption_rounds % self._count != self.number - 1:
            self.start_together()
        elif not self._last[workload].events:  # There would be nowhere to wait for the others.
            self.start_random_delay_round(workload)
        else:
            self.start_together(leads=True)
            self._leads[workload] += 1
            share = self._leads[workload] * _GOLDEN_RATIO % 1
            self._install_hook(
                workload,
                make_preemption_hook(self._last[workload], share, self._barrier.yield_to_others),
            )

    def start_random_delay_round(self, workload: str = "") -> None:
        self.start_together()
        if self._is_task:  # Or the tasks would reach the loop in the same order every time.
            time.sleep(self._random.random() * _MAX_TASK_DELAY_SECONDS)
        self._install_hook(workload, make_random_delay_hook(self._last[workload], self._random))

    def start_pinned_round(self) -> float:
        """Each on a core of its own and never delayed, so that system calls overlap."""
        start = self.start_together()
        _set_affinity([_CORES[self.number % len(_CORES)]])
        return start

    def start_lockstep_round(self) -> None:
        """For processes: take the first steps on the same clock ticks, on different cores.

        Then all check before any acts, and they overlap even inside one call into C.
        """
        self._set_profile(make_lockstep_hook(self.start_pinned_round()))

    def start_together(self, *, leads: bool = False) -> float:
        """A round in which no client is delayed. Return its start time."""
        self._set_profile(None)
        start = self._barrier.wait_for_round(leads)
        if start is None:
            raise RaceAborted
        spin_until(start)
        return start

    def restore_scheduling(self) -> None:
        self._set_profile(None)
        _set_affinity(_CORES)

    def run_job(self, job: Callable[[], _T]) -> _T:
        """Run what this client's async call has handed to another thread."""
        _install_profile(self._profile_functions[-1])
        try:
            return job()
        finally:
            _install_profile(None)

    def _install_hook(self, workload: str, hook: SchedulingHook) -> None:
        self._last[workload] = Progress()
        self._set_profile(self._tracker.make_profile_function(self._last[workload], hook))

    def _set_profile(self, profile_function: ProfileFunction | None) -> None:
        self._profile_functions.append(profile_function)
        _install_profile(None if self._is_task else profile_function)


def _install_profile(profile_function: ProfileFunction | None) -> None:
    # CPython 3.11 raises if an audit hook lets two threads into `setprofile` at once.
    with _PROFILE_LOCK:
        sys.setprofile(profile_function)


def _set_affinity(cores: list[int]) -> None:
    """A busy system would otherwise often run the clients on one core, in turn."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, cores)

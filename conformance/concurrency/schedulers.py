"""Hooks that delay a client inside the backend, where a scheduler could preempt it too."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from types import CodeType, FrameType
from typing import Any

from sessiontck.conformance.harness.verdict import KIT_DIRECTORY

ProfileFunction = Callable[[FrameType, str, Any], None]
"""A function for `sys.setprofile`."""

# Windows open where a store has just released a lock,
_RELEASES = frozenset({"commit", "close", "release", "flock", "__exit__", "unlink", "rmdir"})
# or changed its files,
_BOUNDARIES = _RELEASES | {"stat", "open", "write", "truncate", "replace", "rename"}
# and wherever it has just read something that it is about to act on.
_STEPS = _BOUNDARIES | {
    "read",
    "pread",
    "readline",
    "seek",
    "fstat",
    "listdir",
    "execute",
    "fetchone",
}
_LOCKSTEP_CALLS = _STEPS | {"mkdir", "executescript"}

_DELAY_SECONDS = 0.0005
_DELAY_COUNT = 2
_BOUNDARY_DELAY_COUNT = 4
_DELAY_PROBABILITY = 0.25
_RARE_PATH_DELAY_COUNT = 8
_RARE_CALLS = 3
_PREEMPTION_TIMEOUT_SECONDS = 0.003
_MAX_PREEMPTION_COUNT = 3
_TICKS = (2, 3, 4, 5, 6, 7)  # The first leaves time for a cold start.
_TICK_SECONDS = 0.002


@dataclass
class Progress:
    """How far the backend's code has run in one round."""

    events: int = 0
    """Calls and returns, as Python's profiler sees them."""
    steps: int = 0
    step: str | None = None
    """The step that the latest event ended, if any."""
    is_on_a_rare_path: bool = False

    def is_past(self, share: float, whole: "Progress") -> bool:
        """Counted in steps, unless the store works in memory and takes hardly any."""
        if whole.steps > 2:
            return self.steps > whole.steps * share
        return self.events > whole.events * share


SchedulingHook = Callable[[Progress], None]


class ProgressTracker:
    """Tracks one client through the backend's code, and learns which of it is seldom run."""

    def __init__(self) -> None:
        self._calls: Counter[CodeType] = Counter()
        self._rounds = 0

    def make_profile_function(self, now: Progress, hook: SchedulingHook) -> ProfileFunction:
        """For one round: it keeps `now` up to date, and shows it to `hook` at every event."""
        self._rounds += 1

        def on_profile_event(frame: FrameType, event: str, function: Any) -> None:
            if frame.f_code.co_filename.startswith(KIT_DIRECTORY):
                return
            is_step = event == "c_return" and function.__name__ in _STEPS
            now.events += 1
            now.steps += is_step
            now.step = function.__name__ if is_step else None
            if event == "call":
                self._calls[frame.f_code] += 1
                now.is_on_a_rare_path |= self._calls[frame.f_code] <= _RARE_CALLS < self._rounds
            hook(now)

        return on_profile_event


def make_random_delay_hook(last: Progress, random: Random) -> SchedulingHook:
    """Short sleeps at random, in a round that is expected to go as far as the `last`."""
    delayed_events = {random.randint(1, last.events or 1) for _ in range(_DELAY_COUNT)}
    usual_left, rare_left = _BOUNDARY_DELAY_COUNT, _RARE_PATH_DELAY_COUNT

    def sleep_at_random(now: Progress) -> None:
        nonlocal usual_left, rare_left
        if now.events in delayed_events:
            time.sleep(_DELAY_SECONDS)
        # Maintenance, such as compaction, runs too seldom to leave its windows to chance.
        elif rare_left and now.is_on_a_rare_path and now.step:
            rare_left -= 1
            time.sleep(_DELAY_SECONDS * 2)
        elif usual_left and now.step in _BOUNDARIES and random.random() < _DELAY_PROBABILITY:
            usual_left -= 1
            time.sleep(_DELAY_SECONDS * 2)

    return sleep_at_random


def make_preemption_hook(
    last: Progress, share: float, yield_to_others: Callable[[float], bool]
) -> SchedulingHook:
    """Wait for the others after `share` of the round; if a lock blocks them, on its release."""
    started, waits_left = time.monotonic(), _MAX_PREEMPTION_COUNT

    def preempt(seconds: float) -> None:
        nonlocal waits_left
        waits_left = 0 if yield_to_others(seconds) else waits_left - 1

    def on_event(now: Progress) -> None:
        if waits_left == _MAX_PREEMPTION_COUNT:
            if now.is_past(share, last):
                elapsed = time.monotonic() - started  # The others need as long to get here.
                preempt(_PREEMPTION_TIMEOUT_SECONDS + elapsed)
        elif waits_left > 0 and now.step in _RELEASES:
            preempt(_PREEMPTION_TIMEOUT_SECONDS)

    return on_event


def make_lockstep_hook(start: float) -> ProfileFunction:
    """Begins each of the first steps on a clock tick, counted from `start`."""
    ticks = [start + _TICK_SECONDS * tick for tick in _TICKS]

    def wait_for_tick(frame: FrameType, event: str, function: Any) -> None:
        is_step = ticks and event == "c_call" and function.__name__ in _LOCKSTEP_CALLS
        if is_step and not frame.f_code.co_filename.startswith(KIT_DIRECTORY):
            spin_until(ticks.pop(0))

    return wait_for_tick


def spin_until(deadline: float) -> None:
    """A sleep would end up to a millisecond late."""
    while time.monotonic() < deadline:
        pass

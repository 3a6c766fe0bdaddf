"""What a campaign's children do. Each records its progress in a file, which outlives a crash."""

import math
import mmap
import os
import struct
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sessiontck.conformance.fuzz.programs import (
    Program,
    ProgramFailure,
    generate_program,
    run_program,
)
from sessiontck.conformance.fuzz.workload import Step
from sessiontck.conformance.kit import Case

_LENGTHS = (20, 50, 100, 300)
_SECONDS_PER_BATCH = 0.25
_PROGRESS = struct.Struct("<QI")


@dataclass
class FuzzStatistics:
    programs: int = 0
    calls: int = 0
    reached: Counter[str] = field(default_factory=Counter)
    """How often each action was made and each state was met."""

    def add(self, other: "FuzzStatistics") -> None:
        self.programs += other.programs
        self.calls += other.calls
        self.reached += other.reached


Batch = tuple[FuzzStatistics, tuple[int, ProgramFailure] | None]
"""What was run; and the seed of the program that failed, with how it did."""


def generate_batch_program(contract: str, seed: int, is_plain: bool) -> Program:
    return generate_program(contract, seed, _LENGTHS[seed % len(_LENGTHS)], is_plain)


def describe_adapter(case: Case) -> tuple[str, tuple[str, ...], bool]:
    """The adapter's name, its contracts, and whether a fork of this process can use it."""
    # Only the process that started a server can tell whether it is still running.
    return case.adapter.name, case.adapter.contracts, case.adapter.in_process


def run_batch(case: Case, seed: int, is_plain: bool, seconds_left: float) -> Batch:
    """Programs from this seed on, for one batch's time."""
    statistics, failure = FuzzStatistics(), None
    started, calls = time.monotonic(), case.trace.count
    with _map_progress_file(case) as progress:
        while failure is None:
            steps = generate_batch_program(case.contract, seed, is_plain).steps
            tracked_steps = _record_progress(steps, progress, seed, started + seconds_left)
            if program_failure := run_program(case, tracked_steps, statistics.reached):
                failure = seed, program_failure
            statistics.programs += 1
            seed += 1
            if time.monotonic() > started + min(seconds_left, _SECONDS_PER_BATCH):
                break
    statistics.calls = case.trace.count - calls
    return statistics, failure


def run_steps(case: Case, steps: list[Step]) -> ProgramFailure | None:
    with _map_progress_file(case) as progress:
        return run_program(case, _record_progress(steps, progress, 0, math.inf))


def read_progress(location: Path, pid: int) -> tuple[int, int]:
    """The seed of the program that the child was running, and the steps that it had begun."""
    seed, steps_begun = _PROGRESS.unpack((location / str(pid)).read_bytes())
    return seed, steps_begun


@contextmanager
def _map_progress_file(case: Case) -> Iterator[mmap.mmap]:
    with (case.location / str(os.getpid())).open("w+b") as file:
        file.truncate(_PROGRESS.size)
        with mmap.mmap(file.fileno(), 0) as memory:
            yield memory
    case.trace.clear()  # Or it would be sent to the parent, which has no use for it.


def _record_progress(
    steps: list[Step], progress: mmap.mmap, seed: int, deadline: float
) -> Iterator[Step]:
    for begun, step in enumerate(steps, 1):
        _PROGRESS.pack_into(progress, 0, seed, begun)
        yield step
        if time.monotonic() > deadline:
            return

"""Interleaved timing, and the ratio that every benchmark reports."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

Workload = Callable[[], object]


class Ratio(NamedTuple):
    """Two measurements from one run. `ours / baseline` is compared to `at_most` or `at_least`."""

    work: str
    ours: float
    baseline: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def value(self) -> float:
        return self.ours / self.baseline

    @property
    def target(self) -> str:
        if self.at_most is not None:
            return f"at most {self.at_most:g}: {_format_verdict(self.value <= self.at_most)}"
        if self.at_least is not None:
            return f"at least {self.at_least:g}: {_format_verdict(self.value >= self.at_least)}"
        return ""


def _format_verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def time_interleaved(*jobs: Workload, rounds: int = 7) -> list[float]:
    """Return each workload's median seconds. Rounds alternate, so that noise affects all alike."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, elapsed in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            elapsed.append(time.perf_counter() - start)
    return [statistics.median(elapsed) for elapsed in seconds]


def measure_ratio(title: str, ours: Workload, baseline: Workload, *, rounds: int = 7) -> Ratio:
    return Ratio(
        title, *(1e3 * elapsed for elapsed in time_interleaved(ours, baseline, rounds=rounds)), "ms"
    )


def measure_growth(
    title: str, unit: str, jobs: Mapping[int, Workload], *, each: bool = False, rounds: int = 7
) -> Ratio:
    """Compare the larger size with the smaller: per call, or per `unit` if `each`."""
    large, small = sizes = sorted(jobs, reverse=True)
    seconds = time_interleaved(jobs[large], jobs[small], rounds=rounds)
    microseconds = (
        1e6 * elapsed / (n if each else 1) for elapsed, n in zip(seconds, sizes, strict=True)
    )
    scale = f"for each of {large:,}" if each else f"at {large:,}"
    return Ratio(f"{title}, {scale} {unit} beside {small:,}", *microseconds, "us", at_most=2)

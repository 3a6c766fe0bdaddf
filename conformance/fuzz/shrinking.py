"""Reducing a failing program to the few calls that matter.

Runs of steps go first, by halving, since a slow store affords few attempts. Hypothesis then works
on the choices behind what is left: fewer steps and items, one handle, plain ids and values.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from sessiontck.conformance.fuzz.choices import ChoiceIndexes
from sessiontck.conformance.fuzz.programs import Program, ProgramFailure, rebuild_program
from sessiontck.conformance.fuzz.workload import Step
from sessiontck.spec.values import marshal_json

ProgramRunner = Callable[[list[Step]], ProgramFailure | None]


class _DeadlineExceeded(BaseException):
    """Not an `Exception`, which Hypothesis would take for one more failure to shrink."""


class _StillFails(Exception):
    pass


def shrink_program(
    program: Program, failure: ProgramFailure, run_steps: ProgramRunner, seconds: float
) -> tuple[Program, ProgramFailure]:
    """The smallest failing program that can be found in the time, and how that one fails."""
    shrinker = _Shrinker(program, failure, run_steps, time.monotonic() + seconds)
    with suppress(_DeadlineExceeded):
        shrinker.drop_runs()
        shrinker.simplify_choices()
    return shrinker.best, shrinker.failure


class _Shrinker:
    def __init__(
        self, program: Program, failure: ProgramFailure, run_steps: ProgramRunner, deadline: float
    ) -> None:
        self.best, self.failure = _truncate_program(program, failure), failure
        self._run_steps = run_steps
        self._ends = deadline
        self._tried: dict[bytes, bool] = {}

    def drop_runs(self) -> None:
        size = len(self.best.steps) // 2
        while size:
            # From the end, so that a removal moves no step that is still to be tried.
            for start in reversed(range(1, len(self.best.index_lists), size)):
                index_lists = self.best.index_lists
                if start < len(index_lists) - 1:
                    self._try_candidate(
                        index_lists[:start] + index_lists[min(start + size, len(index_lists) - 1) :]
                    )
            size = min(size, len(self.best.steps)) // 2

    def simplify_choices(self) -> None:
        self._check_deadline()
        import hypothesis
        from hypothesis import strategies
        from hypothesis.database import InMemoryExampleDatabase

        @hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            database=InMemoryExampleDatabase(),
            phases=[hypothesis.Phase.reuse, hypothesis.Phase.shrink],
            deadline=None,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(strategies.lists(strategies.lists(strategies.integers(0, 255))))
        def assert_passes(index_lists: list[ChoiceIndexes]) -> None:
            if index_lists and self._try_candidate(index_lists):
                raise _StillFails

        # The public way to hand Hypothesis a failure: it is saved, and the next run shrinks it.
        try:
            assert_passes.hypothesis.fuzz_one_input(_encode_for_hypothesis(self.best.index_lists))  # type: ignore[attr-defined]
        except _StillFails:
            with suppress(_StillFails):
                assert_passes()

    def _try_candidate(self, index_lists: list[ChoiceIndexes]) -> bool:
        self._check_deadline()
        program = rebuild_program(self.best, index_lists)
        if (key := marshal_json(program.steps)) not in self._tried:
            try:
                failure = self._run_steps(program.steps)
            except Exception:
                failure = None  # An error in a variant must not replace the verdict.
            self._tried[key] = failure is not None
            if failure and _measure_size(
                cut := _truncate_program(program, failure)
            ) <= _measure_size(self.best):
                self.best, self.failure = cut, failure
        return self._tried[key]

    def _check_deadline(self) -> None:
        if time.monotonic() > self._ends:
            raise _DeadlineExceeded


def _truncate_program(program: Program, failure: ProgramFailure) -> Program:
    """Without the steps after the one that failed."""
    count = failure.steps_begun
    return program._replace(
        steps=program.steps[:count], index_lists=program.index_lists[: count + 1]
    )


def _measure_size(program: Program) -> tuple[int, int]:
    handles = sum(handle for _, handle, _ in program.steps)
    return len(program.steps), len(marshal_json(program.steps)) + handles


def _encode_for_hypothesis(index_lists: list[ChoiceIndexes]) -> bytes:
    """As Hypothesis reads lists from bytes: 255 before each item, and 0 at the end."""
    needed = (bytes(indexes).rstrip(b"\0") for indexes in index_lists)  # Missing indexes are zeros.
    lists = (b"".join(bytes([255, choice]) for choice in indexes) + b"\0" for indexes in needed)
    return b"".join(b"\xff" + one for one in lists) + b"\0"

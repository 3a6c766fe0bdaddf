"""The fault-trial loop: dry run, inject, yield for verification, confirm that a fault fired."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.verdict import BackendError, Inconclusive
from sessiontck.conformance.processes.children import ChildProcessExited, start_child

Workload = Callable[["Trial"], Any]
"""Opens the store, and calls it inside `with trial.inject()`. It and its result must pickle."""
_MIN_TRIAL_COUNT = 3


@dataclass
class Trial:
    """One run of a workload under one fault."""

    case: Case[Any]
    index: int
    fault: "Fault"
    prepared: Any = None
    """What `prepare` returned. It stays in the check's process."""
    status: Literal["acknowledged", "raised", "killed"] = "acknowledged"
    """How the `inject` block ended. Unless acknowledged, its write may be whole or absent."""
    result: Any = None
    """What the workload returned."""

    @contextmanager
    def inject(self) -> Iterator[None]:
        """Activate the fault. A store error that it may have caused ends only this block."""
        try:
            with self.fault.activate(self.case):
                yield
        except BackendError:
            if not self.fault.causes_errors:
                raise
            self.status = "raised"


class Fault(ABC):
    """One fault at one point. `str` describes it among the calls of a failure."""

    causes_errors = False
    exit_statuses: tuple[int, ...] = ()
    """The statuses with which this fault ends the child process."""
    recording: Any = None
    """What `activate` observed, for the injector that requested the dry run."""

    @abstractmethod
    def activate(self, case: Case) -> AbstractContextManager[None]:
        """The fault is in effect inside this context, in the workload's process."""

    def install(self) -> None:  # noqa: B027
        """Called in the child process before the workload opens the store."""

    def run_workload(self, trial: Trial, workload: Workload) -> None:
        """Set `status` and `result` of `trial`, by default from a disposable child process."""
        with start_child(trial.case, disposable=True) as child:
            try:
                reply = child.call(_run_in_child, trial.index, self, workload)
                trial.status, trial.result, self.recording = reply
            except ChildProcessExited as error:
                if error.status not in self.exit_statuses:
                    raise
                trial.status = "killed"

    def has_fired(self, trial: Trial) -> bool:
        return trial.status != "acknowledged"

    def report_not_fired(self) -> NoReturn:
        """No fault has fired: raise `Inconclusive`, or `Unsupported` if none can apply."""
        raise Inconclusive("no injected fault interrupted the store; try another --seed")


def _run_in_child(case: Case, index: int, fault: Fault, workload: Workload) -> tuple[Any, ...]:
    fault.install()
    trial = Trial(case, index, fault)
    result = workload(trial)
    return trial.status, result, fault.recording


class FaultInjector(ABC):
    """Chooses the faults of one kind for a workload."""

    @abstractmethod
    def plan_faults(self, case: Case, dry_run: Callable[[Fault], Any]) -> Sequence[Fault]:
        """One fault for each trial, the most revealing first.

        `dry_run(recorder)` runs the workload on a new location, and returns `recorder.recording`.
        """


def iterate_trials(
    case: Case,
    faults: FaultInjector | Sequence[Fault],
    workload: Workload,
    *,
    prepare: Callable[[Trial], Any] = lambda _: None,
    seconds: float = math.inf,
    share_location: bool = False,
    must_fire: bool = True,
) -> Iterator[Trial]:
    """Yield each trial once its workload has ended, for the caller to reopen and verify.

    `prepare` runs first, in this process. Each trial has a new location, unless `share_location`.
    After `seconds`, the remaining trials are skipped if a fault has fired. `must_fire` is false for
    a call that a correct store may complete without meeting the fault.
    """

    def run_trial(trial: Trial) -> Trial:
        trial.prepared = prepare(trial)
        trial.case.add_note(str(trial.fault))
        trial.fault.run_workload(trial, workload)
        return trial

    def dry_run(recorder: Fault) -> Any:
        with case.start_trial() as trial_case:
            return run_trial(Trial(trial_case, 0, recorder)).fault.recording

    if isinstance(faults, FaultInjector):
        faults = faults.plan_faults(case, dry_run)
    budget, has_fired = case.start_budget(seconds), False
    for index, fault in enumerate(faults):
        if has_fired and index >= _MIN_TRIAL_COUNT and budget.is_spent:
            break
        with nullcontext(case) if share_location else case.start_trial() as trial_case:
            trial = run_trial(Trial(trial_case, index, fault))
            trial_case.add_note(f"outcome of the call under the fault: {trial.status}")
            has_fired |= fault.has_fired(trial)
            yield trial
            trial_case.close_all()
    if must_fire and not has_fired:
        faults[0].report_not_fired()

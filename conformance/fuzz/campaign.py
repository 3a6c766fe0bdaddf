"""Long runs and replays. Programs run in child processes, so that a hang or a crash is a finding.

This process never imports the adapter.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from sessiontck.conformance.fuzz import jobs
from sessiontck.conformance.fuzz.jobs import Batch, FuzzStatistics, generate_batch_program
from sessiontck.conformance.fuzz.programs import Program, ProgramFailure
from sessiontck.conformance.fuzz.shrinking import ProgramRunner, shrink_program
from sessiontck.conformance.fuzz.workload import Step
from sessiontck.conformance.harness.case import Case, create_scratch_directory
from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.settings import LEAST_SECONDS_TO_LOAD, Settings
from sessiontck.conformance.harness.suite import list_fuzzed_contracts
from sessiontck.conformance.harness.targets import NoVerdict, Target
from sessiontck.conformance.harness.trace import Trace, copy_arguments, format_call
from sessiontck.conformance.processes.children import Child, ChildProcessExited, start_children
from sessiontck.conformance.processes.orphan_cleanup import register_cleanup
from sessiontck.conformance.processes.pool import AdapterLoadError
from sessiontck.conformance.processes.run_scope import supervise_processes
from sessiontck.spec.adapter import Adapter
from sessiontck.supervisor import ProcessSupervisor

_SECONDS_TO_SHRINK = 20
_TIMEOUT_WHILE_SHRINKING_A_HANG = 1.0
_STEPS_SHOWN = 12


class Finding(NamedTuple):
    steps: list[Step]
    failure: ProgramFailure


class Campaign:
    """One target, reached through children. Make it with `open_campaign`."""

    def __init__(
        self,
        spec: str,
        settings: Settings,
        location: Path,
        supervisor: ProcessSupervisor,
        runtime: Runtime,
    ) -> None:
        # `start_children` reads only the spec, so the adapter here is a placeholder.
        self._target = Target(spec, Adapter("elsewhere", transcript=Path), runtime)
        self._settings = settings
        self._location = location
        self._supervisor = supervisor
        self._forks = True
        self.name, self.contracts, self._forks = self._load_adapter()

    def search(
        self,
        contract: str,
        seconds: float,
        workers: int,
        is_plain: bool,
        on_batch: Callable[[FuzzStatistics], None],
    ) -> Finding | None:
        """Run new programs until the time is up or one fails. `on_batch` gets batch statistics."""
        seeds = Random(f"{self._settings.seed} {contract}")
        program = partial(generate_batch_program, contract, is_plain=is_plain)
        failures = []

        def run_batch(one: Child, seed: int, left: float) -> Batch:
            try:
                batch: Batch = one.call(jobs.run_batch, seed, is_plain, left)
            except ChildProcessExited as exit_error:
                seed, begun = self._read_progress(one, exit_error)
                return FuzzStatistics(1), (
                    seed,
                    _make_crash_failure(exit_error, program(seed).steps[:begun]),
                )
            return batch

        with (
            self._start_children(contract, workers) as children,
            ThreadPoolExecutor(workers) as threads,
        ):
            deadline = time.monotonic() + seconds

            def start(one: Child, left: float) -> Future[Batch]:
                return threads.submit(run_batch, one, seeds.getrandbits(62), left)

            try:
                running = {start(one, seconds): one for one in children}
                while running:
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        one, (statistics, seeded) = running.pop(future), future.result()
                        on_batch(statistics)
                        failures += [seeded] if seeded else []
                        if not failures and (left := deadline - time.monotonic()) > 0:
                            running[start(one, left)] = one
            except BaseException:
                self._supervisor.kill_all()  # Or the threads would wait for a call that hangs.
                raise
        if not failures:
            return None
        seed, failure = min(failures, key=lambda seeded: seeded[1].steps_begun)
        return self._shrink_failure(program(seed), failure)

    def replay(self, contract: str, steps: list[Step]) -> ProgramFailure | None:
        with self._open_runner(contract, self._settings.timeout) as run_steps:
            return run_steps(steps)

    def _shrink_failure(self, program: Program, failure: ProgramFailure) -> Finding:
        whole = Finding(program.steps[: failure.steps_begun], failure)
        hang = failure.violation
        if not (isinstance(hang, ChildProcessExited) and hang.hung):
            with self._open_runner(program.contract, self._settings.timeout) as run_steps:
                program, failure = shrink_program(program, failure, run_steps, _SECONDS_TO_SHRINK)
            return Finding(program.steps, failure)

        def run_until_same_hang(steps: list[Step]) -> ProgramFailure | None:
            found = run_steps(steps)
            violation = found.violation if found else None
            is_same_hang = (
                isinstance(violation, ChildProcessExited)
                and violation.hung
                and violation.operation == hang.operation
            )
            return found if is_same_hang else None

        short_timeout = min(self._settings.timeout, _TIMEOUT_WHILE_SHRINKING_A_HANG)
        with self._open_runner(program.contract, short_timeout) as run_steps:
            program, _ = shrink_program(program, failure, run_until_same_hang, _SECONDS_TO_SHRINK)
        # A call that outlasted the short timeout may only have been slow.
        confirmed = self.replay(program.contract, program.steps)
        return Finding(program.steps, confirmed) if confirmed else whole

    @contextmanager
    def _open_runner(self, contract: str, timeout: float) -> Iterator[ProgramRunner]:
        """Runs given programs in one child, and in a new one after each that terminates it."""
        children: list[Child] = []

        def run_steps(steps: list[Step]) -> ProgramFailure | None:
            if not children or not children[0].alive:
                child_context.close()
                children[:] = child_context.enter_context(
                    self._start_children(contract, 1, timeout)
                )
            try:
                failure: ProgramFailure | None = children[0].call(jobs.run_steps, steps)
            except ChildProcessExited as exit_error:
                return _make_crash_failure(
                    exit_error, steps[: self._read_progress(children[0], exit_error)[1]]
                )
            return failure

        with ExitStack() as child_context:
            yield run_steps

    def _read_progress(self, one: Child, exit_error: ChildProcessExited) -> tuple[int, int]:
        """The exited child's progress. As in `run`, an exit between calls gives no verdict."""
        exit_error.message = exit_error.message.removeprefix(f"in {one.name}, ")
        if exit_error.operation is None:
            raise NoVerdict(f"{exit_error.message}.\n{exit_error.hint}")
        return jobs.read_progress(self._location, one.pid)

    def _load_adapter(self) -> tuple[str, list[str], bool]:
        seconds = max(self._settings.timeout, LEAST_SECONDS_TO_LOAD)
        timer = threading.Timer(seconds, self._supervisor.kill_all)
        timer.start()
        try:
            with self._start_children(list_fuzzed_contracts()[0], 1) as (one,):
                name, offered, forks = one.call(jobs.describe_adapter)
        except AdapterLoadError as error:
            raise NoVerdict(error.args[0]) from None
        finally:
            timer.cancel()
        return (
            name,
            [contract for contract in list_fuzzed_contracts() if contract in offered],
            forks,
        )

    @contextmanager
    def _start_children(
        self, contract: str, count: int, timeout: float = 0
    ) -> Iterator[list[Child]]:
        settings = replace(self._settings, timeout=timeout or self._settings.timeout)
        case = Case(self._target, contract, settings, self._location, Trace())
        child_context = start_children(case, count, disposable=self._forks)
        with (
            suppress(ChildProcessExited),
            child_context as children,
        ):  # Closing a child that has exited.
            yield children


@contextmanager
def open_campaign(spec: str, settings: Settings) -> Iterator[Campaign]:
    """No process or directory outlives the block. Raises `NoVerdict` if loading fails."""
    with create_scratch_directory() as directory, supervise_processes() as supervisor:
        register_cleanup(supervisor.directory, spec, directory)
        (location := directory / "progress").mkdir()
        with closing(Runtime()) as runtime:
            yield Campaign(spec, settings, location, supervisor, runtime)


def _make_crash_failure(exit_error: ChildProcessExited, begun: list[Step]) -> ProgramFailure:
    """The child's trace is lost with it, so the steps are shown instead."""
    calls = [
        f"{'ABC'[handle]}.{format_call(name, copy_arguments(tuple(arguments), {}))}"
        for name, handle, arguments in begun[-_STEPS_SHOWN:]
    ]
    return ProgramFailure(exit_error, calls, len(begun))

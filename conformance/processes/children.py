"""Other processes on the same storage, as the process that runs the checks sees them."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.verdict import Violation
from sessiontck.conformance.harness.watchdog import read_crash_report
from sessiontck.conformance.processes.pool import (
    AdapterLoadError,
    ProcessConfig,
    ProcessPool,
    TargetProcess,
)


class ChildProcessExited(Violation):
    """The child exited in the middle of a job. A check that kills it on purpose catches this."""

    status = 0
    """Its exit status, or minus the signal that ended it."""
    hung = False
    operation: str | None = None
    """The backend's operation that never returned; None if it exited between calls."""


class Child:
    """Another process, with a `Case` of its own on the same location."""

    def __init__(self, case: Case, process: TargetProcess, name: str) -> None:
        self.name = name
        self.pid = 0
        self.alive = False
        self._case = case
        self._process = process

    def call(
        self, job: Callable[..., Any], *arguments: Any, asked: Callable[..., Any] = bool
    ) -> Any:
        """Run `job(case, *arguments)` there: a module-level function, with values that pickle.

        What it raises is raised here. `asked` answers each `ask_parent` call of the job.
        """
        message = self._send_request("call", job, arguments)
        while message[0] == "ask":
            message = self._send_request("answer", asked(*message[1:]))
        if message[0] == "exited":
            raise self._make_exit_error(message[1])
        _, value, error, calls = message
        self._case.trace.merge_calls(calls, self.name)
        if error is not None:
            raise error
        return value

    def open(self, **options: Any) -> "ChildHandle":
        """A handle in the child, whose operations are called from here."""
        return ChildHandle(self, self.call(_open_handle, options))

    def kill(self) -> None:
        """Kill it, with no chance to clean up, and wait until it has exited."""
        if self.alive:
            self.alive = False
            with suppress(OSError):  # It has exited already.
                os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            while self._process.receive()[0] != "exited":
                pass

    def exit(self) -> None:
        """Let it exit as a program does, running its exit hooks but closing no handle."""
        self._send_request("exit")

    def _begin_case(self) -> None:
        case = self._case
        kind, detail = self._send_request("begin", case.contract, case.settings, case.location)
        if kind != "begun":
            raise AdapterLoadError(f"the process exited with status {detail} after the import")
        self.pid, self.alive = detail, True

    def _send_request(self, *message: Any) -> tuple[Any, ...]:
        self._case.runtime.watchdog.extend_timeout()
        self._process.connection.send(*message)
        if (reply := self._process.receive())[0] == "exited":
            self.alive = False
        return reply

    def _make_exit_error(self, status: int) -> ChildProcessExited:
        report = read_crash_report(self._process.journal, self._case.settings.timeout)
        for line in report.calls[-2:]:
            self._case.add_note(f"{self.name}: {line}")
        error = ChildProcessExited(f"in {self.name}, {report.violation.message}", fatal=True)
        vars(error).update(vars(report.violation), message=error.message, status=status)
        error.hung, error.operation = report.hung, report.operation
        return error


class ChildHandle:
    def __init__(self, child: Child, index: int) -> None:
        self._call = partial(child.call, _call_operation, index)

    def __getattr__(self, operation: str) -> Callable[..., Any]:
        return lambda *arguments, **keywords: self._call(operation, arguments, keywords)


def _open_handle(case: Case, options: dict[str, Any]) -> int:
    handles = case.runtime.resources.setdefault(ChildHandle, [])
    handles.append(case.open(**options))
    return len(handles) - 1


def _call_operation(case: Case, index: int, name: str, arguments: Any, keywords: Any) -> Any:
    return getattr(case.runtime.resources[ChildHandle][index], name)(*arguments, **keywords)


def _close_handles(case: Case) -> None:
    case.close_all()
    case.runtime.resources.pop(ChildHandle, None)


@contextmanager
def start_children(
    case: Case, count: int, *, disposable: bool = False, environment: Mapping[str, str] = {}
) -> Iterator[list[Child]]:
    """Children for the length of the block, at whose end their handles are closed.

    Only a `disposable` one may be killed, suspended or limited; it is killed at the end.
    """
    runtime = case.runtime
    if (pool := runtime.resources.get(ProcessPool)) is None:
        pool = runtime.resources[ProcessPool] = ProcessPool(runtime)
    config = ProcessConfig(
        case.target.spec, disposable, case.settings.timeout, (*environment.items(),)
    )
    runtime.watchdog.extend_timeout()
    start_time = time.monotonic()
    processes = pool.acquire(config, count)
    runtime.load_seconds += time.monotonic() - start_time
    with ExitStack() as stack:
        children = []
        for number, process in enumerate(processes, 1):
            children.append(Child(case, process, f"process {number}" if count > 1 else "child"))
            stack.callback(pool.release, process)
            stack.callback(children[-1].kill)
        for child in children:
            child._begin_case()
        yield children
        if not disposable:
            for child in children:
                child.call(_close_handles)
                child.alive = False  # So its process is not killed, and returns to the pool.


@contextmanager
def start_child(
    case: Case, *, disposable: bool = False, environment: Mapping[str, str] = {}
) -> Iterator[Child]:
    with start_children(case, 1, disposable=disposable, environment=environment) as (child,):
        yield child

"""Killing the writer in the middle of a call: after an I/O step, at a line, or on a timer."""

import asyncio
import io
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from sessiontck.conformance.faults.trials import Fault, FaultInjector, Trial, Workload
from sessiontck.conformance.harness.case import Case

_EXIT_STATUS = 86
_SERVER_DELAY_SECONDS = 0.1
"""For a server to finish a request that was in flight at the kill, before the store is read."""
_DRIVER_CALLS = ("execute", "executemany", "executescript", "commit")
_WRITE_CALLS = ("write", "writelines", "writev", "pwrite", "truncate", "ftruncate", "sendfile")
_NAME_CALLS = ("rename", "replace", "link", "unlink", "remove", "rmdir")
_SIDE_CALLS = ("open", "flush", "mkdir")
_SOCKET_CALLS = dict.fromkeys(("send", "sendall", "sendmsg", "sendto", "write"), "send")
_SOCKET_CALLS |= dict.fromkeys(("recv", "recv_into", "recvmsg", "recvfrom", "read"), "receive")
_UNRELATED_FUNCTIONS = ("_write_to_self", "_read_from_self", "emit")
"""These wake the asyncio event loop, or write a log record."""


class Step(NamedTuple):
    kind: str
    description: str


class Kill(Fault):
    """Ends the process at the end of the `inject` block, with its handles open."""

    exit_statuses: tuple[int, ...] = (_EXIT_STATUS,)

    def __str__(self) -> str:
        return "the child is killed straight after its write"

    @contextmanager
    def activate(self, case: Case) -> Iterator[None]:
        yield
        os._exit(_EXIT_STATUS)


class StepKill(Kill):
    """Ends the process after I/O step `number`, counted from 1. With 0, only records the steps."""

    _set_hook: Any = sys.setprofile

    def __init__(self, number: int = 0, description: str = "in a dry run") -> None:
        self.number, self.description = number, description
        self.recording: list[Step] = []
        self._is_active = self._has_server = False
        self._step_counts: dict[int, int] = {}

    def __str__(self) -> str:
        return f"the child is {'killed' if self.number else 'observed'} {self.description}"

    def install(self) -> None:
        # Before the store is opened, so that the threads that it starts are hooked too.
        threading.setprofile(self._handle_event)

    @contextmanager
    def activate(self, case: Case) -> Iterator[None]:
        self._is_active, self._has_server = True, not case.has_guarantee("local_files")
        self._set_hook(self._handle_event)
        try:
            yield
        finally:
            self._set_hook(None)
            self._is_active = False

    def _handle_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self._is_active:
            return
        caller = frame.f_code.co_name
        if event == "c_return":
            if caller not in _UNRELATED_FUNCTIONS and (kind := _classify_call(argument)):
                self._record_step(kind, f"{argument.__name__} in {caller}")
        elif caller in _DRIVER_CALLS:
            # Cython and ctypes calls raise no event, so the driver's Python method stands for them.
            count = self._step_counts.setdefault(id(frame), len(self.recording))
            if event == "return" and not asyncio.isfuture(argument):
                del self._step_counts[id(frame)]
                if count == len(self.recording):
                    self._record_step("write", frame.f_code.co_qualname)

    def _record_step(self, kind: str, description: str) -> None:
        self.recording.append(Step(kind, description))
        if len(self.recording) == self.number:
            if self._has_server and kind in ("send", "line"):
                time.sleep(_SERVER_DELAY_SECONDS)
            os._exit(_EXIT_STATUS)


def _classify_call(function: Any) -> str | None:
    """The kind of step that a call of this C function is, if it is one."""
    name, owner = function.__name__, getattr(function, "__self__", None)
    if name in _SOCKET_CALLS and (
        isinstance(owner, socket.SocketType) or type(owner).__module__ == "_ssl"
    ):
        return _SOCKET_CALLS[name]
    if name in _WRITE_CALLS or name in _DRIVER_CALLS:
        return None if isinstance(owner, io.BytesIO | io.StringIO) else "write"
    if name in _NAME_CALLS and isinstance(owner, ModuleType):
        return "write"
    return "side effect" if name in _SIDE_CALLS else None


class LineKill(StepKill):
    """Counts the lines that run outside the kit and the standard library as steps."""

    _set_hook = sys.settrace

    def install(self) -> None:
        threading.settrace(self._handle_event)

    def _handle_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] in sys.stdlib_module_names or module.startswith(
            ("sessiontck.conformance", "sessiontck.spec")
        ):
            return None
        if self._is_active and event in ("line", "return"):
            self._record_step("line", f"line {frame.f_lineno} in {frame.f_code.co_name}")
        return self._handle_event


class TimedKill(Fault):
    """Ends the process after `seconds`, in native code too. With 0, only records the duration."""

    def __init__(self, seconds: float = 0) -> None:
        self.seconds, self.exit_statuses = seconds, (-signal.SIGALRM,)

    def __str__(self) -> str:
        return f"the child's kill timer is set to {self.seconds * 1000:.3f} ms"

    @contextmanager
    def activate(self, case: Case) -> Iterator[None]:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        start_time = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, self.seconds)
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)
        self.recording = time.perf_counter() - start_time

    def run_workload(self, trial: Trial, workload: Workload) -> None:
        super().run_workload(trial, workload)
        if trial.status == "killed" and not trial.case.has_guarantee("local_files"):
            trial.case.wait(_SERVER_DELAY_SECONDS)


@dataclass
class KillInjector(FaultInjector):
    """Up to `trial_count` kills, at random steps unless `offset` is given."""

    trial_count: int
    offset: float | None = None
    """Spaces the kills evenly, and ends them this fraction of a stride before the last step."""

    def plan_faults(self, case: Case, dry_run: Callable[[Fault], Any]) -> list[Fault]:
        case.require_in_process()
        steps = dry_run(StepKill())
        if any(step.kind != "side effect" for step in steps):
            return self._select_steps(case, StepKill, steps, self.trial_count)
        # A native library does the I/O: kill between the calls into it, and inside them.
        count = -(-self.trial_count // 2)
        faults = self._select_steps(case, LineKill, dry_run(LineKill()), count)
        if not hasattr(signal, "setitimer"):
            return faults
        seconds = dry_run(TimedKill())
        timed = [TimedKill(seconds * (index + 0.5) / count) for index in range(count)]
        case.random.shuffle(timed)
        return [fault for pair in zip_longest(faults, timed) for fault in pair if fault]

    def _select_steps(
        self, case: Case, kill_class: type[StepKill], steps: list[Step], count: int
    ) -> list[Fault]:
        # A kill after a send leaves the server in the same state as one after the reply to it.
        numbers = [
            number
            for number, step in enumerate(steps, 1)
            if step.kind != "send" or number == len(steps) or steps[number].kind != "receive"
        ]
        if self.offset is not None:
            stride = -(-len(numbers) // count) or 1
            numbers = numbers[-1 - int(self.offset * stride) :: -stride]
        # Checks vary the recovery by trial index, so a few steps are each tried twice.
        numbers = case.random.sample(numbers, len(numbers)) * (2 if len(numbers) < 4 else 1)
        return [
            kill_class(number, f"after step {number} of {len(steps)}: {steps[number - 1][1]}")
            for number in numbers[:count]
        ]

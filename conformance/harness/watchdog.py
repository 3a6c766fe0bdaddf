"""Ends this process when a backend's call hangs, and records what it was doing.

A hang or a crash in C code gives Python no chance to report. So each call is first written to a
memory-mapped journal, and faulthandler's own thread dumps the stack beside it and exits. The parent
process reads both with `read_crash_report`.
"""

import faulthandler
import itertools
import mmap
import re
import struct
import sys
import time
from pathlib import Path
from typing import NamedTuple

from sessiontck.conformance.harness.trace import Copy, format_call
from sessiontck.conformance.harness.verdict import Termination, Violation, format_frames
from sessiontck.spec.values import marshal_json, unmarshal_json

_SLOTS = 64
_SLOT_BYTES = 2048
_HEADER = struct.Struct("<?Qd?H")  # In flight, call number, time limit, is slow, entry length.
_CALLS_SHOWN = 6
_KIT_TIMEOUT_SECONDS = 600.0
_SLOW_FRACTION = 0.25
"""An operation is slow, and not hung, if one of its calls returned after this part of its limit."""


class Watchdog:
    """Does nothing until it is started, as in a user's own pytest process."""

    def __init__(self) -> None:
        self._journal: mmap.mmap | None = None
        self._imported_modules: set[str] = set()

    @property
    def is_started(self) -> bool:
        return self._journal is not None

    def start(self, journal: Path, timeout: float) -> None:
        self._timeout = timeout
        # Arming starts a thread, so the deadline is set this much late and seldom moved.
        self._slack = timeout / 8
        self._deadline = 0.0
        self._call_numbers = itertools.count(1)
        self._in_flight: dict[int, tuple[str, float, float]] = {}
        self._slow_operations: set[str] = set()
        self._dump = _get_dump_path(journal).open("wb")
        journal.write_bytes(bytes(_SLOTS * _SLOT_BYTES))
        with journal.open("r+b") as file:
            self._journal = mmap.mmap(file.fileno(), 0)
        faulthandler.enable(self._dump)
        sys.meta_path.insert(0, self)

    def enter_call(self, operation: str, arguments: Copy, timeout_factor: float = 1) -> int:
        """Record that a call begins, which may take `timeout_factor` times the timeout."""
        if self._journal is None:
            return 0
        now, limit = time.monotonic(), self._timeout * timeout_factor
        margin = self._deadline - now - limit
        # A call in flight on another thread may need the later deadline.
        if margin < 0 or (margin > self._slack and not self._in_flight):
            self._set_deadline(limit + self._slack)
        while (
            slot := (number := next(self._call_numbers)) % _SLOTS * _SLOT_BYTES
        ) in self._in_flight:
            pass
        self._in_flight[slot] = operation, now, limit
        entry = marshal_json((operation, arguments if len(arguments) < _SLOT_BYTES // 2 else "..."))
        is_slow = operation in self._slow_operations
        record = _HEADER.pack(True, number, limit, is_slow, len(entry)) + entry
        self._journal[slot : slot + len(record)] = record
        return slot

    def exit_call(self, slot: int) -> None:
        if self._journal is not None and (call := self._in_flight.pop(slot, None)):
            self._journal[slot] = False
            operation, start_time, limit = call
            if time.monotonic() - start_time > limit * _SLOW_FRACTION:
                self._slow_operations.add(operation)

    def find_spec(self, name: str, *_: object) -> None:
        """An import hook that finds nothing. A call that imports a new module has not hung."""
        if self._in_flight and name not in self._imported_modules:
            self._imported_modules.add(name)
            if self._deadline < time.monotonic() + self._timeout:
                self._set_deadline(self._timeout + self._slack)

    def extend_timeout(self) -> None:
        """Until the next call, the time is the kit's own, or a child's that has a watchdog too."""
        if self._journal is None or self._in_flight:
            return
        if self._deadline < time.monotonic() + _KIT_TIMEOUT_SECONDS:
            self._set_deadline(_KIT_TIMEOUT_SECONDS + self._timeout + self._slack)

    def reset(self) -> None:
        """Between checks: no deadline, and an empty journal."""
        if self._journal is not None:
            faulthandler.cancel_dump_traceback_later()
            self._deadline = 0.0
            self._slow_operations.clear()
            self._journal[:] = bytes(len(self._journal))

    def _set_deadline(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._dump)


class CrashReport(NamedTuple):
    """What a process was doing when it ended."""

    operation: str | None
    """The backend's operation that never returned; None if it died between calls."""
    hung: bool
    calls: list[str]
    violation: Violation


def read_crash_report(journal: Path, timeout: float) -> CrashReport:
    data, dump = (
        path.read_bytes() if path.exists() else b"" for path in (journal, _get_dump_path(journal))
    )
    entries = []
    for slot in range(0, len(data), _SLOT_BYTES):
        in_flight, number, limit, is_slow, length = _HEADER.unpack_from(data, slot)
        if length:
            start = slot + _HEADER.size
            entries.append(
                (in_flight, number, *unmarshal_json(data[start : start + length]), limit, is_slow)
            )
    entries.sort()
    calls = [
        format_call(name, arguments) + ("  -> never returned" if in_flight else "")
        for in_flight, _, name, arguments, *_ in entries[-_CALLS_SHOWN:]
    ]
    operation, limit, is_slow = None, timeout, False
    if entries and entries[-1][0]:
        _, _, operation, _, limit, is_slow = entries[-1]
    text = dump.decode("utf-8", "replace")
    hung = text.startswith("Timeout")
    subject = operation or "something outside the backend's calls"
    termination: Termination = {"operation": subject, "kind": "exit"}
    if hung and is_slow:
        termination["kind"] = "timeout"
        message = f"{subject} is slow: no reply within {limit:g} s"
        hint = "Earlier calls of it returned, but late. A longer --timeout allows more."
    elif hung:
        termination["kind"] = "hang"
        message = f"{subject} hung: no reply within {limit:g} s"
        hint = (
            "No earlier call of it in this check was slow, so look for a lock that is never "
            "released. If the store does need longer, raise --timeout."
        )
    elif fatal := re.match(r"Fatal Python error: (.*)", text):
        termination["kind"] = "crash"
        message = f"{subject} crashed the process: {fatal[1]}"
        hint = "The fault is in native code that the store calls."
    else:
        message = f"{subject} ended the process"
        hint = "Look for os._exit, a signal, or more memory than the machine has."
    violation = Violation(message, cause=message, hint=hint, fatal=True)
    violation.termination = termination if operation else None
    stacks = (_parse_frames(stack) for stack in reversed(text.split("\n\n")))
    violation.frames = next(filter(None, stacks), [])
    return CrashReport(operation, hung, calls, violation)


def _parse_frames(stack: str) -> list[str]:
    found = re.findall(r'File "(.*)", line (\d+) in (.*)', stack)
    return format_frames([(file, int(line), function) for file, line, function in reversed(found)])


def _get_dump_path(journal: Path) -> Path:
    return journal.with_suffix(".stack")

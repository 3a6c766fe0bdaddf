"""Measures the cost of a call in units that are independent of system load."""

import sqlite3
import sys
import threading
import tracemalloc
from collections.abc import Callable
from types import FrameType
from typing import Any

import psutil

from sessiontck.conformance.harness.verdict import KIT_DIRECTORY

_STEPS_PER_TICK = 20

NOISE = {
    "bytes of I/O": 64_000,
    "bytes of memory": 24_000,
    "lines of Python": 400,
    "SQLite steps": 600,
}
"""The tolerated measurement noise for each unit."""


class Meters:
    """Installs permanent process-wide hooks. Create it in a disposable child before the store."""

    def __init__(self) -> None:
        self._is_running = False
        self._lines = 0
        self._steps = 0
        self._process = psutil.Process()
        threading.settrace(self._count_line)
        connect = sqlite3.connect

        def connect_with_counter(*arguments: Any, **keywords: Any) -> sqlite3.Connection:
            connection: sqlite3.Connection = connect(*arguments, **keywords)
            connection.set_progress_handler(self._count_steps, _STEPS_PER_TICK)
            return connection

        for module in (sqlite3, sqlite3.dbapi2):
            vars(module)["connect"] = connect_with_counter

    def measure(self, call: Callable[[], object]) -> dict[str, int]:
        start_io = self._read_io_bytes()
        self._lines, self._steps, self._is_running = 0, 0, True
        tracemalloc.start()
        sys.settrace(self._count_line)
        try:
            call()
        finally:
            sys.settrace(None)
            memory = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            self._is_running = False
        io = self._read_io_bytes() - start_io
        return dict(zip(NOISE, (io, memory, self._lines, self._steps), strict=True))

    def _read_io_bytes(self) -> int:
        # Only Linux counts what the page cache serves, and macOS counts nothing.
        if sys.platform != "linux":
            return 0
        counters = self._process.io_counters()
        return counters.read_chars + counters.write_chars

    def _count_line(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if not self._is_running or frame.f_code.co_filename.startswith(KIT_DIRECTORY):
            return None
        self._lines += 1
        return self._count_line

    def _count_steps(self) -> None:
        self._steps += _STEPS_PER_TICK

"""Counts executed Python lines, which unlike elapsed time do not depend on system load."""

import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from sessiontck.conformance.kit import Violation


class _LineLimitReached(BaseException):
    pass


def count_lines(function: Callable[[], object], limit: int) -> int:
    """Count the lines that `function` runs in this thread, except imports. Abort it at `limit`."""
    line_count = import_depth = 0

    def trace_event(frame: FrameType, event: str, _argument: object) -> Any:
        nonlocal line_count, import_depth
        if frame.f_code.co_name == "<module>":
            import_depth += {"call": 1, "return": -1}.get(event, 0)
        elif event == "line" and not import_depth:
            line_count += 1
            if line_count >= limit:
                raise _LineLimitReached
        return trace_event

    previous_trace = sys.gettrace()
    sys.settrace(trace_event)
    try:
        with suppress(_LineLimitReached):
            function()
    except Violation:
        if line_count < limit:
            raise
    finally:
        sys.settrace(previous_trace)
    return line_count

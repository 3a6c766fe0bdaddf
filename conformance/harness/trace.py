"""The record of a check's calls, and its formatting for a failure message."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.spec.text import sanitize_line
from sessiontck.spec.values import Json, marshal_json, unmarshal_json

_MAX_RECENT_CALLS = 300
_FIRST_SHOWN = 3
_LAST_SHOWN = 9
_NOT_IMPLEMENTED = "raised NotImplementedError"

Copy = bytes | str
"""A marshalled snapshot of a value, or its text if it is not plain data."""


def copy_value(value: Json) -> Copy:
    try:
        return marshal_json(value)
    except ValueError:
        return format_value(value)


def copy_arguments(arguments: tuple[Json, ...], keywords: dict[str, Json]) -> Copy:
    try:
        return marshal_json((arguments, keywords))
    except ValueError:
        return _format_arguments(arguments, keywords)


def format_call(operation: str, arguments: Copy) -> str:
    text = (
        arguments if isinstance(arguments, str) else _format_arguments(*unmarshal_json(arguments))
    )
    return f"{operation}({text})"


def _format_arguments(arguments: tuple[Json, ...], keywords: dict[str, Json]) -> str:
    named = (f"{name}={format_value(value, 90)}" for name, value in keywords.items())
    return ", ".join([*(format_value(value, 90) for value in arguments), *named])


@dataclass(slots=True)
class Call:
    """One line of a trace. With no `handle` it is a note, whose text is `operation`."""

    caller: str | None
    handle: str | None
    operation: str
    arguments: Copy | None = None
    reply: Copy | None = None

    def format_line(self, shows_handle: bool) -> str:
        if self.handle is None:
            text = f"# {sanitize_line(self.operation)}"
        else:
            text = self.operation
            if self.arguments is not None:
                text = format_call(text, self.arguments)
            if shows_handle:
                text = f"{self.handle}{' = ' if self.operation == 'open' else '.'}{text}"
            if self.reply is not None:
                reply = (
                    self.reply
                    if isinstance(self.reply, str)
                    else format_value(unmarshal_json(self.reply))
                )
                text = f"{text}  -> {reply}"
        return f"[{self.caller}] {text}" if self.caller else text


class _Caller(threading.local):
    # A default on the class: a missing attribute would cost an exception at every call.
    name: str | None = None


class Trace:
    """The first and the latest calls of one check, from all of its threads and processes."""

    def __init__(self) -> None:
        self.count = 0
        """How many calls reached the backend."""
        self.called_operations: set[str] = set()
        self.missing_operations: set[str] = set()
        """Those that a store lacks, or that raised `NotImplementedError` and are optional."""
        self._caller = _Caller()
        self.clear()

    def clear(self) -> None:
        self._first: list[Call] = []
        self._latest: deque[Call] = deque(maxlen=_MAX_RECENT_CALLS)
        self._recorded_count = 0
        self._handle_count = 0
        self.written_item_count = 0
        """About how many items the store holds. A larger store gets a longer timeout."""
        self._output: list[str] | None = None

    def replace_output(self, lines: list[str]) -> None:
        """Make `format_calls` return `lines`, which come from an earlier trial."""
        self._output = lines

    def set_caller(self, name: str) -> None:
        """Label this thread's later calls with `name`."""
        self._caller.name = name

    def next_handle_name(self) -> str:
        self._handle_count += 1
        return (
            chr(ord("A") + self._handle_count - 1)
            if self._handle_count <= 26
            else f"H{self._handle_count}"
        )

    def begin_call(self, handle: str, operation: str, arguments: Copy | None) -> Call:
        self.count += 1
        return self._append_call(Call(self._caller.name, handle, operation, arguments))

    def add_note(self, text: str) -> None:
        self._append_call(Call(self._caller.name, None, text))

    def drain(self) -> list[Call]:
        """Remove and return the recorded calls."""
        calls = [*self._first, *self._latest]
        self._first, self._recorded_count = [], 0
        self._latest.clear()
        return calls

    def merge_calls(self, calls: Iterable[Call], caller: str) -> None:
        for call in calls:
            call.caller = caller
            self.count += call.handle is not None
            if call.handle and not (isinstance(call.reply, str) and _NOT_IMPLEMENTED in call.reply):
                self.called_operations.add(call.operation)
            self._append_call(call)

    def format_last_call(self) -> str:
        """The latest call, without its reply."""
        calls = [call for call in (*self._first, *self._latest) if call.handle]
        return replace(calls[-1], reply=None).format_line(shows_handle=True) if calls else ""

    def format_calls(self, caller: str | None = None) -> list[str]:
        """Format all calls, or those of `caller`. Of many, only the first and the last."""
        if self._output is not None:
            return self._output
        calls = [*self._first, *self._latest]
        dropped = self._recorded_count - len(calls)
        if caller is not None:
            calls, dropped = [call for call in calls if call.caller == caller], 0
        shows_handles = len({(call.caller, call.handle) for call in calls if call.handle}) > 1
        if not shows_handles:
            calls = [call for call in calls if call.reply or not _is_plain_open(call)]
        skipped = len(calls) - _FIRST_SHOWN - _LAST_SHOWN
        if skipped <= 1:
            return [call.format_line(shows_handles) for call in calls]
        return [
            *(call.format_line(shows_handles) for call in calls[:_FIRST_SHOWN]),
            f"... {skipped + dropped:,} more calls",
            *(call.format_line(shows_handles) for call in calls[-_LAST_SHOWN:]),
        ]

    def _append_call(self, call: Call) -> Call:
        self._recorded_count += 1
        (self._first if len(self._first) < _FIRST_SHOWN else self._latest).append(call)
        return call


def _is_plain_open(call: Call) -> bool:
    return call.operation == "open" and call.arguments == copy_arguments((), {})

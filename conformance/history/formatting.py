"""A history as report data, and as text with one column for each client."""

from textwrap import wrap

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.harness.trace import copy_arguments, format_call
from sessiontck.conformance.harness.verdict import HistoryEntry
from sessiontck.reference.models.base import Operation

_MAX_ENTRIES = 40
_TABLE_WIDTH = 108
_MIN_COLUMN_WIDTH = 24


def describe_operations(operations: list[Operation]) -> list[HistoryEntry]:
    """Times become milliseconds from the first start. A long history is cut to its end."""
    operations = sorted(operations, key=lambda one: one.start)[-_MAX_ENTRIES:]
    return [
        {
            "client": one.client,
            "call": format_call(one.name, copy_arguments(one.arguments, dict(one.keywords))),
            "result": f"raised {one.error_kinds[0]}"
            if one.error_kinds
            else format_value(one.result),
            "status": one.status,
            "start": round((one.start - operations[0].start) * 1000, 6),
            "end": round((one.end - operations[0].start) * 1000, 6),
        }
        for one in operations
    ]


def format_columns(entries: list[HistoryEntry]) -> list[str]:
    """One row for each call and each return, in time order, with a bar while a call is running."""
    clients = sorted({entry["client"] for entry in entries})
    width = max(_TABLE_WIDTH // len(clients), _MIN_COLUMN_WIDTH)
    rows = [[f"client {client}" if client else "main" for client in clients]]
    running = dict.fromkeys(clients, "")
    events = [(e["start"], False, e["client"], e["call"]) for e in entries]
    events += [(e["end"], True, e["client"], f"-> {e['result']}") for e in entries]
    for _, is_return, client, text in sorted(events):
        for line in wrap(text, width - 2, subsequent_indent="  "):
            rows.append(list((running | {client: line}).values()))
        running[client] = "" if is_return else "|"
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return [
        "# no order explains these calls. Others are left out, with their data. Time runs down.",
        *("".join(map(str.ljust, row, widths)).rstrip() for row in rows),
    ]

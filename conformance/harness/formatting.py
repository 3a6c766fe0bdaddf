"""Values as short JSON-like text, at a cost that does not depend on their size."""

import reprlib
from collections.abc import Iterable

from sessiontck.spec.redaction import MAX_SECRET_LENGTH, redact
from sessiontck.spec.text import escape_text, truncate_text
from sessiontck.spec.values import Json

_MIN_WIDTH = 14


def format_value(value: Json, width: int = 72) -> str:
    """`value` in about `width` characters, with `...` for the omitted part."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str):
        width = max(width, 2 * _MIN_WIDTH)
        head = redact(value[: width + MAX_SECRET_LENGTH])
        fits = len(value) <= width + MAX_SECRET_LENGTH and len(head) <= width
        if fits and len(whole := _quote_redacted(head)) <= 2 * width:
            return whole
        head = head[: width // 2]
        while len(_quote_redacted(head)) > width:  # An escape takes up to ten columns.
            head = head[: len(head) // 2]
        return f"{_quote_redacted(head)}...({len(value):,} characters)"
    if isinstance(value, list):
        rest = f"... {len(value):,} items"
        return f"[{_join_items((('', item) for item in value), width - 2, rest)}]"
    if isinstance(value, dict):
        fields = ((f"{format_value(key, 24)}: ", item) for key, item in value.items())
        return f"{{{_join_items(fields, width - 2, '...')}}}"
    if callable(value):
        return f"<{getattr(value, '__name__', 'function')}>"
    return escape_text(truncate_text(_REPR.repr(value), max(width, 40)))


def quote_text(text: str) -> str:
    return _quote_redacted(redact(text))


def _quote_redacted(text: str) -> str:
    return '"' + escape_text(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _join_items(parts: Iterable[tuple[str, Json]], width: int, rest: str) -> str:
    shown: list[str] = []
    for label, item in parts:
        if width < _MIN_WIDTH:
            return ", ".join([*shown, rest])
        shown.append(label + format_value(item, width - len(label)))
        width -= len(shown[-1]) + 2
    return ", ".join(shown)


_REPR = reprlib.Repr()
_REPR.maxlong = 72
_REPR.maxother = _REPR.maxstring = 2 * MAX_SECRET_LENGTH  # `truncate_text` redacts, then truncates.

"""A failure's signature: the fields that distinguish it from other failures of the same check.

A baseline stores it, so it holds nothing that depends on the run or the machine.
"""

import hashlib
import re
import socket
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.spec.redaction import MAX_SECRET_LENGTH, redact
from sessiontck.spec.text import sanitize_line, truncate_text
from sessiontck.spec.values import Json

Signature = dict[str, str]

COARSE_FIELDS = ("kind", "operation", "raised")
"""The fields that do not depend on the sizes that a profile selects."""
FIELDS = (
    *COARSE_FIELDS,
    *("profile", "after", "problem", "counts"),
    *("difference", "missing", "expected", "unexpected", "actual"),
)

_MAX_LEAF_COUNT = 200_000
_MAX_VALUE_WIDTH = 60
_VOLATILE_PATTERNS = {
    "time": r"\d{4}-\d\d-\d\d[T ][\d:.+-]+Z?|\d\d:\d\d:\d\d[.\d]*|\b\d{10,19}(?:\.\d+)?\b",
    "address": r"\b0x[0-9a-f]{6,}|(?:localhost|\d+(?:\.\d+){3}|\[[\da-f]*:[\d:a-f]+\])(?::\d+)?"
    r"|(?<=://)[^\s/'\"]+|(?<=port[ =])\d+",
    "path": r"(?<![\w./>])(?:[A-Z]:)?(?:(?:/|\\\\)[\w.~@+-]{2,})(?:(?:/|\\\\)[\w.~@+-]*)+",
    "id": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){1,3}[0-9a-f-]*|(?=[a-f]{,8}\d)[0-9a-f]{12,}",
    "pid": r"(?:(?<=pid[ =])|(?<=pid\": )|(?<=pid': ))\d+",
}
_VOLATILE = re.compile("|".join(f"(?P<{k}>{v})" for k, v in _VOLATILE_PATTERNS.items()))
_QUOTED_PATH = re.compile(r'"(?:/|[A-Z]:\\)[^"]{2,}"(?:\.\.\.\([\d,]+ characters\))?')


def mask_volatile(text: str) -> str:
    """Replace times, addresses, paths, random ids and pids with placeholders."""
    text = _QUOTED_PATH.sub('"<path>"', text)
    return _VOLATILE.sub(lambda match: f"<{match.lastgroup}>", text)


def normalize_signature(signature: Signature) -> Signature:
    """A baseline delimits a field with double quotes, so no field holds one."""
    return {
        name: truncate_text(sanitize_line(mask_volatile(signature[name])).replace('"', "'"), 160)
        for name in FIELDS
        if signature.get(name)
    }


def format_signature(signature: Signature) -> str:
    return " ".join(f'{name}="{value}"' for name, value in signature.items())


def summarize_message(message: str) -> Signature:
    """`message` without file names and numbers, and separately its small counts."""
    message = re.sub(r"[\w<>./-]*[\w>]\.[a-z][\w.<>-]*", "<file>", mask_volatile(message))
    numbers = re.findall(
        r"\b(\d+(?:[,.]\d+)*)( ?(?:m?s|seconds|bytes|lines|steps|times))?\b", message
    )
    counts = ", ".join(number for number, unit in numbers if not unit and len(number) < 3)
    return {"problem": re.sub(r"\b\d+(?:[,.]\d+)*\b", "N", message), "counts": counts}


def summarize_difference(actual: Json, expected: Json) -> Signature:
    """Every scalar that is missing or unexpected, so that a larger loss has another signature.

    List indexes are ignored, since a wrong order may depend on the hash seed.
    """
    actual_leaves, expected_leaves = (
        Counter(islice(_iterate_leaves(value), _MAX_LEAF_COUNT)) for value in (actual, expected)
    )
    signature = {}
    for path_field, value_field, leaves in (
        ("missing", "expected", expected_leaves - actual_leaves),
        ("unexpected", "actual", actual_leaves - expected_leaves),
    ):
        if leaves:
            paths = sorted({mask_volatile(path) or "." for path, _ in leaves})
            signature[path_field] = f"{leaves.total()} at {_abbreviate_items(paths)}"
            values = sorted({_format_leaf(*leaf) for leaf in islice(sorted(leaves), 1000)})
            signature[value_field] = _abbreviate_items(values)
    return signature or {"difference": "order"}


def _iterate_leaves(root: Json) -> Iterator[tuple[str, str]]:
    """Each scalar or empty container, as its path and its text."""
    pending = [("", root, 0)]
    while pending:
        path, value, depth = pending.pop()
        if depth > 100:  # The value may be cyclic.
            yield path, "..."
        elif isinstance(value, dict) and value:
            pending += ((f"{path}.{key!s}", item, depth + 1) for key, item in value.items())
        elif isinstance(value, list) and value:
            pending += ((path, item, depth + 1) for item in value)
        elif isinstance(value, str):
            yield path, f'"{value}"'
        elif isinstance(value, float) and value.is_integer():
            yield path, str(int(value))
        elif value != [] or depth:
            yield path, format_value(value)


def _format_leaf(path: str, text: str) -> str:
    if path.lower().endswith("pid") or text == f'"{socket.gethostname()}"':
        return "<process>"
    suffix = f"... ({len(text) - 2} characters)" if len(text) > MAX_SECRET_LENGTH else ""
    return mask_volatile(redact(text[:MAX_SECRET_LENGTH])) + suffix


def _abbreviate_items(items: list[str]) -> str:
    """The items in full if they are short, else their start and a digest of the whole."""
    text = ", ".join(items)
    if len(text) <= _MAX_VALUE_WIDTH:
        return text
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:6]
    return f"{truncate_text(text, _MAX_VALUE_WIDTH - 10)} sha:{digest}"

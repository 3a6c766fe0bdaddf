"""JSON values, and the equality that the spec means by "exactly"."""

import marshal
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

Json = Any
JsonObject = dict[str, Any]
JsonPath = tuple[str | int, ...]

_T = TypeVar("_T")


class _Absent:
    def __repr__(self) -> str:
        return "(absent)"


ABSENT = _Absent()


class Difference(NamedTuple):
    """The first path at which two values differ. A side that lacks the key or item is `ABSENT`."""

    path: JsonPath
    actual: Json
    expected: Json


def marshal_json(value: Json) -> bytes:
    """Serialize plain data, distinguishing `True` from `1`. Other types raise `ValueError`."""
    # Version 2 has no back-references, so equal values give equal bytes.
    return marshal.dumps(value, 2)


def unmarshal_json(frozen: bytes) -> Json:
    return marshal.loads(frozen)


def deep_copy(value: _T) -> _T:
    """Return a deep copy of plain data, with no aliasing to `value` or within the copy."""
    copy: _T = unmarshal_json(marshal_json(value))
    return copy


def same(actual: Json, expected: Json) -> bool:
    """JSON equality. Key order is free, `1` is `1.0`, `true` is not `1`, `null` is not absent."""
    return find_difference(actual, expected) is None


def find_difference(actual: Json, expected: Json) -> Difference | None:
    """Return the first difference between `actual` and `expected` in document order, or None."""
    try:
        if actual == expected and marshal_json(actual) == marshal_json(expected):
            return None
    except (ValueError, RecursionError):
        pass  # Not plain data, or very deep: the iterative traversal below handles both.
    pending: list[Iterator[Difference]] = [iter([Difference((), actual, expected)])]
    while pending:
        if (pair := next(pending[-1], None)) is None:
            pending.pop()
        elif isinstance(pair.actual, dict) and isinstance(pair.expected, dict):
            pending.append(_pair_fields(pair))
        elif isinstance(pair.actual, list) and isinstance(pair.expected, list):
            pending.append(_pair_items(pair))
        elif not _is_equal_scalar(pair.actual, pair.expected):
            return pair
    return None


def _pair_fields(pair: Difference) -> Iterator[Difference]:
    path, actual, expected = pair
    for key in {**expected, **actual}:
        yield Difference((*path, key), actual.get(key, ABSENT), expected.get(key, ABSENT))


def _pair_items(pair: Difference) -> Iterator[Difference]:
    path, actual, expected = pair
    for index in range(max(len(actual), len(expected))):
        yield Difference(
            (*path, index),
            actual[index] if index < len(actual) else ABSENT,
            expected[index] if index < len(expected) else ABSENT,
        )


def _is_equal_scalar(actual: Json, expected: Json) -> bool:
    if expected is None or isinstance(expected, bool) or isinstance(actual, bool):
        return actual is expected
    if isinstance(expected, str):
        return isinstance(actual, str) and actual == expected
    if not isinstance(expected, int | float) or not isinstance(actual, int | float):
        return False
    if isinstance(expected, float):
        # A double may come back as the digits that JavaScript prints for it.
        try:
            return float(actual) == expected
        except OverflowError:
            return False
    return actual == expected

"""Assertions for checks: python -O removes `assert`, and `==` treats True as 1."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.harness.signature import summarize_difference
from sessiontck.conformance.harness.verdict import BackendError, Violation
from sessiontck.spec.redaction import redact
from sessiontck.spec.values import ABSENT, Difference, Json, JsonPath, find_difference, same

_WIDTH = 150
_CONTEXT = 20


def assert_json_equal(actual: Json, expected: Json, what: str = "the reply") -> None:
    """Require JSON equality. `what` names `actual` where it is not simply the last reply."""
    if difference := find_difference(actual, expected):
        violation = _describe_list_difference(actual, expected, difference, what)
        violation = violation or _describe_value_difference(difference, what)
        violation.signature = summarize_difference(actual, expected)
        raise violation


def assert_same_items(
    actual: Iterable[Json], expected: Iterable[Json], what: str = "the reply"
) -> None:
    """Require the same items, each as often, in any order."""
    assert_json_equal(
        sorted(actual, key=_encode_canonically),
        sorted(expected, key=_encode_canonically),
        f"{what}, sorted,",
    )


def assert_one_of(actual: Json, allowed: Iterable[Json], what: str = "the reply") -> None:
    """Require one of several values. A failure is described relative to the first."""
    first, *others = allowed
    if not any(same(actual, other) for other in others):
        assert_json_equal(actual, first, what)


def require(condition: object, message: str) -> None:
    """Fail with `message`, which describes the violation, unless `condition` holds."""
    if not condition:
        raise Violation(message)


@contextmanager
def assert_raises(*kinds: type[Exception]) -> Iterator[None]:
    """Require that a backend's call in the block raises: one of `kinds`, if any are given."""
    expected = " or ".join(kind.__name__ for kind in kinds) or "an exception"
    try:
        yield
    except BackendError as refusal:
        if kinds and not is_error_kind(refusal, *kinds):
            refusal.expected, refusal.actual = expected, refusal.kinds[0]
            raise
    else:
        raise Violation(f"the call returned, where it must raise {expected}")


def is_error_kind(refusal: BackendError, *kinds: type[Exception]) -> bool:
    """By name, so that a store need not depend on the kit at run time."""
    return any(kind.__name__ in refusal.kinds for kind in kinds)


def try_call(call: Callable[..., object], *arguments: Json, **keywords: Json) -> bool:
    """Make a call that the backend may refuse, and return whether it succeeded.

    An outage is no refusal: `runner.smoke` discards the result of a check that swallowed one.
    """
    try:
        call(*arguments, **keywords)
    except BackendError:
        return False
    return True


def measure_common_prefix(one: Sequence[object], other: Sequence[object]) -> int:
    """The length of the longest common prefix."""
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _describe_list_difference(
    actual: Json, expected: Json, first: Difference, what: str
) -> Violation | None:
    """The difference as lost, extra or reordered items of a list, where that explains it."""
    for depth, step in enumerate(first.path):
        if isinstance(step, int) and (change := _classify_list_change(actual, expected)):
            where = _format_path(first.path[:depth])
            message = f"{where} in {what} has {change}" if where else f"{what} has {change}"
            if len(actual) != len(expected):
                message += f": {len(actual):,}, not {len(expected):,}"
            if step > 1:  # Otherwise the start of each list shows it.
                message += f"; from item [{step}] on"
                actual, expected = actual[step:], expected[step:]
            return Violation(
                message,
                expected=format_value(expected, _WIDTH),
                actual=format_value(actual, _WIDTH),
                cause=f"{where} {change}",
            )
        if depth + 1 < len(first.path):
            actual, expected = actual[step], expected[step]
    return None


def _classify_list_change(actual: list[Json], expected: list[Json]) -> str | None:
    if len(actual) != len(expected):
        return "too few items" if len(actual) < len(expected) else "too many items"
    if Counter(map(_encode_canonically, actual)) == Counter(map(_encode_canonically, expected)):
        return "its items in another order"
    return None


def _describe_value_difference(difference: Difference, what: str) -> Violation:
    path, actual, expected = difference
    where = f"{_format_path(path)} in {what}" if path else what
    field = next((step for step in reversed(path) if isinstance(step, str)), "")
    shown = format_value(expected, _WIDTH), format_value(actual, _WIDTH)
    if actual is ABSENT:
        change = "is missing"
    elif expected is ABSENT:
        change = "should not be there"
    elif isinstance(actual, str) and isinstance(expected, str):
        change = "differs"
        shown = _format_excerpts(expected, actual)
    else:
        change = "differs" if type(actual) is type(expected) else "has another type"
    return Violation(
        f"{where} {change}", expected=shown[0], actual=shown[1], cause=f"{field} {change}"
    )


def _format_excerpts(expected: str, actual: str) -> tuple[str, str]:
    """Both texts around their first difference, in ASCII so that homoglyphs are distinct."""
    expected, actual = redact(expected), redact(actual)
    index = measure_common_prefix(expected, actual)
    start, end = max(0, index - _CONTEXT), index + 2 * _CONTEXT

    def format_excerpt(text: str) -> str:
        if start == 0 and len(text) <= end:
            return json.dumps(text)
        return f"{json.dumps(text[start:end])} (from character {start:,} of {len(text):,})"

    return format_excerpt(expected), format_excerpt(actual)


def _format_path(path: JsonPath) -> str:
    steps = [
        f".{step}"
        if isinstance(step, str) and step.isidentifier()
        else f"[{format_value(step, 30)}]"
        for step in path
    ]
    if len(steps) > 8:
        steps[4:-3] = [f"...({len(steps) - 7} levels)"]
    return "".join(steps)


def _encode_canonically(value: Json) -> str:
    try:
        return json.dumps(value, sort_keys=True, default=repr)
    except (TypeError, ValueError, RecursionError):
        return format_value(value, 1000)

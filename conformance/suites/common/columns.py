"""Values and sizes that expose a database's truncation, type conversion and pagination."""

import time
from collections.abc import Iterator
from itertools import pairwise

from sessiontck.conformance.kit import Case, require

LARGE_TIMESTAMP = 4_102_444_800_123
"""A timestamp that fits neither 32 bits nor a single-precision float."""

ORDINARY_TEXTS = ["007", "1e3", " padded ", "null", "e\u0301\u2028\r\n\"'\\%", "long " * 14_000]
AWKWARD_TEXTS = ["a\0b", "cut \ud83d"]
NON_PORTABLE_IDS = ["a b", "a/b", "a%", "\u00e9", "e\u0301", "e ", "e\0", "e\ud83d", "x" * 300]
"""Non-portable ids that collide with `e`, or with each other, if a store alters them."""


def iter_page_ranges(case: Case, description: str) -> Iterator[range]:
    """Yield consecutive index ranges that end just past common page sizes."""
    stops = case.select_by_profile([103], [103, 1003], [103, 503, 1003, 2503])
    for start, stop in case.iterate_within_budget(pairwise([0, *stops]), description, 1000):
        yield range(start, stop)


def require_milliseconds(value: int, description: str) -> None:
    """Fail only if `value` is the current time in another unit: a clock may be a counter."""
    for digits in (0, 1, 2, 4, 5, 6, 7, 8, 9):
        is_now = abs(value / 10**digits - time.time()) < 3600
        require(not is_now, f"{description} is {value}: {10**digits:,} units per second")

"""Memory that reads of absent ids retain."""

import gc
import tracemalloc
from collections.abc import Callable
from typing import Any

from sessiontck.conformance.kit import Case, Violation

_IDS_PER_ROUND = 250
_MAX_CACHE_SIZE = 10_000
_MIN_BYTES_PER_ID = 50
"""Less than the id alone takes."""


def assert_reads_retain_no_memory(case: Case[Any], read: Callable[[str], object]) -> None:
    """Call `read` with new ids. Fail only on growth in every round: a bounded cache grows too."""
    starts, previous_size = range(0, _MAX_CACHE_SIZE + 2 * _IDS_PER_ROUND, _IDS_PER_ROUND), 0
    tracemalloc.start()
    case.exits.callback(tracemalloc.stop)
    for start in case.iterate_within_budget(starts, "reading", 4 * _IDS_PER_ROUND):
        for number in range(start, start + _IDS_PER_ROUND):
            read(f"absent-{number:0120}")
        case.trace.drain()
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        if size - previous_size < _IDS_PER_ROUND * _MIN_BYTES_PER_ID:
            return
        previous_size = size
    message = f"{previous_size:,} bytes remain allocated after reads of {starts.stop:,} absent ids"
    raise Violation(message, cause="reads retain memory")

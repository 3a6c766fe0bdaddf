"""The linearizability checker on 2,000 operations of 4 clients, in CPU time."""

import statistics
import time
from collections.abc import Iterator
from random import Random

from benchmarks.support.timing import Ratio
from sessiontck.conformance.history.checker import Checker
from sessiontck.reference.models.base import Operation
from sessiontck.reference.models.transcript import TranscriptModel
from sessiontck.spec.values import deep_copy

OPERATION_COUNT = 2_000
CLIENT_COUNT = 4
LIMIT_MS = 100


def make_history(raised_share: float) -> list[Operation]:
    """Clients that are always busy with one session: half appends, and half whole reads."""
    random, clocks, calls = Random(0), [0.0] * CLIENT_COUNT, []
    for index in range(OPERATION_COUNT):
        client = clocks.index(start := min(clocks))
        clocks[client] = (end := start + random.expovariate(1)) + 0.001
        calls.append((random.uniform(start, end), f"m{index}", client, start, end))
    history, stored = [], []
    for _, tag, client, start, end in sorted(calls):
        if random.random() < 0.5 or len(history) == OPERATION_COUNT - 1:
            history.append(Operation(client, "read", ("s",), {}, deep_copy(stored), start, end))
            continue
        status = "indeterminate" if random.random() < raised_share else "ok"
        history.append(Operation(client, "append", ("s", [tag]), {}, None, start, end, status))
        stored += [tag] * (status == "ok" or random.random() < 0.5)
    return history


def measure_milliseconds(history: list[Operation], *, is_linearizable: bool) -> float:
    seconds = []
    for _ in range(7):
        start = time.process_time()
        assert (Checker(TranscriptModel()).find_mismatch(history) is None) == is_linearizable
        seconds.append(time.process_time() - start)
    return 1e3 * statistics.median(seconds)


def measure_ratios() -> Iterator[Ratio]:
    *history, read = make_history(0)
    for variant, operations, is_linearizable in (
        ("", [*history, read], True),
        (", 5% of the appends indeterminate", make_history(0.05), True),
        (", wrong in the last read", [*history, read._replace(result=read.result[1:])], False),
    ):
        work = f"Python: checking 2,000 operations of 4 clients{variant}, beside the limit"
        milliseconds = measure_milliseconds(operations, is_linearizable=is_linearizable)
        yield Ratio(work, milliseconds, LIMIT_MS, "ms", at_most=1 if is_linearizable else None)

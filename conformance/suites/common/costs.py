"""The cost of an append or a tail read at two store sizes, in units other than time."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Protocol

from sessiontck.conformance.kit import Case, Unsupported, View, Violation, check
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.support import make_messages, make_random_text

_MAX_STEPS, _EARLY_STEP, _MIN_STEPS = 100, 10, 50
_REPEATS = 10
_MIN_VISIBLE_IO_BYTES = 300

_Costs = dict[str, dict[str, int]]
_Calls = dict[str, Callable[[], object]]


class Workload(Protocol):
    item_name: str
    """What `add_items` adds, as a plural noun."""

    def __init__(self, case: Case, view: View) -> None: ...

    def add_items(self, step: int) -> int:
        """Add to the store, and return the number of items added."""

    def make_calls(self, stage: str) -> _Calls:
        """The calls to measure, by description. `stage` is "early" or "later"."""


class _LongSessionWorkload:
    item_name = "messages in the session"

    def __init__(self, case: Case, view: View) -> None:
        if not view.appends_in_constant_time:
            raise Unsupported("this contract's appends take the whole session")
        self._case, self._view = case, view

    def add_items(self, step: int) -> int:
        size = 100 if self._view.batches else 15
        texts = (make_random_text(self._case, 30_000 // size) for _ in range(size))
        self._view.append("s", make_messages(*texts))
        return size

    def make_calls(self, stage: str) -> _Calls:
        return {
            "an append": partial(_append, self._case, self._view, "s"),
            "a tail read": partial(self._view.read_tail, "s", 5),
        }


class _ManySessionsWorkload:
    """A scan may stop early from either end, so an old session is measured, and a new one."""

    item_name = "other sessions"

    def __init__(self, case: Case, view: View) -> None:
        self._case, self._view = case, view
        # Each stage has its own sessions, of equal length.
        for stage in ("early", "later"):
            _append(case, view, f"old-{stage}")

    def add_items(self, step: int) -> int:
        size = 5 if self._view.batches else 1
        messages = make_messages(make_random_text(self._case, 200)) * size
        for number in range(10):
            self._view.append(f"other-{step}-{number}", messages)
        return 10

    def make_calls(self, stage: str) -> _Calls:
        append, numbers = partial(_append, self._case, self._view), count()
        return {
            "an append to an old session": partial(append, f"old-{stage}"),
            "a tail read of an old session": partial(self._view.read_tail, f"old-{stage}", 20),
            "an append to a new session": lambda: append(f"new-{stage}-{next(numbers)}"),
            "a tail read of a new session": partial(self._view.read_tail, f"new-{stage}-0", 20),
        }


def _append(case: Case, view: View, session_id: str) -> None:
    view.append(session_id, make_messages(make_random_text(case, 400)))


@check("growth.session-length", profile="standard", in_process=True)
def cost_ignores_the_sessions_length(case: Case) -> None:
    assert_constant_cost(case, _LongSessionWorkload)


@check("growth.other-sessions", profile="standard", in_process=True)
def cost_ignores_other_sessions(case: Case) -> None:
    assert_constant_cost(case, _ManySessionsWorkload)


def assert_constant_cost(case: Case, workload: type[Workload]) -> None:
    from sessiontck.conformance.harness.meters import NOISE

    with start_child(case, disposable=True) as child:
        (early_size, early), (later_size, later) = child.call(_measure_twice, workload)
    case.trace.drain()
    # A cost in proportion to the size would rise by the whole ratio. Allow a quarter of that.
    max_ratio = 1 + (later_size / early_size - 1) / 4
    for call, costs in early.items():
        for unit, before in costs.items():
            if (after := later[call][unit]) > max(before * max_ratio, before + NOISE[unit]):
                raise Violation(
                    f"{call} costs {before:,} {unit} with {early_size:,} {workload.item_name}, "
                    f"and {after:,} with {later_size:,}",
                    cause=f"the cost of {call}",
                )
    max_io = max(costs["bytes of I/O"] for costs in later.values())
    if case.has_guarantee("durable") and max_io < _MIN_VISIBLE_IO_BYTES:
        raise Unsupported("the store's I/O does not appear in the process's counters")


def _measure_twice(case: Case, workload: type[Workload]) -> list[tuple[int, _Costs]]:
    from sessiontck.conformance.harness.meters import Meters

    meters, budget = Meters(), case.start_budget(8)
    store = workload(case, case.open_view())

    def measure_minimum(calls: _Calls) -> _Costs:
        """Take the minimum over repeats, to exclude periodic maintenance and a cold cache."""
        repeats = [
            {name: meters.measure(call) for name, call in calls.items()}
            for _ in case.iterate_until_deadline(_REPEATS, min_count=2, seconds=1)
        ]
        return {
            name: {unit: min(sample[name][unit] for sample in repeats) for unit in repeats[0][name]}
            for name in calls
        }

    results, size = [], 0
    for step in case.iterate_within_budget(range(_MAX_STEPS), "filling the store", 50):
        if step == _EARLY_STEP:
            results.append((size, measure_minimum(store.make_calls("early"))))
        if step >= _MIN_STEPS and budget.is_spent:
            break
        size += store.add_items(step)
    return [*results, (size, measure_minimum(store.make_calls("later")))]

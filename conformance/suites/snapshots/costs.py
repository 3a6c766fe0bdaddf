"""The storage cost of an incremental save, in a short and in a long session."""

from functools import partial

from sessiontck.conformance.kit import Unsupported, Violation, check
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.support import make_random_text
from sessiontck.conformance.suites.snapshots.support import (
    SnapshotsCase,
    make_chain,
    make_snapshot,
    open_in_mode,
)

_SHORT, _LONG, _SAVE_COUNT = 20, 1000, 6
# Not lines or memory: `save` receives the whole session, and may scan it.
_UNITS = ("bytes of I/O", "SQLite steps")
_MIN_VISIBLE_IO_BYTES = 200


@check("snapshots.save-cost", profile="standard", in_process=True)
def save_costs_what_it_adds(case: SnapshotsCase) -> None:
    from sessiontck.conformance.harness.meters import NOISE

    case.close(open_in_mode(case, "incremental"))
    with start_child(case, disposable=True) as child:
        short, long = child.call(_measure_saves)
    case.trace.drain()
    for unit in _UNITS:
        if long[unit] > max(2 * short[unit], short[unit] + NOISE[unit]):
            summary = f"{short[unit]:,} {unit} after {_SHORT}, and {long[unit]:,} after {_LONG:,}"
            raise Violation(
                f"a save that adds one entry costs {summary}",
                cause="the cost of a save",
                hint="Look for the cursor, and write only the entries after it.",
            )
    if long["bytes of I/O"] < _MIN_VISIBLE_IO_BYTES:
        raise Unsupported("the store's I/O does not appear in the process's I/O counters")


def _measure_saves(case: SnapshotsCase) -> list[dict[str, int]]:
    from sessiontck.conformance.harness.meters import Meters

    meters = Meters()
    store = case.open()
    # The ids are long, so that rewriting even a list of ids on each save is measurable.
    ids = [f"m{make_random_text(case, 120)}" for _ in range(_LONG + _SAVE_COUNT)]
    entries = make_chain(" ".join(ids))
    min_costs = []
    for size in (_SHORT, _LONG):
        store.save(make_snapshot(entries[:size]))
        snapshots = (make_snapshot(entries[: size + n + 1]) for n in range(_SAVE_COUNT))
        costs = [meters.measure(partial(store.save, longer)) for longer in snapshots]
        # The minimum excludes occasional maintenance and a cold cache.
        min_costs.append({unit: min(cost[unit] for cost in costs) for unit in _UNITS})
    return min_costs

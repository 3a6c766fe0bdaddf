"""Pops that are killed, cancelled or short of disk space."""

import time
from contextlib import suppress

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.size_limit import SizeLimit
from sessiontck.conformance.faults.trials import Fault, FaultInjector, Trial, iterate_trials
from sessiontck.conformance.harness.runtime import Cancelled
from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    assert_one_of,
    check,
    get_handle,
)
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.openai_agents.support import (
    SessionsCase,
    add_items,
    assert_stored,
    make_items,
)
from sessiontck.spec.contracts.openai_agents import Item, Sessions
from sessiontck.spec.values import deep_copy

_REQUIREMENT = "openai_agents.interrupted-pop"
_CRASH_SAFE = ["crash_safe", "durable"]
_ITEMS = make_items(range(5))


@check(_REQUIREMENT, needs=_CRASH_SAFE, profile="standard")
def acknowledged_pop_survives_a_kill(case: SessionsCase) -> None:
    with start_child(case, disposable=True) as child:
        child.call(_pop_without_closing)
    case.add_note("the child is killed, with its handle open")
    assert_stored(case, case.open(), {"s": _ITEMS[:-1]})


def _pop_without_closing(case: SessionsCase) -> None:
    _open_with_items(case).pop_item("s")


@check(_REQUIREMENT, needs=_CRASH_SAFE, profile="standard")
def killed_pop_removes_one_item_or_none(case: SessionsCase) -> None:
    _verify_trials(case, KillInjector(case.select_by_profile(0, 12, 99)), must_fire=True)


@check(_REQUIREMENT, needs=[*_CRASH_SAFE, "local_files"], profile="standard")
def pop_on_a_full_disk_removes_one_item_or_none(case: SessionsCase) -> None:
    """A pop that only truncates or unlinks a file never meets the limit."""
    _verify_trials(case, [SizeLimit(size, kills=False) for size in (0, 70)], must_fire=False)


def _verify_trials(
    case: SessionsCase, faults: FaultInjector | list[Fault], *, must_fire: bool
) -> None:
    seconds = case.select_by_profile(0, 4, 30)
    for trial in iterate_trials(
        case, faults, _pop_under_fault, seconds=seconds, must_fire=must_fire
    ):
        store = trial.case.open()
        items = deep_copy(store.get_items("s"))
        assert_one_of(items, [_ITEMS[:-1], *([] if trial.status == "acknowledged" else [_ITEMS])])
        if trial.result is not None:
            assert_json_equal(trial.result, items, "what the popping handle read afterwards")
        if trial.index % 2:
            assert_json_equal(store.pop_item("s"), items.pop())
        items += add_items(store, "s", make_items(["later"]))
        assert_stored(trial.case, store, {"s": items, "other": _ITEMS[:1]})


def _pop_under_fault(trial: Trial) -> list[Item] | None:
    """Return what the same handle reads afterwards, unless the fault has disabled it."""
    store = _open_with_items(trial.case)
    with trial.inject():
        popped = store.pop_item("s")
    if trial.status == "acknowledged":
        assert_json_equal(popped, _ITEMS[-1])
    with suppress(BackendError):
        return list(store.get_items("s"))
    return None


def _open_with_items(case: SessionsCase) -> Sessions:
    store = case.open()
    add_items(store, "other", _ITEMS[:1])
    add_items(store, "s", _ITEMS[:2])
    add_items(store, "s", _ITEMS[2:])
    return store


@check(_REQUIREMENT)
def cancelled_pop_removes_one_item_or_none(case: SessionsCase) -> None:
    """A cancelled pop may finish at any later time, so only the total is bounded."""
    store = case.open()
    items = add_items(store, "s", make_items(range(16)))
    start_time = time.perf_counter()
    assert_json_equal(store.pop_item("s"), items.pop())
    duration = time.perf_counter() - start_time
    points = [(turn_count, 0.0) for turn_count in (1, 2, 3, 4, 6, 12)]
    points += [(1, duration * fraction) for fraction in (0.15, 0.3, 0.45, 0.6, 0.75)]
    for cancel_count, point in enumerate(points, 1):
        get_handle(store).cancel_next(*point, writes=True)
        with suppress(Cancelled, BackendError):  # It may race an earlier, cancelled pop.
            store.pop_item("s")
        allowed = [items[: len(items) - count] for count in range(cancel_count + 1)]
        assert_one_of(store.get_items("s"), allowed)
    assert_one_of(case.reopen(store).get_items("s"), allowed)

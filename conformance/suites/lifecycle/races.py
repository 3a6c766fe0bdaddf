"""A removal against an append, a put or another removal. Each round has a family of its own."""

import math
import re
import time
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import Case, check
from sessiontck.conformance.suites.common.callers import open_history, record_race
from sessiontck.conformance.suites.lifecycle.fixtures import (
    DAY,
    NEXT_RECORD,
    day_to_ms,
    make_record,
)
from sessiontck.reference.models.base import UNKNOWN, Operation
from sessiontck.reference.models.lifecycle import LifecycleModel
from sessiontck.spec.contracts.lifecycle import Record

_Work = Callable[[History, int], object]
"""What one client does in a round, given the round's index."""

_CALLERS = {callers: callers for callers in ("one-handle", "processes")}
_REMOVALS = ("delete_record", "reset_record", "maintain")
_APPEND_COUNT = 4
_RECENT_DAY = 900


class _RoundModel(LifecycleModel):
    def get_partition_key(self, operation: Operation) -> int:
        """The round: the number in a key or an id, or that of the record which `maintain` takes."""
        if operation.name == "maintain":
            return int(operation.arguments[0] - day_to_ms(0)) // (2 * DAY)
        return int(re.sub(r"\D", "", operation.arguments[0]))

    def prepare_history(self, operations: list[Operation]) -> list[Operation]:
        """A removal that raised may leave an archive, and a record for a later `maintain`."""
        is_exact = all(one.status == "ok" for one in operations if one.name in _REMOVALS)
        changes: dict[str, Any] = {name: {"result": UNKNOWN} for name in _REMOVALS}
        changes["read_archives"] = {"keywords": {"exact": is_exact}}
        return [one._replace(**changes.get(one.name, {})) for one in operations]


@check("lifecycle.removal-atomic", each=_CALLERS, profile="standard")
def removal_racing_appends_loses_no_event(case: Case, callers: str) -> None:
    _run_race(case, callers, _remove_record, _append_events)


@check("lifecycle.removal-atomic", each=_CALLERS, profile="standard")
def removal_racing_a_new_holder_spares_its_id(case: Case, callers: str) -> None:
    _run_race(case, callers, _remove_record, _hold_predecessors, suffixes="abc")


@check("lifecycle.removal-atomic", each=_CALLERS, profile="standard")
def maintenance_racing_a_put_keeps_the_new_record(case: Case, callers: str) -> None:
    expire = partial(_remove_record, name="maintain")
    _run_race(case, callers, expire, partial(_put_recent, "k"), reads_record=True)


@check("lifecycle.removal-atomic", each=_CALLERS, profile="standard")
def last_two_holders_removed_at_once_archive_once(case: Case, callers: str) -> None:
    _run_race(case, callers, _remove_record, _delete_twin, set_up=partial(_put_recent, "twin"))


@check("lifecycle.event-identity", each=_CALLERS, profile="standard")
def racing_repeats_of_an_event_store_one(case: Case, callers: str) -> None:
    _run_race(case, callers, *[partial(_append_events, count=1)] * 2)


def _make_old_record(index: int) -> Record:
    """Each round's record is younger than the last, so that maintenance takes just that one."""
    return make_record(f"s{index}", day=2 * index, usage=[f"s{index}{letter}" for letter in "abc"])


def _remove_record(history: History, index: int, name: str | None = None) -> None:
    name = name or _REMOVALS[index % 3]
    if name == "maintain":
        history.try_call(name, day_to_ms(2 * index + 1) + 1, max_age_ms=DAY)
    else:
        history.try_call(name, f"k{index}", *[NEXT_RECORD] * (name == "reset_record"))


def _append_events(history: History, index: int, count: int = _APPEND_COUNT) -> None:
    for number in range(count):
        history.try_call("append_event", f"s{index}", {"id": f"e{number}"})


def _hold_predecessors(history: History, index: int) -> None:
    for id in _make_old_record(index)["usageFamilySessionIds"]:
        if history.try_call("put_record", f"holder:{id}", make_record(id, day=_RECENT_DAY)):
            history.call("load_events", id)


def _put_recent(prefix: str, history: History, index: int) -> None:
    recent = make_record("recent", day=_RECENT_DAY, usage=[f"s{index}"])
    history.try_call("put_record", f"{prefix}{index}", recent)


def _delete_twin(history: History, index: int) -> None:
    history.try_call("delete_record", f"twin{index}")


def _run_race(
    case: Case,
    callers: str,
    *works: _Work,
    suffixes: str = "",
    set_up: _Work = lambda *_: None,
    reads_record: bool = False,
) -> None:
    """Give each round a record and a transcript for each of `suffixes`, race, and read back."""
    history = open_history(case, callers)
    round_count = case.select_by_profile(0, 48, 300)
    ids = [f"s{index}{suffix}" for index in range(round_count) for suffix in suffixes or [""]]
    for id in ids:
        history.call("append_event", id, {"id": "seed"})
    for index in range(round_count):
        history.call("put_record", f"k{index}", _make_old_record(index))
        set_up(history, index)
    history.retry_raised_calls()
    record_race(history, callers, 2, _run_client, works, round_count, case.random.random())
    store = history.store = case.reopen(history.store) if callers == "processes" else history.store
    archives = store.list_archives()
    for id in ids:
        names = [archive["name"] for archive in archives if archive["sessionId"] == id]
        history.record(partial(list, map(store.read_archive, names)), "read_archives", id)
        history.call("load_events", id)
    for index in range(round_count if reads_record else 0):
        history.call("get_record", f"k{index}")
    history.check(_RoundModel())


def _run_client(
    history: History, client: ConcurrentClient, works: list[_Work], round_count: int, seed: float
) -> None:
    fastest, random = math.inf, Random(seed)
    for index in range(round_count):
        client.start_round(_REMOVALS[index % 3])
        # No client can be preempted inside a server. A late start meets a removal's later steps.
        if client.number == 2 and index % 2:
            time.sleep(fastest * random.random())
        start = time.monotonic()
        works[client.number - 1](history, index)
        fastest = min(fastest, time.monotonic() - start)

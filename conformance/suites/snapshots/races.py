"""Saves that race other saves, loads and deletions. Each client has a handle of its own."""

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import Case, Unsupported, assert_same_items, check, require
from sessiontck.conformance.suites.common.callers import (
    HANDLES,
    choose_round_count,
    iterate_rounds,
    open_history,
    record_race,
)
from sessiontck.conformance.suites.snapshots.support import (
    get_turn_flush,
    load_saved,
    make_chain,
    make_message,
    make_snapshot,
)
from sessiontck.reference.models.snapshots import SnapshotsModel
from sessiontck.spec.values import Json


def _check_history(history: History) -> None:
    history.check(
        SnapshotsModel(get_turn_flush(history.store), history.case.has_guarantee("conflicts"))
    )


def _extend_sessions(history: History, client: ConcurrentClient, round_count: int) -> None:
    for n in iterate_rounds(client, range(round_count)):
        # In every other round the session is new, so that its first saves race too.
        entries = (history.store.load(id := f"s{n // 2}") or make_snapshot([]))["entries"]
        history.try_call(
            "save", make_snapshot(entries + make_chain(f"m{client.number}-{n}"), id=id)
        )


@check("snapshots.racing-saves", each=HANDLES, profile="standard")
def no_acknowledged_save_is_lost(case: Case, callers: str) -> None:
    """Not linearizability: without `atomic_batch`, racing saves may interleave their steps."""
    history = open_history(case, callers)
    if (kind := get_turn_flush(history.store)) is None:
        raise Unsupported("the store declares no turn_flush")
    if kind == "snapshot":
        case.require_guarantees("conflicts")
    record_race(history, callers, 3, _extend_sessions, choose_round_count(history))
    for saved in (save.arguments[0] for save in history.operations if save.status == "ok"):
        id, entry_id = saved["id"], saved["entries"][-1]["id"]
        ids = [entry["id"] for entry in load_saved(history.store, id)["entries"]]
        require(entry_id in ids, f"the save of {entry_id!r} returned, but {id!r} holds only {ids}")
        assert_same_items(ids, set(ids), f"the list of entry ids of {id!r}")


def _make_turns(count: int) -> Json:
    return make_snapshot(" ".join(f"m{n} c{n} m{n}b" for n in range(count)), title=f"Turn {count}")


def _save_or_load(history: History, client: ConcurrentClient, round_count: int) -> None:
    for n in range(round_count):
        if client.number == 1:
            history.call("load", "s")
        client.start_round()
        if client.number == 1:
            history.try_call("save", _make_turns(n + 2))
            continue
        for _ in range(3):
            history.call("load", "s")


@check("snapshots.save-isolated", each=HANDLES, needs=["atomic_batch"], profile="standard")
def load_never_sees_half_a_save(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    history.call("save", _make_turns(1))
    record_race(history, callers, 3, _save_or_load, case.select_by_profile(8, 28, 100))
    _check_history(history)


def _extend_or_delete(history: History, client: ConcurrentClient, ids: list[str]) -> None:
    for id in ids:
        if client.number == 1:
            history.call("load", id)
        client.start_round()
        if client.number == 1:
            history.try_call("save", make_snapshot("m1 c1 m2", id=id))
        else:
            history.try_call("delete", id)


@check("snapshots.delete-race", each=HANDLES, needs=["atomic_batch"], profile="standard")
def save_racing_a_delete_is_whole_or_gone(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    for id in (ids := [f"s{n}" for n in range(choose_round_count(history))]):
        history.call("save", make_snapshot("m1 c1", id=id))
    record_race(history, callers, 2, _extend_or_delete, ids)
    history.retry_raised_calls("delete")
    for id in ids:
        history.call("load", id)
    _check_history(history)


def _make_compacted(prefix: str, n: int) -> Json:
    (compaction,) = make_chain("c1")
    return make_snapshot(
        [compaction | {"replacement": [make_message(f"shared {n}")]}], id=f"{prefix}{n}"
    )


def _save_or_delete(history: History, client: ConcurrentClient, round_count: int) -> None:
    for n in iterate_rounds(client, range(round_count)):
        if client.number == 1:
            history.try_call("save", _make_compacted("new", n))
        else:
            history.try_call("delete", f"old{n}")


@check("snapshots.neighbours-race", each=HANDLES, profile="standard")
def deletion_takes_nothing_from_a_racing_save(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    for n in range(round_count := choose_round_count(history)):
        history.call("save", _make_compacted("old", n))
    record_race(history, callers, 2, _save_or_delete, round_count)
    history.retry_raised_calls("save")
    for n in range(round_count):
        history.call("load", f"new{n}")
    _check_history(history)

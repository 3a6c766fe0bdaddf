"""Clients that race on one session's rows. Any of their writes may raise, and is then retried."""

import time
from contextlib import suppress

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import (
    BackendError,
    Case,
    Unsupported,
    assert_json_equal,
    assert_one_of,
    assert_same_items,
    check,
    try_call,
)
from sessiontck.conformance.suites.common.callers import (
    CALLERS,
    choose_round_count,
    iterate_rounds,
    open_history,
    record_race,
)
from sessiontck.conformance.suites.rows.support import Abort, get_ids, make_entry, make_session
from sessiontck.reference.models.rows import RowsModel
from sessiontck.spec.values import Json


def _make_session_ids(history: History) -> list[str]:
    return [f"s{index}" for index in range(choose_round_count(history))]


def _append_entries(history: History, client: ConcurrentClient, round_count: int) -> None:
    # Each has an entry id of its own in one round, and all have the same in the next.
    for n in iterate_rounds(client, range(2 * round_count)):
        history.try_call(
            "append_entry", "s", make_entry(f"all-{n}" if n % 2 else f"c{client.number}-{n}")
        )


@check("rows.seq-race", each=CALLERS, profile="standard")
def racing_appends_are_dense(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    history.call("create_session", make_session("s"))
    record_race(history, callers, 3, _append_entries, choose_round_count(history))
    history.retry_raised_calls()
    history.call("load_entries", "s")
    history.call("get_entry_count", "s")
    history.call("append_entry", "s", make_entry("last"))
    history.check(RowsModel())


def _create_sessions(history: History, client: ConcurrentClient, ids: list[str]) -> None:
    for id in iterate_rounds(client, ids):
        history.try_call("create_session", make_session(id, title=f"c{client.number}"))
        history.call("get_session", id)


@check("rows.create-idempotent", each=CALLERS, profile="standard")
def racing_creates_agree_on_one_row(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    record_race(history, callers, 3, _create_sessions, ids := _make_session_ids(history))
    for id in ids:
        history.call("get_session", id)
    history.check(RowsModel())
    listed_ids = history.store.list_all_session_ids()
    assert_same_items(listed_ids, set(listed_ids))


def _touch_or_append(history: History, client: ConcurrentClient, ids: list[str]) -> None:
    fields: Json = {"title": "T"} if client.number == 1 else {"tags": ["t"]}
    for id in iterate_rounds(client, ids):
        if client.number == 3:
            history.try_call("append_entry", id, make_entry("e0"))
        else:
            history.try_call("touch_session", id, None, 20, **fields)


@check("rows.touch-race", each=CALLERS, profile="standard")
def racing_touches_all_take_effect(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    for id in (ids := _make_session_ids(history)):
        history.call("create_session", make_session(id, title="Old"))
    record_race(history, callers, 3, _touch_or_append, ids)
    history.retry_raised_calls()
    for id in ids:
        history.call("get_session", id)
    history.check(RowsModel())


def _append_or_delete(history: History, client: ConcurrentClient, ids: list[str]) -> None:
    for id in iterate_rounds(client, ids):
        if client.number > 1:
            history.try_call("append_entry", id, make_entry(f"c{client.number}"))
        else:
            history.try_call("delete_session", id)


@check("rows.delete-race", each=CALLERS, profile="standard")
def append_racing_a_delete_leaves_nothing(case: Case, callers: str) -> None:
    history = open_history(case, callers)
    for id in (ids := _make_session_ids(history)):
        history.call("create_session", make_session(id))
        history.call("append_entry", id, make_entry("e0"))
    record_race(history, callers, 3, _append_or_delete, ids)
    history.retry_raised_calls("delete_session")
    history.check(RowsModel())
    # Not recorded, or the checker would explain an orphan as a raised append that came late.
    store = history.store
    assert_json_equal(store.list_all_session_ids(), [])
    for id in ids:
        store.create_session(make_session(id))
        assert_json_equal(store.load_entries(id), [])
        # A store that reads up to its counter hides an orphan until that seq is used again.
        assert_json_equal([store.append_entry(id, make_entry(f"new{n}")) for n in range(2)], [0, 1])
        assert_json_equal(get_ids(store.load_entries(id), "entryId"), ["new0", "new1"])


def _run_beside_transactions(history: History, client: ConcurrentClient, rounds: int) -> list[Json]:
    """One client aborts every other transaction, one appends beside it, and one reads."""
    store, results = history.store, list[Json]()
    for n in range(rounds):
        client.start_together()
        if client.number == 1:
            with suppress(Abort, BackendError), store.transaction():
                store.append_entry(f"s{n}", make_entry("e0"))
                time.sleep(0.004)
                store.append_entry(f"s{n}", make_entry("e1"))
                if n % 2:
                    raise Abort
            continue
        time.sleep(0.002)
        if client.number == 3:
            results.append(0)
            with suppress(BackendError):
                results[-1] = store.get_entry_count(f"s{n}")
        elif try_call(store.append_entry, "beside", make_entry(f"e{n}")):
            results.append(f"e{n}")
    return results


@check("rows.transaction-isolated", each=CALLERS, profile="standard")
def transaction_is_its_callers_alone(case: Case, callers: str) -> None:
    store = (history := open_history(case, callers)).store
    if store.is_async and callers != "processes":
        raise Unsupported("the kit cannot keep a concurrent task in one async transaction")
    rounds = case.select_by_profile(4, 8, 50)
    with store.transaction():
        for id in ("beside", *(f"s{n}" for n in range(rounds))):
            store.create_session(make_session(id))
    _, acknowledged, counts = record_race(history, callers, 3, _run_beside_transactions, rounds)
    kept = store.load_entries_by_ids("beside", acknowledged)
    assert_json_equal(
        get_ids(kept, "entryId"), acknowledged, "what was appended beside the transactions"
    )
    for n, count in enumerate(counts):
        allowed = [0] if n % 2 else [0, 2]
        assert_one_of(store.get_entry_count(f"s{n}"), allowed)
        if callers != "one-handle":
            assert_one_of(count, allowed, f"the entry count of s{n}, read during its transaction,")

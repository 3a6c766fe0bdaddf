"""Kills between the updates of a store's entries, indexes and summaries."""

from collections.abc import Iterator
from functools import partial

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.kit import assert_json_equal, assert_one_of, check
from sessiontck.conformance.suites.claude_agent.fixtures import (
    MAIN,
    PROJECT,
    SUBAGENT,
    Key,
    make_entries,
)
from sessiontck.conformance.suites.claude_agent.model import fold_summary
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    append_entries,
    assert_session_ids,
    assert_state,
    assert_subkeys,
    populate_keys,
    skip_if_unimplemented,
)
from sessiontck.conformance.suites.claude_agent.timestamps import append_until_newest, read_mtimes
from sessiontck.spec.contracts.claude_agent import SessionStore

_CRASH_SAFE = ["crash_safe", "durable"]
_OTHER_SESSION = Key(PROJECT, "t")
_STORED_KEYS = [MAIN, SUBAGENT, MAIN._replace(subpath="subagents/agent-2"), _OTHER_SESSION]


def _write_key(store: SessionStore, operation: str, key: Key) -> None:
    if operation == "delete":
        store.delete(key.to_dict())
    else:
        append_entries(store, key, make_entries("new"))


def _run_write(operation: str, key: Key, trial: Trial) -> None:
    store = trial.case.open()
    store.load(MAIN.to_dict())  # What a first call initializes is not under test.
    with trial.inject():
        _write_key(store, operation, key)


def _iter_kills(case: StoreCase, operation: str, key: Key) -> Iterator[Trial]:
    def prepare(trial: Trial) -> object:
        transcripts = populate_keys(store := trial.case.open(), _STORED_KEYS)
        if key == MAIN and operation == "append":
            with skip_if_unimplemented():  # With a coarse clock, a stale summary would tie.
                append_until_newest(trial.case, store, "list_sessions", "u", "s")
        trial.case.close(store)
        return transcripts

    injector = KillInjector(case.select_by_profile(2, 8, 100))
    workload = partial(_run_write, operation, key)
    return iterate_trials(case, injector, workload, prepare=prepare, seconds=10)


@check("claude_agent.interrupted", needs=_CRASH_SAFE, profile="standard")
def killed_delete_can_be_repeated(case: StoreCase) -> None:
    case.open().delete(MAIN.to_dict())
    for trial in _iter_kills(case, "delete", MAIN):
        _write_key(store := trial.case.open(), "delete", MAIN)
        assert_state(store, trial.prepared | {key: [] for key in _STORED_KEYS[:-1]})


@check(
    "claude_agent.interrupted",
    each={"session": Key(PROJECT, "new"), "subpath": MAIN._replace(subpath="subagents/agent-3")},
    needs=_CRASH_SAFE,
    profile="standard",
)
def killed_first_append_can_be_repeated(case: StoreCase, key: Key) -> None:
    for trial in _iter_kills(case, "append", key):
        _write_key(store := trial.case.open(), "append", key)
        entries = store.load(key.to_dict())
        assert_one_of(entries, [make_entries("new"), make_entries("new", "new")])
        assert_state(store, trial.prepared | {key: entries}, [assert_session_ids, assert_subkeys])


@check("claude_agent.interrupted-summary", needs=_CRASH_SAFE, profile="standard")
def killed_append_leaves_no_wrong_summary(case: StoreCase) -> None:
    case.open().list_session_summaries(PROJECT)
    for trial in _iter_kills(case, "append", MAIN):
        store = trial.case.open()
        session_mtime = 0.0
        with skip_if_unimplemented():
            (session_mtime,) = read_mtimes(store, "list_sessions", "s")
        for row in store.list_session_summaries(PROJECT):
            if row["session_id"] == "s" and row["mtime"] >= session_mtime:
                expected = fold_summary(store.load(MAIN.to_dict()) or [])
                assert_json_equal(row["data"], expected, "the data of a summary that is not stale")

"""Assertions on what a store holds. In `expected`, a key with no entries must be absent."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sessiontck.conformance.kit import (
    Case,
    Inconclusive,
    Unsupported,
    assert_json_equal,
    assert_same_items,
    require,
)
from sessiontck.conformance.suites.claude_agent.fixtures import MAIN, Key, make_entries
from sessiontck.conformance.suites.claude_agent.model import (
    Transcripts,
    fold_summary,
    select_sessions,
    select_subpaths,
)
from sessiontck.spec.contracts.claude_agent import Entry, SessionStore
from sessiontck.spec.values import deep_copy

StoreCase = Case[SessionStore]
Assertion = Callable[[SessionStore, Transcripts], None]


@contextmanager
def skip_if_unimplemented() -> Iterator[None]:
    """End the block at an optional operation that the store lacks."""
    try:
        yield
    except Inconclusive:
        raise
    except Unsupported:
        pass


def write_and_load(store: SessionStore) -> None:
    store.append(MAIN.to_dict(), make_entries("smoke test"))
    require("smoke test" in repr(store.load(MAIN.to_dict())), "load lacks the appended entry")


def append_entries(store: SessionStore, key: Key, entries: list[Entry]) -> None:
    """Append a copy, so that the store cannot mutate an expected value."""
    store.append(key.to_dict(), deep_copy(entries))


def populate_keys(store: SessionStore, keys: Iterable[Key]) -> dict[Key, list[Entry]]:
    """Append a different entry to each key, and return the transcripts."""
    transcripts = {key: make_entries(index) for index, key in enumerate(keys)}
    for key, entries in transcripts.items():
        append_entries(store, key, entries)
    return transcripts


def assert_entries(store: SessionStore, expected: Transcripts) -> None:
    for key, entries in expected.items():
        assert_json_equal(store.load(key.to_dict()), entries or None)


def assert_session_ids(store: SessionStore, expected: Transcripts) -> None:
    for project_key in dict.fromkeys(key.project_key for key in expected):
        session_ids = [row["session_id"] for row in store.list_sessions(project_key)]
        assert_same_items(session_ids, select_sessions(expected, project_key), "the session ids")


def assert_subkeys(store: SessionStore, expected: Transcripts) -> None:
    for session in dict.fromkeys(Key(*key[:2]) for key in expected):
        assert_same_items(store.list_subkeys(session.to_dict()), select_subpaths(expected, session))


def assert_summaries(store: SessionStore, expected: Transcripts) -> None:
    for project_key in dict.fromkeys(key.project_key for key in expected):
        rows = store.list_session_summaries(project_key)
        sessions = select_sessions(expected, project_key)
        assert_same_items([row["session_id"] for row in rows], sessions, "the summaries' ids")
        for row in rows:
            data = fold_summary(sessions[row["session_id"]])
            assert_json_equal(row["data"], data, "the summary's data")


def assert_state(
    store: SessionStore,
    expected: Transcripts,
    listings: Iterable[Assertion] = (assert_session_ids, assert_subkeys, assert_summaries),
) -> None:
    """Assert the entries, and each of `listings` that the store implements."""
    assert_entries(store, expected)
    for assert_listing in listings:
        with skip_if_unimplemented():
            assert_listing(store, expected)


def assert_persisted(
    case: StoreCase, store: SessionStore, expected: Transcripts, assertion: Assertion = assert_state
) -> SessionStore:
    """Run `assertion` on `store` and on a reopened handle, which is returned."""
    assertion(store, expected)
    reopened = case.reopen(store)
    assertion(reopened, expected)
    return reopened

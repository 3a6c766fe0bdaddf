"""The three listings follow every write, through every handle."""

from sessiontck.conformance.kit import assert_json_equal, check
from sessiontck.conformance.suites.claude_agent.fixtures import (
    MAIN,
    NEIGHBORS,
    PROJECT,
    SUBAGENT,
    Key,
    make_conversation,
    make_entries,
    make_uuid,
)
from sessiontck.conformance.suites.claude_agent.support import (
    Assertion,
    StoreCase,
    append_entries,
    assert_persisted,
    assert_session_ids,
    assert_state,
    assert_subkeys,
    assert_summaries,
    populate_keys,
    skip_if_unimplemented,
)
from sessiontck.spec.contracts.claude_agent import Entry

_KEYS = [SUBAGENT, MAIN, MAIN._replace(subpath="subagents/workflows/run-1/agent-2"), *NEIGHBORS]


def _assert_after_each_append(case: StoreCase, assertion: Assertion) -> None:
    store = case.open()
    expected: dict[Key, list[Entry]] = {key: [] for key in _KEYS}
    assertion(store, expected)
    for index, key in enumerate([*_KEYS, MAIN, SUBAGENT]):
        append_entries(store, key, make_entries(index))
        expected[key] += make_entries(index)
        assertion(store, expected)
    assert_persisted(case, store, expected, assertion)


def _assert_long_listing(case: StoreCase, assertion: Assertion, base: Key, part: str) -> None:
    store = case.open()
    assertion(store, {base: []})
    count = case.select_by_profile(105, 260, 1100)
    keys = [base._replace(**{part: make_uuid(index)}) for index in range(count)]
    expected = {key: make_entries(index) for index, key in enumerate(keys)}
    for key in case.iterate_within_budget(keys, "appending", 4):
        append_entries(store, key, expected[key])
    store = assert_persisted(case, store, expected, assertion)
    if part == "subpath":
        with skip_if_unimplemented():
            store.delete(MAIN.to_dict())
            assert_state(store, {key: [] for key in keys})


@check("claude_agent.list-sessions")
def list_sessions_has_each_main_transcript(case: StoreCase) -> None:
    _assert_after_each_append(case, assert_session_ids)


@check("claude_agent.list-sessions")
def list_sessions_is_not_truncated(case: StoreCase) -> None:
    _assert_long_listing(case, assert_session_ids, MAIN, "session_id")


@check("claude_agent.list-subkeys")
def list_subkeys_has_each_subpath(case: StoreCase) -> None:
    _assert_after_each_append(case, assert_subkeys)


@check("claude_agent.list-subkeys")
def list_subkeys_is_not_truncated(case: StoreCase) -> None:
    _assert_long_listing(case, assert_subkeys, MAIN, "subpath")


@check("claude_agent.empty-subpath")
def empty_append_creates_no_subkey(case: StoreCase) -> None:
    store = case.open()
    populate_keys(store, [MAIN])
    append_entries(store, SUBAGENT, [])
    assert_json_equal(store.list_subkeys(MAIN.to_dict()), [])


@check("claude_agent.summaries")
def summaries_cover_each_main_transcript(case: StoreCase) -> None:
    _assert_after_each_append(case, assert_summaries)


@check("claude_agent.summaries")
def summaries_are_not_truncated(case: StoreCase) -> None:
    _assert_long_listing(case, assert_summaries, MAIN, "session_id")


@check("claude_agent.summaries", each={"one-handle": False, "reopened": True})
def summary_folds_every_entry(case: StoreCase, reopens: bool) -> None:
    store, entries = case.open(), make_conversation()
    # One session gets an entry at a time. The other gets all at once, and is a sidechain.
    sidechain = {Key(PROJECT, "t"): [{"type": "user", "isSidechain": True}, *entries]}
    append_entries(store, *next(iter(sidechain.items())))
    for count, entry in enumerate(entries, 1):
        store = case.reopen(store) if reopens and count % 3 == 0 else store
        append_entries(store, MAIN, [entry])
        assert_summaries(store, {MAIN: entries[:count], **sidechain})
    append_entries(store, MAIN, [])
    assert_summaries(store, {MAIN: entries, **sidechain})


@check("handles.shared", needs=["shared"])
def each_handle_sees_the_others_writes(case: StoreCase) -> None:
    stores = [case.open(), case.open()]
    expected: dict[Key, list[Entry]] = {key: [] for key in _KEYS[:3]}

    def assert_through_both() -> None:
        for store in stores:
            assert_state(store, expected)

    assert_through_both()
    for index, key in enumerate([*expected] * 3):
        entries = [*make_entries(index), *make_conversation()[10 + index // 2 :][:1]]
        append_entries(stores[index % 2], key, entries)
        expected[key] += entries
        assert_through_both()
    with skip_if_unimplemented():
        for key in (SUBAGENT, MAIN):
            stores[0].delete(key.to_dict())
            expected |= {other: [] for other in expected if key in (MAIN, other)}
            assert_through_both()
            expected[key] = make_entries(0, 1)
            append_entries(stores[1], key, expected[key])
            assert_through_both()

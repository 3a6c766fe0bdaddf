"""A delete removes exactly its key, and a main key's delete cascades."""

from sessiontck.conformance.kit import check
from sessiontck.conformance.suites.claude_agent.fixtures import MAIN, NEIGHBORS, SUBAGENT, Key
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    append_entries,
    assert_persisted,
    assert_state,
    populate_keys,
)

_SUBKEYS = [
    SUBAGENT,
    MAIN._replace(subpath="subagents/agent-10"),
    MAIN._replace(subpath="subagents/agent-1/agent-2"),
    MAIN._replace(subpath="other/agent-1"),
]


def _assert_delete(case: StoreCase, keys: list[Key], target: Key, removed: list[Key]) -> None:
    store = case.open()
    store.delete(target.to_dict())
    written = populate_keys(store, [*keys, *NEIGHBORS])
    assert_state(store, written)
    expected = {key: [] if key in removed else written.get(key, []) for key in (*written, target)}
    for reopens in (False, True):
        store.delete(target.to_dict())
        assert_state(store, expected)
        if reopens:
            store.delete(target.to_dict())
            store = assert_persisted(case, store, expected)
        # A stale deduplication index drops a former entry, and a stale summary keeps its prompt.
        for key in removed[:2]:
            entries = [{"type": "tag", "tag": "new"}] if reopens else written[key]
            append_entries(store, key, entries)
            expected[key] = entries
        assert_state(store, expected)
        expected |= {key: [] for key in removed}


@check(
    "claude_agent.delete-session",
    each={"main": [MAIN], "cascade": [MAIN, *_SUBKEYS], "subpaths-only": _SUBKEYS},
)
def delete_removes_the_whole_session(case: StoreCase, keys: list[Key]) -> None:
    _assert_delete(case, keys, MAIN, keys)


@check("claude_agent.delete-session")
def delete_cascades_to_another_handles_subpaths(case: StoreCase) -> None:
    store = case.open()
    populate_keys(store, [MAIN, *_SUBKEYS])
    store = case.reopen(store)
    store.delete(MAIN.to_dict())
    assert_persisted(case, store, {key: [] for key in (MAIN, *_SUBKEYS)})


@check("claude_agent.delete-subpath", each={"one-of-many": _SUBKEYS, "last": [SUBAGENT]})
def delete_removes_one_subpath(case: StoreCase, subkeys: list[Key]) -> None:
    _assert_delete(case, [MAIN, *subkeys], SUBAGENT, [SUBAGENT])


@check("claude_agent.delete-subpath")
def delete_of_an_unknown_subpath_removes_nothing(case: StoreCase) -> None:
    _assert_delete(case, [MAIN, *_SUBKEYS], MAIN._replace(subpath="subagents"), [])

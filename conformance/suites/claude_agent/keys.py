"""Each part of a key separates data, in every operation."""

from collections.abc import Callable
from functools import partial

from sessiontck.conformance.kit import BackendError, check
from sessiontck.conformance.sample_values import OTHER_IDS, PORTABLE_IDS, is_portable
from sessiontck.conformance.suites.claude_agent.fixtures import (
    MAIN,
    NEIGHBORS,
    PROJECT,
    SUBAGENT,
    Key,
    make_entries,
    make_uuid,
)
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    append_entries,
    assert_entries,
    assert_persisted,
    assert_state,
    skip_if_unimplemented,
)
from sessiontck.conformance.suites.common.containment import (
    CallFactory,
    assert_contained,
    create_nested_case,
)
from sessiontck.spec.contracts.claude_agent import Entry

_PARTS = {part: part for part in Key._fields}
# The SDK cuts a project key at 200 characters, and adds a hash.
_LONG_PROJECT = "-home" * 40
_GENERATED_KEYS = {
    "neighbors": [MAIN, SUBAGENT, *NEIGHBORS],
    "projects": [
        Key(project_key, make_uuid("session"), subpath)
        for project_key in (
            *("-", "--", "-a-b", "-a--b", "-A-b", "-a-b-", "a-b", "C--a-b"),
            *(_LONG_PROJECT, f"{_LONG_PROJECT}-1x2y3z", f"{_LONG_PROJECT}-1x2y3w"),
        )
        for subpath in ("", SUBAGENT.subpath)
    ],
    "subpaths": [
        MAIN._replace(subpath=f"subagents/{name}")
        for name in (
            *("agent-1", "agent-10", "agent-a", "agent-A", "agent-a_b", "agent-a-b", "agent-a.b"),
            *("workflows/run-1/agent-1", "workflows/run-2/agent-1", "workflows-run-1-agent-1"),
        )
    ],
}


def _assert_distinct(case: StoreCase, keys: list[Key], may_refuse: Callable[[Key], bool]) -> None:
    store, expected = case.open(), dict[Key, list[Entry]]()
    for index, key in enumerate(keys):
        try:
            append_entries(store, key, make_entries(index))
            expected[key] = make_entries(index)
        except BackendError:
            if not may_refuse(key):
                raise
    store = assert_persisted(case, store, expected)
    sessions = list(dict.fromkeys(key[:2] for key in expected))
    targets = [Key(*one) for one in sessions] if len(sessions) > 1 else list(expected)
    with skip_if_unimplemented():
        # Each target is deleted in one pass and kept in the other.
        for deleted in (targets[1::2], targets[::2]):
            remaining = dict(expected)
            for target in deleted:
                store.delete(target.to_dict())
                remaining |= {key: [] for key in expected if target in (key, Key(*key[:2]))}
            assert_state(store, remaining)
            for key in (key for key in expected if not remaining[key]):
                append_entries(store, key, expected[key])
        assert_entries(store, expected)


def _make_keys(part: str, values: list[str]) -> list[Key]:
    bases = [SUBAGENT] if part == "subpath" else [MAIN, SUBAGENT]
    return [base._replace(**{part: value}) for value in values if value for base in bases]


@check("claude_agent.keys", each=_GENERATED_KEYS)
def generated_keys_are_distinct(case: StoreCase, keys: list[Key]) -> None:
    _assert_distinct(case, keys, lambda _: False)


@check("claude_agent.keys", each=_PARTS)
def portable_key_parts_are_distinct(case: StoreCase, part: str) -> None:
    for values in case.iterate_within_budget(PORTABLE_IDS.values(), "testing keys", 200):
        with case.start_trial() as trial:
            _assert_distinct(trial, _make_keys(part, values), lambda _: False)


@check("claude_agent.other-keys", each=_PARTS)
def other_key_parts_are_exact_or_refused(case: StoreCase, part: str) -> None:
    for values in case.iterate_within_budget(OTHER_IDS.values(), "testing keys", 200):
        with case.start_trial() as trial, create_nested_case(trial, depth=4) as inner:
            keys = _make_keys(part, values)
            _assert_distinct(inner, keys, lambda key: not is_portable(getattr(key, part)))


@check("claude_agent.other-keys", each={"slash": ["/"], "other": ["", "::", "__", *":-_.|#\0\x1f"]})
def joined_key_parts_are_distinct(case: StoreCase, separators: list[str]) -> None:
    for separator in case.iterate_within_budget(separators, "testing keys", 50):
        ab, bc, cd = (separator.join(pair) for pair in ("ab", "bc", "cd"))
        keys = [Key("a", "b"), Key("a", "b", "c"), Key("a", bc), Key(ab, "c")]
        keys += [Key("a", "b", cd), Key("a", bc, "d"), Key(ab, "c", "d")]
        with case.start_trial() as trial:
            _assert_distinct(trial, keys, lambda key: not all(map(is_portable, filter(None, key))))


@check("claude_agent.other-keys")
def subpath_is_never_the_main_transcript(case: StoreCase) -> None:
    """A store may name its main transcript, summary or index with one of these."""
    names = ["main", "_main", "__main__", "None", "null", "-", "_", "s", "transcript", "entries"]
    names += ["summary", "_summary", "meta", "index", "mtime", "subkeys", "subpaths", "__subkeys"]
    keys = [MAIN, *(MAIN._replace(subpath=name) for name in names), Key(PROJECT, "t")]
    _assert_distinct(case, keys, lambda key: bool(key.subpath))


@check("ids.contained", each=_PARTS, needs=["local_files"])
def key_parts_do_not_leave_the_location(case: StoreCase, part: str) -> None:
    def open_store(inner: StoreCase) -> CallFactory:
        store = inner.open()
        append_entries(store, SUBAGENT, make_entries(1))

        def delete_key(key: Key) -> None:
            with skip_if_unimplemented():
                store.delete(key.to_dict())

        return lambda value: [
            call
            for key in _make_keys(part, [value])
            for call in (
                partial(append_entries, store, key, make_entries(2)),
                partial(delete_key, key),
            )
        ]

    assert_contained(case, open_store)

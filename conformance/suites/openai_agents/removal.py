"""`pop_item` and `clear_session`, one call at a time."""

from itertools import chain

from sessiontck.conformance.kit import (
    Inconclusive,
    Unsupported,
    Violation,
    assert_json_equal,
    check,
    try_call,
)
from sessiontck.conformance.sample_values import OTHER_IDS, PORTABLE_IDS, is_portable
from sessiontck.conformance.suites.common.containment import create_nested_case
from sessiontck.conformance.suites.openai_agents.sample_items import CONVERSATIONS
from sessiontck.conformance.suites.openai_agents.support import (
    SessionsCase,
    add_items,
    assert_items,
    assert_stored,
    make_items,
)
from sessiontck.spec.contracts.openai_agents import Item, Sessions
from sessiontck.spec.values import Json

_OPERATIONS = {name: name for name in ("pop_item", "clear_session")}


@check("openai_agents.protocol", each=_OPERATIONS)
def session_implements_the_operation(case: SessionsCase, name: str) -> None:
    store = case.open()
    add_items(store, "s", make_items([1]))
    try:
        getattr(store, name)("s")
    except Inconclusive:
        raise
    except Unsupported:
        raise Violation(f"the session does not implement {name}") from None


@check("openai_agents.pop", each=CONVERSATIONS)
def pop_item_removes_the_newest_item(case: SessionsCase, conversation: list[Item]) -> None:
    store = case.open()
    older = add_items(store, "older", conversation)
    items = add_items(store, "s", conversation[:2]) + add_items(store, "s", conversation[2:])
    newer = add_items(store, "newer", conversation)
    while items:
        assert_json_equal(store.pop_item("s"), items.pop())
        assert_items(store, "s", items)
        if len(items) == 3:
            store = assert_stored(case, store, {"s": items})
    for session_id in ("s", "s", "absent"):
        assert_json_equal(store.pop_item(session_id), None)
    assert_stored(case, store, {"older": older, "s": [], "newer": newer, "absent": []})


@check("openai_agents.pop")
def add_items_follows_what_pops_left(case: SessionsCase) -> None:
    """Popped items are added again, as the runner does when a rewind fails."""
    store = case.open()
    assert_json_equal(store.pop_item("s"), None)
    items = add_items(store, "s", make_items(range(4)))
    for count in (1, 3, 6):
        for item in reversed(items[-count:]):
            assert_json_equal(store.pop_item("s"), item)
        if count > 1:
            store = case.reopen(store)
        add_items(store, "s", items[-count:])
        items += add_items(store, "s", make_items([f"after {count}"]))
        store = assert_stored(case, store, {"s": items})


@check("openai_agents.pop")
def pop_item_follows_the_order_of_a_long_session(case: SessionsCase) -> None:
    """Pops cross the 100th and the 10th item, where text and numeric order differ."""
    store = case.open()
    for count in (12, 102, *case.select_by_profile((), (1002,), (1002,))):
        items = add_items(store, f"s{count}", make_items(range(count)))
        for _ in range(4):
            assert_json_equal(store.pop_item(f"s{count}"), items.pop())
        items += add_items(store, f"s{count}", make_items("abcd"))
        store = assert_stored(case, store, {f"s{count}": items})


@check("openai_agents.pop")
def pop_item_preserves_large_and_unusual_items(case: SessionsCase) -> None:
    """A store that truncates its file must count bytes, and may have to search far back."""
    store, items = case.open(), make_items(["\u20ac\U0001f9ea", "\u20ac" * 30_000, 'a\r\n\\"'])
    add_items(store, "s", items)
    for item in make_items(["\u2028\u2029\x85", "\x00", "\ud83d"]):
        if try_call(add_items, store, "s", [item]):
            items.append(item)
    while items:
        assert_json_equal(store.pop_item("s"), items.pop())
        assert_json_equal(store.get_items("s"), items)
    assert_stored(case, store, {"s": []})


@check("openai_agents.pop", each={"portable": PORTABLE_IDS, "other": OTHER_IDS})
def pop_item_distinguishes_similar_ids(case: SessionsCase, groups: dict[str, list[str]]) -> None:
    """Only sessions that read back are popped: the `ids` requirements judge the rest."""
    step = case.select_by_profile(4, 12, 1000)
    ids = dict.fromkeys(filter(None, chain.from_iterable(ids[:step] for ids in groups.values())))
    with create_nested_case(case, depth=4) as inner:
        store, expected = inner.open(), dict[str, list[Item]]()
        for index, session_id in enumerate(inner.iterate_within_budget(ids, "adding items", 4)):
            items = make_items([f"{index}a", f"{index}b"])
            if try_call(add_items, store, session_id, items):
                expected[session_id] = items
        for session_id, items in list(expected.items()):
            if not is_portable(session_id) and store.get_items(session_id) != items:
                del expected[session_id]
        for session_id, items in expected.items():
            assert_json_equal(store.pop_item(session_id), items.pop())
        for session_id, items in expected.items():
            assert_json_equal(store.get_items(session_id), items)


@check("openai_agents.clear")
def clear_session_removes_every_item(case: SessionsCase) -> None:
    store = case.open()
    store.clear_session("s")
    others = {key: add_items(store, key, make_items([key])) for key in ("s1", "xs", "s.s")}
    for items in (*CONVERSATIONS.values(), make_items(range(120))):
        assert_items(store, "s", add_items(store, "s", items))
        store.clear_session("s")
        assert_items(store, "s", [])
    store.clear_session("s")
    store = assert_stored(case, store, {"s": [], **others})
    items = add_items(store, "s", make_items(range(3)))
    assert_stored(case, store, {"s": items})


@check("openai_agents.clear")
def pop_item_finds_nothing_that_was_cleared(case: SessionsCase) -> None:
    store = case.open()
    items = add_items(store, "s", make_items(range(4)))
    assert_json_equal(store.pop_item("s"), items[-1])
    store.clear_session("s")
    assert_json_equal(store.pop_item("s"), None)
    items = add_items(store, "s", make_items("ab"))
    store = assert_stored(case, store, {"s": items})
    for expected in (*reversed(items), None):
        assert_json_equal(store.pop_item("s"), expected)


@check("openai_agents.shared", needs=["shared"])
def handles_see_each_others_changes(case: SessionsCase) -> None:
    first, second = case.open(), case.open()
    items = add_items(first, "s", make_items(range(3)))
    for store, other in ((first, second), (second, first)):
        assert_items(store, "s", items)
        items += add_items(other, "s", make_items("ab"))
        assert_json_equal(store.pop_item("s"), items.pop())
        assert_items(other, "s", items)
        # The item count stays the same, so it cannot validate the other handle's cache.
        assert_json_equal(store.pop_item("s"), items.pop())
        items += add_items(store, "s", make_items("c"))
        assert_items(other, "s", items)
        assert_json_equal(store.pop_item("s"), items.pop())
        items += add_items(other, "s", make_items("d"))
        assert_items(store, "s", items)
        other.clear_session("s")
        assert_json_equal(store.pop_item("s"), None)
        items = add_items(store, "s", make_items(range(3)))
        assert_items(other, "s", items)


@check("openai_agents.turns", each=_OPERATIONS)
def get_conversation_turns_omits_removed_turns(case: SessionsCase, name: str) -> None:
    store = case.open()
    store.get_conversation_turns("new")
    items = add_items(store, "s", make_items(range(3)))
    getattr(store, name)("s")
    items = items[:-1] if name == "pop_item" else []
    items += add_items(store, "s", make_items("ab"))
    add_items(store, "new", items)
    assert_json_equal(_list_turns(store, "s"), _list_turns(store, "new"), "the list of turns")


def _list_turns(store: Sessions, session_id: str) -> list[Json]:
    """Only the fields that do not depend on the time."""
    turns = store.get_conversation_turns(session_id)
    return [[turn.get("turn"), turn.get("content")] for turn in turns if isinstance(turn, dict)]

"""What `get_items` returns: real items, limits and session settings."""

from contextlib import suppress

from sessiontck.conformance.kit import Unsupported, assert_json_equal, assert_one_of, check, require
from sessiontck.conformance.suites.openai_agents.sample_items import ALL_ITEMS, CONVERSATIONS
from sessiontck.conformance.suites.openai_agents.support import (
    SessionsCase,
    add_items,
    assert_items,
    assert_stored,
    make_items,
)
from sessiontck.spec.contracts.openai_agents import Item, Sessions

_ALL_ITEMS_LIMIT = 2**31 - 1
_MAX_DEFAULT_LIMIT = 2000


@check("openai_agents.items", each=CONVERSATIONS)
def get_items_returns_every_field(case: SessionsCase, items: list[Item]) -> None:
    store = case.open()
    add_items(store, "batch", items)
    for item in items:
        add_items(store, "single", [item])
    store.add_items("batch", [])
    assert_stored(case, store, {"batch": items, "single": items, "absent": []})


@check("openai_agents.limit")
def get_items_applies_each_limit(case: SessionsCase) -> None:
    """Some limits separate a call from its output, or fall inside a batch."""
    store = case.open()
    assert_json_equal(store.get_items("s", limit=3), [])
    for items in CONVERSATIONS.values():
        add_items(store, "s", items)
        add_items(store, "other", make_items([1]))
    for limit in (*range(1, len(ALL_ITEMS) + 2), _ALL_ITEMS_LIMIT):
        assert_json_equal(store.get_items("s", limit=limit), ALL_ITEMS[-limit:])
    assert_json_equal(store.get_items("s", limit=0), [])
    store = case.reopen(store)
    assert_json_equal(store.get_items("s", 3), ALL_ITEMS[-3:])
    assert_json_equal(store.get_items("s", limit=None), ALL_ITEMS)


@check("openai_agents.limit")
def get_items_applies_large_limits(case: SessionsCase) -> None:
    store = case.open()
    items = make_items(range(case.select_by_profile(130, 1030, 1030)))
    for start in case.iterate_within_budget(range(0, len(items), 65), "adding items", 65):
        add_items(store, "s", items[start : start + 65])
    for limit in (10, 11, 100, 101, len(items) - 1, _ALL_ITEMS_LIMIT):
        assert_json_equal(store.get_items("s", limit=limit), items[-limit:])
    assert_json_equal(store.get_items("s"), items)


def _open_with_default_limit(case: SessionsCase) -> tuple[Sessions, int, list[Item]]:
    """Return a handle, its default limit (the factory's, if it sets one) and the items of "s"."""
    store = case.open(default_limit=3)
    limit = (store.session_settings("s") or {}).get("limit")
    if limit is None:
        raise Unsupported("session_settings cannot be assigned")
    if limit > _MAX_DEFAULT_LIMIT:
        raise Unsupported(f"session_settings.limit is above {_MAX_DEFAULT_LIMIT:,}")
    items = add_items(store, "s", make_items(range(limit + 3)))
    return store, limit, items + add_items(store, "s", make_items(["last"]))


@check("openai_agents.settings")
def session_settings_affect_only_the_default_read(case: SessionsCase) -> None:
    store, default_limit, items = _open_with_default_limit(case)

    def assert_reads() -> None:
        assert_one_of(store.get_items("s"), [items[len(items) - default_limit :], items])
        for limit in (0, 1, default_limit + 1, _ALL_ITEMS_LIMIT):
            assert_json_equal(store.get_items("s", limit=limit), items[-limit:] if limit else [])
        assert_json_equal(store.session_settings("s"), {"limit": default_limit})

    assert_reads()
    assert_json_equal(store.pop_item("s"), items.pop())
    assert_reads()
    store.clear_session("s")
    assert_json_equal(store.get_items("s", limit=_ALL_ITEMS_LIMIT), [])
    assert_json_equal(store.session_settings("s"), {"limit": default_limit})


@check("openai_agents.default-limit")
def get_items_applies_the_default_limit(case: SessionsCase) -> None:
    with case.start_trial() as trial:
        if trial.open().session_settings("s") is None:
            raise Unsupported("session_settings is None")
    store, limit, items = _open_with_default_limit(case)
    assert_json_equal(store.get_items("s"), items[len(items) - limit :])
    assert_json_equal(store.get_items("s", limit=None), items[len(items) - limit :])


@check("openai_agents.session-id")
def session_id_never_changes(case: SessionsCase) -> None:
    store = case.open()
    items = add_items(store, "s", make_items([1, 2]))  # A hosted session gets its id here.
    expected = store.session_id("s")
    require(isinstance(expected, str), "session_id is not a string")
    store = case.reopen(store)
    assert_items(store, "s", items)
    assert_json_equal(store.session_id("s"), expected)
    for remove in (store.pop_item, store.clear_session):
        with suppress(Unsupported):
            remove("s")
        add_items(store, "s", items)
        assert_json_equal(store.session_id("s"), expected)

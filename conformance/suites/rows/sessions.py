"""Workspace rows and session rows: creating, touching, listing and deleting them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sessiontck.conformance.kit import (
    Unsupported,
    assert_json_equal,
    assert_same_items,
    check,
    try_call,
)
from sessiontck.conformance.suites.common.columns import LARGE_TIMESTAMP, iter_page_ranges
from sessiontck.conformance.suites.rows.support import (
    RowsCase,
    add_session,
    get_ids,
    make_entries,
    make_entry,
    make_rows,
    make_session,
    make_stored_session,
    make_workspace,
)
from sessiontck.spec.contracts.rows import FullRowStore
from sessiontck.spec.values import Json, JsonObject, deep_copy

_FULL: JsonObject = {
    "workspaceKey": "w1",
    "title": "Ünïcode 'quoted' \U0001f600",
    "titleSource": "custom",
    "parentSessionId": "s0",
    "forkPoint": 7,
    "ownerId": "u1",
    "tags": ["b", "a,c", "", "B"],
    "config": {"depth": 2, "unknown": {"nothing": None, "list": [1.5, "007"]}},
    "createdAt": LARGE_TIMESTAMP,
    "lastActiveAt": LARGE_TIMESTAMP + 1,
    "archived": True,
    "pinned": True,
    "pinGroup": "work",
    "extra": {"sdkVersion": "1.10", "unknown": [None]},
}
_CONFIG = {"transient": True, "interactive": False, "depth": 1}
_TRANSIENT_FIELDS: JsonObject = {"lastActiveAt": 3000, "parentSessionId": "a", "config": _CONFIG}
"""Fields for which an application might hide a session. A store must still list it."""
_FALSY: JsonObject = {
    **dict.fromkeys(["createdAt", "lastActiveAt", "forkPoint"], 0),
    **dict.fromkeys(["archived", "pinned"], False),
    "title": "",
    "config": {},
    "extra": {},
}


@check("rows.workspaces")
def upsert_replaces_the_workspace(case: RowsCase) -> None:
    store = case.open()
    owners = {"ownerId": "u1", "orgId": "o1"}
    first: Json = {"id": "w1", "name": "Old", **owners, "createdAt": LARGE_TIMESTAMP}
    other: Json = {"id": "W1", "name": "", "ownerId": "", "orgId": "", "createdAt": 0}
    second: Json = {"id": "w1", "name": "New", "orgId": "o2", "createdAt": 2}
    store.upsert_workspace(deep_copy(first))
    store.upsert_workspace(deep_copy(other))
    assert_json_equal(store.get_workspace("w1"), first)
    store.create_session(make_session("s", workspaceKey="w1"))
    store.upsert_workspace(deep_copy(second))
    store = case.reopen(store)
    assert_json_equal(store.get_session("s"), make_stored_session("s", workspaceKey="w1"))
    assert_json_equal(store.get_workspace("w1"), second)
    assert_json_equal(sorted(store.list_workspaces(), key=lambda row: row["id"]), [other, second])


@check("rows.workspaces")
def workspace_row_is_changed_by_nothing_else(case: RowsCase) -> None:
    store = case.open()
    store.upsert_workspace(make_workspace("w"))
    store.upsert_workspace(make_workspace("of-the-same-name"))
    store.create_session(make_session("s", workspaceKey="w", ownerId="u1"))
    assert_json_equal(store.get_workspace("w"), make_workspace("w"))
    store.delete_session("s")
    assert_json_equal(store.get_workspace("w"), make_workspace("w"))


@check("rows.session-round-trip", name="session_row_comes_back")
def session_row_round_trips(case: RowsCase) -> None:
    empty_strings = {"parentSessionId": "", "ownerId": "", "pinned": True, "pinGroup": ""}
    field_sets: list[JsonObject] = [{}, _FULL, _FALSY, empty_strings]
    configs: list[Json] = [None, [], 0, False, "", "{}", "null", [{"a": 1}]]
    field_sets += [{"config": config} for config in configs]
    store = case.open()
    for n, fields in enumerate(field_sets):
        store.create_session(make_session(f"s{n}", **deep_copy(fields)))
    store.create_session(make_session("counted", entryCount=5))
    store = case.reopen(store)
    for n, fields in enumerate(field_sets):
        assert_json_equal(store.get_session(f"s{n}"), make_stored_session(f"s{n}", **fields))
    assert_json_equal(store.get_session("counted"), make_stored_session("counted"))
    assert_json_equal(store.list_sessions("w1"), [make_stored_session("s1", **_FULL)])


@check("rows.create-idempotent")
def first_create_wins(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", make_entries(2))
    store.touch_session("s", "e1", 50, title="T", tags=["kept"])
    store.create_session(make_session("s"))
    store = case.reopen(store)
    store.create_session(make_session("s", **deep_copy(_FULL)))
    touched = make_stored_session("s", leafId="e1", lastActiveAt=50, title="T", tags=["kept"])
    assert_json_equal(store.get_session("s"), touched | {"entryCount": 2})
    assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(2)))
    assert_json_equal(store.list_sessions("w1"), [])


@check("rows.absent")
def absent_rows_read_as_nothing(case: RowsCase) -> None:
    store = case.open()
    assert_json_equal(store.get_workspace("w"), None)
    assert_json_equal(store.list_workspaces(), [])
    assert_json_equal(store.get_session("s"), None)
    assert_json_equal(store.load_entries("s"), [])
    assert_json_equal(store.load_tail_entries("s", 3), [])
    assert_json_equal(store.load_entries_before("s", 3, 3), [])
    assert_json_equal(store.load_entries_by_ids("s", ["e0"]), [])
    assert_json_equal(store.get_entry_count("s"), 0)
    assert_json_equal(store.count_entries_by_type("s", "message"), 0)
    assert_json_equal(store.list_recent_session_ids("default", 3), [])
    try_call(store.touch_session, "s", None, 50, title="T")
    assert_json_equal(store.get_session("s"), None)
    assert_json_equal(store.list_sessions("default"), [])
    assert_json_equal(store.list_all_session_ids(), [])
    assert_json_equal(store.delete_session("s"), False)


@check("rows.touch")
def touch_changes_only_what_it_is_given(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", make_entries(1), **deep_copy(_FULL))
    store.create_session(make_session("other"))
    store.touch_session("s", "e0", 5)
    expected = make_stored_session("s", **_FULL, entryCount=1, leafId="e0") | {"lastActiveAt": 5}
    assert_json_equal(store.get_session("s"), expected)
    changes: list[tuple[str, str, list[Json]]] = [
        ("title", "title", ["New", ""]),
        ("title_source", "titleSource", ["derived"]),
        ("config", "config", [{"only": 1}, {}, 0, False]),
        ("archived", "archived", [False, True]),
        ("pin_group", "pinGroup", ["home", ""]),
        ("pinned", "pinned", [True]),
        ("tags", "tags", [["z", "a"], []]),
        # With every stored key, since a store may merge `extra` or replace it.
        ("extra", "extra", [{"sdkVersion": "", "unknown": None, "added": False}]),
    ]
    for keyword, field, values in changes:
        for value in values:
            store.touch_session("s", None, 5, **{keyword: deep_copy(value)})
            expected[field] = value
            assert_json_equal(store.get_session("s"), expected)
    store.touch_session("s", None, 0)
    store = case.reopen(store)
    assert_json_equal(store.get_session("s"), expected | {"lastActiveAt": 0})
    assert_json_equal(store.get_session("other"), make_stored_session("other"))


@check("rows.touch-leaf")
def leaf_must_be_an_entry_of_the_session(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", [make_entry("e0"), make_entry("e1", parentId="e0")])
    add_session(store, "other", [make_entry("theirs")])
    assert_json_equal(store.touch_session("s", "nowhere", 21)["leafPersisted"], False)
    expected = make_stored_session("s", entryCount=2, lastActiveAt=21)
    assert_json_equal(store.get_session("s"), expected)
    for leaf in ("e1", "e0", "e0"):
        assert_json_equal(store.touch_session("s", leaf, 22)["leafPersisted"], True)
    for time, leaf in enumerate(("nowhere", "theirs", "E1"), 23):
        assert_json_equal(store.touch_session("s", leaf, time, title=leaf)["leafPersisted"], False)
        expected |= {"leafId": "e0", "lastActiveAt": time, "title": leaf}
        assert_json_equal(store.get_session("s"), expected)


@check("rows.unpin")
def unpinning_clears_the_group(case: RowsCase) -> None:
    store = case.open()
    store.create_session(make_session("s"))
    variants: list[JsonObject] = [{}, {"pin_group": "home"}]
    for keywords in variants:
        store.touch_session("s", None, 20, pinned=True, pin_group="work")
        store.touch_session("s", None, 20, pinned=False, **keywords)
        assert_json_equal(store.get_session("s"), make_stored_session("s", pinned=False))
    store.touch_session("s", None, 20, pinned=True)
    assert_json_equal(store.get_session("s"), make_stored_session("s", pinned=True))


@check("rows.list-sessions")
def listing_is_one_workspace(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "a", make_entries(2))
    store.create_session(make_session("b", archived=True))
    store.create_session({"id": "c", "tags": [], "createdAt": 10, "lastActiveAt": 20})
    keys = ["w_1", "w-1", "W_1", "w_1:x", "w_10"]
    for n, key in enumerate(keys):
        store.create_session(make_session(f"s{n}", workspaceKey=key))
    fields_by_id: JsonObject = {"a": {"entryCount": 2}, "b": {"archived": True}, "c": {}}
    expected = [make_stored_session(id, **fields) for id, fields in fields_by_id.items()]
    for default in ("default", None):
        assert_json_equal(sorted(store.list_sessions(default), key=lambda row: row["id"]), expected)
    for n, key in enumerate(keys):
        assert_json_equal(get_ids(store.list_sessions(key)), [f"s{n}"], "the list of ids")


@check("rows.list-recent")
def recent_sessions_are_live_and_newest_first(case: RowsCase) -> None:
    store = case.open()
    # The numeric order of the times differs from their text order, id order and creation order.
    for id, ms in [("c", 900), ("a", 1000), ("d", 0), ("b", 80)]:
        fields = {"lastActiveAt": ms, "createdAt": 5000 - ms, "archived": False}
        add_session(store, id, make_entries(1), **fields)
    add_session(store, "archived", make_entries(1), lastActiveAt=3000, archived=True)
    add_session(store, "empty", [], lastActiveAt=3000)
    add_session(store, "foreign", make_entries(1), workspaceKey="w1", **_TRANSIENT_FIELDS)
    assert_json_equal(store.list_recent_session_ids("default", 2), ["a", "c"])
    assert_json_equal(store.list_recent_session_ids("default", 0), [])
    assert_json_equal(store.list_recent_session_ids("w1", 9), ["foreign"])
    store.load_entries("d")
    store.touch_session("b", None, 80, pinned=True)
    assert_json_equal(store.list_recent_session_ids("default", 9), ["a", "c", "b", "d"])
    store.touch_session("b", None, LARGE_TIMESTAMP)
    store.touch_session("a", None, 1000, archived=True)
    store.touch_session("archived", None, 3000, archived=False)
    assert_json_equal(store.list_recent_session_ids("default", 9), ["b", "archived", "c", "d"])


def _open_with_default_workspace(case: RowsCase) -> FullRowStore:
    """A store may keep a missing `workspaceKey` as null, distinct from "default"."""
    store = case.open()
    store.upsert_workspace(make_workspace("default"))
    store.upsert_workspace(make_workspace("empty"))
    add_session(store, "named", make_entries(1))
    store.create_session({"id": "unnamed", "tags": [], "createdAt": 10, "lastActiveAt": 20})
    store.append_entry("unnamed", make_entry("e0"))
    add_session(store, "own", make_entries(1), workspaceKey="used")
    return store


_IDS_BY_WORKSPACE = {"unknown": [], "empty": [], "used": ["own"], "default": ["named", "unnamed"]}


@check("rows.list-sessions")
def listing_never_falls_back_to_default(case: RowsCase) -> None:
    store = _open_with_default_workspace(case)
    for key, ids in _IDS_BY_WORKSPACE.items():
        assert_same_items(get_ids(store.list_sessions(key)), ids, "the list of ids")


@check("rows.list-recent")
def recent_never_falls_back_to_default(case: RowsCase) -> None:
    store = _open_with_default_workspace(case)
    for key, ids in _IDS_BY_WORKSPACE.items():
        assert_same_items(store.list_recent_session_ids(key, 9), ids)


@check("rows.absent")
def unknown_workspace_is_not_the_default(case: RowsCase) -> None:
    store = _open_with_default_workspace(case)
    assert_json_equal(store.get_workspace("unknown"), None)


@check("rows.list-all")
def all_ids_span_workspaces(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "a", make_entries(2))
    store.create_session(make_session("b", workspaceKey="w1"))
    store.create_session(make_session("c", workspaceKey="w2", archived=True))
    assert_same_items(store.list_all_session_ids(), ["a", "b", "c"])


@contextmanager
def _try_transaction(store: FullRowStore) -> Iterator[None]:
    """Use one transaction if `store` supports it, only to avoid a disk sync for each write."""
    with ExitStack() as stack:
        with suppress(Unsupported):
            stack.enter_context(store.transaction())
        yield


@check("rows.listings-complete", profile="standard")
def many_sessions_are_all_listed(case: RowsCase) -> None:
    store = case.open()
    ids: list[str] = []
    for stage in iter_page_ranges(case, "creating the sessions"):
        with _try_transaction(store):
            for n in stage:
                ids.insert(0, f"s{n}")
                add_session(store, f"s{n}", make_entries(1), lastActiveAt=n)
        assert_same_items(store.list_all_session_ids(), ids)
        assert_same_items(get_ids(store.list_sessions("default")), ids, "the list of ids")
        assert_json_equal(store.list_recent_session_ids("default", len(ids) - 1), ids[:-1])
        assert_json_equal(store.list_recent_session_ids("default", 2), ids[:2])


@check("rows.list-recent", profile="standard")
def recent_looks_past_a_page_of_archived_rows(case: RowsCase) -> None:
    store = case.open()
    with _try_transaction(store):
        for n in range(103):
            add_session(store, f"s{n}", make_entries(1), lastActiveAt=n, archived=n > 0)
    assert_json_equal(store.list_recent_session_ids("default", 1), ["s0"])


@check("rows.listings-complete", profile="standard")
def many_workspaces_are_all_listed(case: RowsCase) -> None:
    store = case.open()
    ids = []
    for stage in iter_page_ranges(case, "creating the workspaces"):
        with _try_transaction(store):
            for n in stage:
                ids.append(f"w{n}")
                store.upsert_workspace(make_workspace(f"w{n}"))
        assert_same_items(get_ids(store.list_workspaces()), ids, "the list of ids")


@check("rows.delete", name="deleted_session_starts_afresh")
def recreated_session_is_empty(case: RowsCase) -> None:
    store = case.open()
    other_ids = ["s1", "s:1", "S"]
    add_session(store, "s", [*make_entries(3), make_entry("c", type="compaction")], title="Old")
    store.touch_session("s", "e2", 20)
    for id in other_ids:
        add_session(store, id, make_entries(2), parentSessionId="s")
    deleter = case.open() if case.has_guarantee("shared") else store
    assert_json_equal(deleter.delete_session("s"), True)
    assert_json_equal(store.get_session("s"), None)
    assert_json_equal(store.load_entries("s"), [])
    assert_json_equal(store.delete_session("s"), False)
    assert_same_items(store.list_all_session_ids(), other_ids)
    assert_same_items(store.list_recent_session_ids("default", 9), other_ids)
    store.create_session(make_session("s"))
    assert_json_equal(store.get_session("s"), make_stored_session("s"))
    assert_json_equal(store.load_entries_by_ids("s", ["e1"]), [])
    assert_json_equal(store.touch_session("s", "e2", 20)["leafPersisted"], False)
    assert_json_equal(store.append_entry("s", make_entry("e1", data="new")), 0)
    assert_json_equal(store.load_entries("s"), make_rows("s", [make_entry("e1", data="new")]))
    assert_json_equal(store.count_entries_by_type("s", "compaction"), 0)
    for id in other_ids:
        expected = make_stored_session(id, parentSessionId="s", entryCount=2)
        assert_json_equal(store.get_session(id), expected)
        assert_json_equal(store.load_entries(id), make_rows(id, make_entries(2)))
    store.create_session(make_session("empty"))
    assert_json_equal(store.delete_session("empty"), True)

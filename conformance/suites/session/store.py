"""The store of live sessions: creating, listing, deleting and forking."""

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.kit import (
    Violation,
    assert_json_equal,
    assert_one_of,
    assert_raises,
    assert_same_items,
    check,
    require,
)
from sessiontck.conformance.suites.common.columns import LARGE_TIMESTAMP
from sessiontck.conformance.suites.session.support import (
    SessionCase,
    add_two_branches,
    assert_fields,
    copy_state,
    copy_views,
    make_message,
    make_metadata,
    pick_keys,
    require_session,
)
from sessiontck.spec.contracts.session import LiveSessionStore, Page
from sessiontck.spec.errors import Conflict, InvalidInput
from sessiontck.spec.values import Json, JsonObject, deep_copy


def _get_ids(sessions: object) -> list[str]:
    if not isinstance(sessions, list):
        raise Violation(f"expected a list of sessions, but the reply is {format_value(sessions)}")
    return [require_session(session).id for session in sessions]


def _list_ids(store: LiveSessionStore) -> list[str]:
    return _get_ids(store.list_sessions())


@check("session.create", name="a_new_session_is_empty_and_its_own")
def new_session_is_empty_and_isolated(case: SessionCase) -> None:
    store = case.open()
    assert_json_equal(_list_ids(store), [])
    ids = ["chat", "Chat", "chat:a_b", "chat_a:b", "007", "7", "0", "constructor", "x" * 128]
    for id in ids:
        assert_json_equal(store.get_session(id), None)
        session = require_session(store.create_session(id))
        assert_json_equal([session.leaf_id, session.entries()], [None, []], "[leaf_id, entries]")
        assert_fields(session.metadata(), messageCount=0, compactionCount=0, tags=[])
        session.append(make_message(id))
        session.add_tag(id)
    assert_same_items(_list_ids(store), ids, "the listed ids")
    for id in ids:
        assert_json_equal(require_session(store.get_session(id)).messages(), [make_message(id)])


@check("session.create")
def unnamed_sessions_get_new_ids(case: SessionCase) -> None:
    store = case.open()
    first, second = (require_session(store.create_session()).id for _ in range(2))
    store.delete_session(first)
    third = require_session(store.create_session()).id
    fourth = require_session(store.fork_session(second)).id
    require(len({second, third, fourth}) == 3, "two sessions have the same id")
    assert_same_items(_list_ids(store), [second, third, fourth], "the listed ids")


@check("session.create", name="an_idle_session_stays")
def idle_session_is_not_evicted(case: SessionCase) -> None:
    now = 0
    store = case.open(clock=lambda: now)
    store.create_session("idle")
    now = LARGE_TIMESTAMP
    store.create_session("new")
    assert_same_items(_list_ids(store), ["idle", "new"], "the listed ids")
    require_session(store.get_session("idle"))


@check("session.create", profile="standard")
def a_thousand_sessions_are_all_listed(case: SessionCase) -> None:
    store = case.open()
    ids = [f"s{number}" for number in range(1_003)]
    for id in case.iterate_within_budget(ids, "creating 1,003 sessions"):
        store.create_session(id)
    assert_same_items(_list_ids(store), ids, "the listed ids")
    assert_same_items(_get_page(store, 0, pageSize=1_003)["items"], ids, "the ids on the page")


@check("session.create-conflict", each={"create": False, "fork": True})
def an_id_in_use_is_a_conflict(case: SessionCase, by_fork: bool) -> None:
    store = case.open()
    require_session(store.create_session("source")).append(make_message("other"))
    require_session(store.create_session("full")).append(make_message("mine"))
    store.create_session("empty")
    for id, messages in [("full", [make_message("mine")]), ("empty", [])]:
        with assert_raises(Conflict):
            store.fork_session("source", id) if by_fork else store.create_session(id)
        assert_json_equal(require_session(store.get_session(id)).messages(), messages)


@check("session.delete")
def delete_removes_one_session(case: SessionCase) -> None:
    store = case.open()
    require_session(store.create_session("s")).append(make_message("a"))
    store.fork_session("s", "s1")
    store.create_session("empty")
    for id, existed in [("s", True), ("s", False), ("never", False), ("empty", True)]:
        assert_json_equal(store.delete_session(id), existed)
    assert_json_equal(store.get_session("s"), None)
    assert_json_equal(_list_ids(store), ["s1"], "the listed ids")
    assert_json_equal(_get_page(store, 0)["total"], 1, "the total")
    assert_json_equal(require_session(store.get_session("s1")).messages(), [make_message("a")])
    assert_json_equal(require_session(store.create_session("s")).entries(), [])


def _get_page(store: LiveSessionStore, page: int, **fields: Json) -> JsonObject:
    """Return the page for the options in `fields`, with each session replaced by its id."""
    options: Json = {"page": page, **fields}
    reply = store.list_sessions_paginated(options)
    keys = list(Page.__annotations__)
    require(isinstance(reply, dict) and reply.keys() >= set(keys), f"a page needs the keys {keys}")
    return {**pick_keys(reply, keys), "items": _get_ids(reply["items"])}


def _create_at_times(
    store: LiveSessionStore, id: str, created: int, active: int, **flags: bool
) -> None:
    metadata = make_metadata([], createdAt=created, lastActiveAt=active, **flags)
    require_session(store.create_session(id)).restore_entries([], metadata)


@check("session.paging")
def pages_follow_their_options(case: SessionCase) -> None:
    store = case.open()
    flags = {"hasNext": False, "hasPrevious": False}
    empty = {"items": [], "total": 0, "page": 0, "pageSize": 20, "totalPages": 0, **flags}
    assert_one_of(_get_page(store, 0), [empty, empty | {"totalPages": 1}])
    for id, created_at, active_at in [("a", 9, 100), ("b", 11, 90), ("c", 0, 1000), ("d", 10, 11)]:
        _create_at_times(store, id, created_at, active_at, archived=id == "a", pinned=id == "b")
    for options, ids in [
        ({}, "cabd"),
        ({"order": "asc"}, "dbac"),
        ({"sortBy": "createdAt"}, "bdac"),
        ({"sortBy": "createdAt", "order": "asc"}, "cadb"),
        ({"sortBy": "lastActiveAt", "order": "desc"}, "cabd"),
    ]:
        assert_json_equal(_get_page(store, 0, **options)["items"], list(ids), "the order")
    for page, size, ids in [(0, 2, "ca"), (1, 2, "bd"), (1, 3, "d"), (2, 2, "")]:
        expected = {"items": list(ids), "total": 4, "page": page, "pageSize": size, "totalPages": 2}
        flags = {"hasNext": page == 0, "hasPrevious": page > 0}
        assert_json_equal(_get_page(store, page, pageSize=size), expected | flags)


@check("session.paging")
def tied_sessions_are_each_on_one_page(case: SessionCase) -> None:
    store = case.open()
    ids = [f"s{number}" for number in range(23)]
    for id in ids:
        _create_at_times(store, id, 5, 5)
    lengths = [len(_get_page(store, n)["items"]) for n in (0, 1)]
    assert_json_equal(lengths, [20, 3], "the page lengths")
    paged_ids = [id for n in range(6) for id in _get_page(store, n, pageSize=4)["items"]]
    assert_same_items(paged_ids, ids, "the ids on all pages")


@check("session.fork")
def a_fork_has_the_whole_tree(case: SessionCase) -> None:
    store = case.open()
    source = require_session(store.create_session("s"))
    add_two_branches(source)
    for parent, id in [("s", "fork"), ("fork", "fork-of-fork")]:
        fork = require_session(store.fork_session(parent, id))
        assert_json_equal(fork.id, id)
        stored = require_session(store.get_session(id))
        assert_json_equal(copy_views(stored), copy_views(source), "the fork")
        assert_fields(fork.metadata(), parentSessionId=parent, forkPoint=8)
    context = {"summary": "a and b", "messages": [make_message(text) for text in "cde"]}
    assert_json_equal(fork.build_context(), context)


@check("session.fork")
def an_empty_source_forks_and_an_unknown_one_does_not(case: SessionCase) -> None:
    store = case.open()
    assert_json_equal(store.fork_session("never", "fork"), None)
    assert_json_equal(_list_ids(store), [], "the listed ids")
    store.create_session("empty")
    fork = require_session(store.fork_session("empty", "fork"))
    assert_fields(fork.metadata(), parentSessionId="empty", forkPoint=0)


_CHANGES = {"fork-changes": False, "source-changes": True}


@check("session.fork-independent", each=_CHANGES, name="a_fork_and_its_source_part_ways")
def fork_is_independent_of_source(case: SessionCase, source_changes: bool) -> None:
    store = case.open()
    source = require_session(store.create_session("s"))
    add_two_branches(source)
    source.set_tags(["shared"])
    source.set_turn_count(1)
    source.set_todo_list([{"title": "shared"}])
    fork = require_session(store.fork_session("s", "fork"))
    modified, other = (source, fork) if source_changes else (fork, source)
    expected, todos = copy_state(other), deep_copy(other.get_todo_list())
    modified.set_todo_list([{"title": "new"}])
    modified.add_tag("new")
    modified.set_turn_count(2)
    modified.set_title("New", "custom")
    modified.append(make_message("g"))
    modified.set_replacement_strip_eligibility(lambda _: True)
    modified.record_compaction("all", [])
    modified.cap_stored_history(0)
    assert_json_equal(copy_state(other), expected, "the unmodified session")
    assert_json_equal(other.get_todo_list(), todos)


@check("session.fork-stripped")
def a_stripped_session_is_not_forked(case: SessionCase) -> None:
    store = case.open()
    source = require_session(store.create_session("s"))
    source.append(make_message("a"))
    source.record_compaction("a", [make_message("kept")])
    source.append(make_message("b"))
    source.clear_context(purge=True)
    with assert_raises(InvalidInput):
        store.fork_session("s", "fork")
    assert_json_equal(_list_ids(store), ["s"], "the listed ids")

"""The three listing operations."""

from sessiontck.conformance.kit import assert_json_equal, assert_one_of, assert_same_items, check
from sessiontck.conformance.suites.common.columns import LARGE_TIMESTAMP, iter_page_ranges
from sessiontck.conformance.suites.snapshots.support import SnapshotsCase, drop_leaf, make_snapshot
from sessiontck.spec.contracts.snapshots import FullSnapshotStore
from sessiontck.spec.values import Json, JsonObject, deep_copy


def _save_four_sessions(store: FullSnapshotStore) -> None:
    """The numeric order of the times differs from their text order, id order and save order."""
    for id, active, created in [("c", 900, 3), ("a", 1000, 20), ("d", 0, 100), ("b", 80, 0)]:
        flags: JsonObject = {"archived": False, "pinned": id == "b"}
        store.save(make_snapshot("m1", id=id, lastActiveAt=active, createdAt=created, **flags))


def _make_transient_snapshot() -> Json:
    """Return a session that an application might hide. A store must still list it."""
    config = {"transient": True, "interactive": False, "depth": 1}
    return drop_leaf(make_snapshot("m1", id="side", parentSessionId="a", config=config))


def _get_page_ids(store: FullSnapshotStore, page: int, **fields: Json) -> list[str]:
    options: Json = {"page": page, **fields}
    return store.list_paginated(options)["items"]


def assert_page(store: FullSnapshotStore, options: Json, **fields: Json) -> None:
    expected = options | fields | {"hasPrevious": options["page"] > 0}
    page: Json = store.list_paginated(deep_copy(options))
    assert_json_equal({key: page[key] for key in expected}, expected)


@check("snapshots.list")
def every_session_is_listed(case: SnapshotsCase) -> None:
    store = case.open()
    assert_json_equal(store.list(), [])
    store.load("absent")
    store.save(make_snapshot("m1", id="a.json"))
    store.save(make_snapshot("m1 m2", id="a.json"))
    store.save(make_snapshot("m1", id="archived", archived=True))
    store.save(make_snapshot([], id="empty.tmp"))
    store.save(_make_transient_snapshot())
    expected = ["a.json", "archived", "empty.tmp", "side"]
    assert_same_items(store.list(), expected)
    store = case.reopen(store)
    assert_same_items(store.list(), expected)
    assert_same_items(_get_page_ids(store, 0), expected, "the page's items")


@check("snapshots.recent", name="recent_goes_by_last_activity")
def recent_sorts_by_last_activity(case: SnapshotsCase) -> None:
    store = case.open()
    assert_json_equal(store.list_recent_meta(3), [])
    _save_four_sessions(store)
    for id in ("x", "y", "z"):
        store.save(make_snapshot("m1", id=id, lastActiveAt=3000, archived=True))
    assert_json_equal(store.list_recent_meta(2), ["a", "c"])
    assert_json_equal(store.list_recent_meta(0), [])
    store.load("d")
    store.save(make_snapshot("m1", id="b", lastActiveAt=80, createdAt=0, pinned=True))
    assert_json_equal(store.list_recent_meta(9), ["a", "c", "b", "d"])
    store.save(make_snapshot("m1", id="b", lastActiveAt=LARGE_TIMESTAMP, createdAt=0))
    store.save(make_snapshot("m1", id="a", lastActiveAt=1000, createdAt=20, archived=True))
    store.save(make_snapshot("m1", id="x", lastActiveAt=3000, archived=False))
    store.save(_make_transient_snapshot())
    assert_json_equal(case.reopen(store).list_recent_meta(9), ["b", "x", "c", "side", "d"])


@check("snapshots.recent")
def recent_looks_past_a_page_of_archived_snapshots(case: SnapshotsCase) -> None:
    store = case.open()
    for n in range(103):
        store.save(make_snapshot("m1", id=f"s{n}", lastActiveAt=n, archived=n > 0))
    assert_json_equal(store.list_recent_meta(1), ["s0"])


@check("snapshots.recent-not-empty")
def recent_leaves_out_empty_sessions(case: SnapshotsCase) -> None:
    store = case.open()
    store.save(make_snapshot("m1", id="used", lastActiveAt=1))
    store.save(make_snapshot([], id="empty", lastActiveAt=3))
    assert_json_equal(store.list_recent_meta(1), ["used"])


@check("snapshots.paging")
def pages_are_sorted_and_counted(case: SnapshotsCase) -> None:
    store = case.open()
    assert_page(store, {"page": 0}, items=[], total=0, pageSize=20, hasNext=False)
    assert_one_of(store.list_paginated({"page": 0})["totalPages"], [0, 1], "totalPages")
    _save_four_sessions(store)
    for page, size, items, pages, has_next in [
        (0, 3, ["a", "c", "b"], 2, True),
        (1, 3, ["d"], 2, False),
        (2, 3, [], 2, False),
        (1, 2, ["b", "d"], 2, False),
        (1, 1, ["c"], 4, True),
        (0, 4, ["a", "c", "b", "d"], 1, False),
    ]:
        paging = {"page": page, "pageSize": size}
        assert_page(store, paging, items=items, total=4, totalPages=pages, hasNext=has_next)
    for options, items in [
        ({"order": "asc"}, ["d", "b", "c"]),
        ({"order": "desc", "sortBy": "lastActiveAt"}, ["a", "c", "b"]),
        ({"sortBy": "createdAt"}, ["d", "a", "c"]),
        ({"sortBy": "createdAt", "order": "asc"}, ["b", "c", "a"]),
    ]:
        assert_json_equal(_get_page_ids(store, 0, pageSize=3, **options), items, "the page's items")


@check("snapshots.paging-ties")
def tied_sessions_are_each_on_one_page(case: SnapshotsCase) -> None:
    store = case.open()
    tied = [f"s{n}" for n in range(9)]
    for id, time in [("newest", 9), *((id, 5) for id in tied), ("oldest", 1)]:
        store.save(make_snapshot("m1", id=id, lastActiveAt=time, createdAt=time))
    for size, options in [(1, {}), (2, {}), (3, {"sortBy": "createdAt", "order": "asc"})]:
        pages = (_get_page_ids(store, n, pageSize=size, **options) for n in range(11 // size + 1))
        ids = [id for page in pages for id in page]
        assert_same_items(ids, ["newest", *tied, "oldest"], "the items of all the pages")


@check("snapshots.listings-shared", needs=["shared"])
def listings_follow_another_handle(case: SnapshotsCase) -> None:
    first, second = case.open(), case.open()

    def assert_listed(ids: list[str]) -> None:
        for store in (first, second):
            assert_same_items(store.list(), ids)
            assert_json_equal(store.list_recent_meta(9), ids)
            assert_page(store, {"page": 0}, items=ids, total=len(ids))

    assert_listed([])
    first.save(make_snapshot("m1", id="a", lastActiveAt=21))
    second.save(make_snapshot("m1", id="b", lastActiveAt=22))
    assert_listed(["b", "a"])
    second.load("a")
    first.save(make_snapshot("m1", id="a", lastActiveAt=23))
    assert_json_equal(second.load("a"), make_snapshot("m1", id="a", lastActiveAt=23))
    assert_listed(["a", "b"])
    first.delete("b")
    assert_listed(["a"])


@check("snapshots.listings-complete", profile="standard")
def many_snapshots_are_all_listed(case: SnapshotsCase) -> None:
    store = case.open()
    ids: list[str] = []
    for stage in iter_page_ranges(case, "saving the sessions"):
        for n in stage:
            ids.insert(0, f"s{n}")
            store.save(make_snapshot("m1", id=f"s{n}", lastActiveAt=n))
        assert_same_items(store.list(), ids)
        assert_json_equal(store.list_recent_meta(len(ids) - 1), ids[:-1])
        assert_json_equal(store.list_recent_meta(2), ids[:2])
        assert_json_equal(_get_page_ids(store, 0), ids[:20], "the page's items")
        large_page = _get_page_ids(store, 0, pageSize=len(ids) - 1)
        assert_json_equal(large_page, ids[:-1], "the page's items")
        assert_page(store, {"page": len(ids) // 20}, items=ids[-3:], total=len(ids))

"""Properties of all row operations: exact text, no aliasing, and corruption handling."""

from collections.abc import Callable

from sessiontck.conformance.kit import assert_json_equal, assert_raises, check, require, try_call
from sessiontck.conformance.suites.common import columns, corruption
from sessiontck.conformance.suites.common.support import mutate_in_place
from sessiontck.conformance.suites.rows.support import (
    RowsCase,
    add_session,
    get_ids,
    make_blob,
    make_entries,
    make_entry,
    make_rows,
    make_session,
    make_stored_session,
    make_workspace,
)
from sessiontck.spec.contracts.rows import FullRowStore
from sessiontck.spec.errors import Corrupt
from sessiontck.spec.values import Json, deep_copy


@check("rows.text-fields")
def text_in_rows_is_exact(case: RowsCase) -> None:
    store = case.open()
    for n, text in enumerate(columns.ORDINARY_TEXTS + columns.AWKWARD_TEXTS):
        write = try_call if text in columns.AWKWARD_TEXTS else _require_call
        fields: Json = {"title": text, "tags": [text], "pinned": True, "config": {text: text}}
        expected = make_stored_session(f"new{n}", **fields)
        created = write(store.create_session, make_session(f"new{n}", **deep_copy(fields)))
        assert_json_equal(store.get_session(f"new{n}"), expected if created else None)
        store.create_session(make_session(f"s{n}"))
        touched = write(store.touch_session, f"s{n}", None, 20, pin_group=text, **deep_copy(fields))
        changes = fields | {"pinGroup": text} if touched else {}
        assert_json_equal(store.get_session(f"s{n}"), make_stored_session(f"s{n}", **changes))


def _require_call(call: Callable[..., object], *arguments: Json, **keywords: Json) -> bool:
    call(*arguments, **keywords)
    return True


@check("rows.text-fields", name="odd_entry_ids_and_workspaces_stay_apart")
def nonportable_ids_do_not_collide(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", [make_entry("e")], workspaceKey="e")
    accepted = [make_entry("e")]
    for n, id in enumerate(columns.NON_PORTABLE_IDS):
        if try_call(store.append_entry, "s", make_entry(id, parentId=id, data=n)):
            accepted.append(make_entry(id, parentId=id, data=n))
        if try_call(store.create_session, make_session(f"s{n}", workspaceKey=id)):
            expected = make_stored_session(f"s{n}", workspaceKey=id)
            assert_json_equal(store.list_sessions(id), [expected])
    assert_json_equal(store.load_entries("s"), make_rows("s", accepted))


def _read_all(store: FullRowStore, hash: str) -> dict[str, Json]:
    return {
        "get_workspace": store.get_workspace("w"),
        "list_workspaces": store.list_workspaces(),
        "get_session": store.get_session("s"),
        "list_sessions": store.list_sessions("default"),
        "list_all_session_ids": store.list_all_session_ids(),
        "list_recent_session_ids": store.list_recent_session_ids("default", 9),
        "load_entries": store.load_entries("s"),
        "load_tail_entries": store.load_tail_entries("s", 9),
        "load_entries_before": store.load_entries_before("s", 9, 9),
        "load_entries_by_ids": store.load_entries_by_ids("s", ["e0"]),
        "get_blobs": store.get_blobs([hash]),
    }


@check("rows.no-aliasing", in_process=True)
def rows_share_nothing_with_callers(case: RowsCase) -> None:
    store = case.open()
    content = make_blob("[]")
    nested = {"tags": ["a"], "config": {"list": [1]}, "extra": {"object": {}}}
    for operation, arguments, keywords in [
        ("upsert_workspace", [make_workspace("w")], {}),
        ("create_session", [make_session("s", **nested)], {}),
        ("append_entry", ["s", make_entry("e0")], {}),
        ("touch_session", ["s", "e0", 20], nested),
        ("put_blobs", [[content]], {}),
        ("load_entries_by_ids", ["s", ["e1", "e0", "e0"]], {}),
        ("get_blobs", [[content["hash"]] * 2], {}),
    ]:
        passed: Json = deep_copy([arguments, keywords])
        getattr(store, operation)(*passed[0], **passed[1])
        assert_json_equal(passed, [arguments, keywords], f"the arguments after {operation}")
        before = deep_copy(_read_all(store, content["hash"]))
        mutate_in_place(passed)
        case.add_note(f"the caller mutates the arguments of {operation}")
        assert_json_equal(_read_all(store, content["hash"]), before, "the store")
    mutate_in_place(_read_all(store, content["hash"]))
    case.add_note("the caller mutates every reply")
    assert_json_equal(_read_all(store, content["hash"]), before, "the store")


@check("rows.damage", each={"with-entries": 3, "empty": 0})
def damaged_session_stays_until_deleted(case: RowsCase, count: int) -> None:
    corruption.require_damage_hook(case)
    store = case.open()
    for id in ("a", "b", "c"):
        add_session(store, id, make_entries(count if id == "b" else 1))
    store = corruption.damage_and_reopen(case, store, "b", is_empty=not count)
    intact = {
        "get_session": make_stored_session("b", entryCount=count),
        "load_entries": make_rows("b", make_entries(count)),
    }
    corrupt_reads = [
        read for read in intact if corruption.is_corrupt(getattr(store, read), "b", intact[read])
    ]
    if not corrupt_reads:
        raise corruption.make_no_damage_error(is_empty=not count)
    listings = [get_ids(store.list_sessions("default")), store.list_all_session_ids()]
    for listing in (*listings, store.list_recent_session_ids("default", 9)):
        require({"a", "c"} <= set(listing), f"the listing {listing} omits the undamaged a or c")
    try_call(store.create_session, make_session("b"))
    try_call(store.touch_session, "b", None, 50, title="T")
    for item in make_entries(count + 1):
        try_call(store.append_entry, "b", item)
    for read in corrupt_reads:
        with assert_raises(Corrupt):
            getattr(store, read)("b")
    assert_json_equal(store.delete_session("b"), True)
    add_session(store, "b", make_entries(1))
    for id in ("a", "b", "c"):
        assert_json_equal(store.load_entries(id), make_rows(id, make_entries(1)))

"""Checks for every snapshot store, whatever its `turn_flush`."""

from sessiontck.conformance.kit import (
    Unsupported,
    assert_json_equal,
    assert_raises,
    assert_same_items,
    check,
    require,
    try_call,
)
from sessiontck.conformance.suites.common import corruption, timestamps
from sessiontck.conformance.suites.common.columns import (
    AWKWARD_TEXTS,
    LARGE_TIMESTAMP,
    NON_PORTABLE_IDS,
    ORDINARY_TEXTS,
)
from sessiontck.conformance.suites.common.support import assert_sessions, mutate_in_place
from sessiontck.conformance.suites.snapshots.support import (
    FULL_METADATA,
    SnapshotsCase,
    drop_leaf,
    get_turn_flush,
    load_saved,
    make_chain,
    make_message,
    make_messages,
    make_snapshot,
    strip_entry,
)
from sessiontck.spec.errors import Conflict, Corrupt
from sessiontck.spec.values import Json, JsonObject, deep_copy

_FALSY: JsonObject = {
    **dict.fromkeys(["createdAt", "lastActiveAt", "forkPoint"], 0),
    **dict.fromkeys(["title", "sdkVersion"], ""),
    **dict.fromkeys(["archived", "pinned"], False),
    "config": {"interactive": False, "depth": 0, "agentName": "", "systemTail": []},
}
_BAD_VALUES = {"not-json": object, "nul": "a\0b", "lone-surrogate": "\ud83d"}
_FALSY_VALUES: list[Json] = [None, False, 0, "", [], {}]
# Names that a store may use for its own columns and markers.
_UNKNOWN: JsonObject = {
    **dict.fromkeys(["seq", "data", "extra", "revision", "workspaceKey", "entryCount"], "theirs"),
    "unknown": {"nested": [None]},
    "nothing": None,
    "replacementHashes": ["sha256:00"],
}


def _make_falsy_entries() -> list[Json]:
    *message_entries, emptied, filled = make_chain("m0 m1 m2 m3 m4 m5 c1 c2")
    for entry, value in zip(message_entries, _FALSY_VALUES, strict=True):
        entry |= {"message": value, "timestamp": 0}
    emptied |= {"summary": "", "compactedCount": 0, "replacement": []}
    return [*message_entries, emptied, filled | {"replacement": _FALSY_VALUES * 2}]


def _make_unordered_entries() -> list[Json]:
    entries = make_chain("m9 m10 m1", "gone") + make_chain("m5 c1", "m9") + make_chain("m2", "m1")
    return [entry | {"timestamp": LARGE_TIMESTAMP - n} for n, entry in enumerate(entries)]


_SESSIONS = {
    "plain": make_snapshot("m1 m2 c1 m3 x1 m4 f1"),
    "empty": make_snapshot([], config={}),
    "metadata": make_snapshot("m1", **FULL_METADATA),
    "falsy": make_snapshot(_make_falsy_entries(), **_FALSY),
    "branches": make_snapshot(_make_unordered_entries(), leaf="m5"),
    "no-leaf": drop_leaf(make_snapshot("m1 m2")),
    "unknown-in-entries": make_snapshot([entry | _UNKNOWN for entry in make_chain("m1 c1 f1 x1")]),
    "unknown-in-metadata": make_snapshot("m1", **_UNKNOWN),
    "unknown-in-snapshot": make_snapshot("m1") | _UNKNOWN,
}


@check("snapshots.round-trip", each=_SESSIONS)
def new_session_loads_as_saved(case: SnapshotsCase, saved: Json) -> None:
    store = case.open()
    store.save(deep_copy(saved))
    assert_json_equal(store.load("s"), saved)
    assert_json_equal(case.reopen(store).load("s"), saved)


@check("snapshots.round-trip", profile="standard")
def long_session_and_replacement_load_as_saved(case: SnapshotsCase) -> None:
    count = case.select_by_profile(103, 1003, 5003)
    (compaction,) = make_chain("c1", f"m{count - 1}")
    replacement = [make_message(f"kept {n % (count - 2)}") for n in range(count)]
    saved = make_snapshot([*make_messages(count), compaction | {"replacement": replacement}])
    store = case.open()
    store.save(deep_copy(saved))
    store = case.reopen(store)
    assert_json_equal(store.load("s"), saved)


@check("snapshots.text-fields")
def text_in_snapshots_is_exact(case: SnapshotsCase) -> None:
    def make_with_text(text: str) -> Json:
        entries = [entry | {"summary": text} for entry in make_chain("f1")]
        return make_snapshot(entries, title=text, tags=[text], config={"agentName": text})

    def make_with_entry_id(id: str) -> Json:
        first, second = make_chain("m1 m2")
        return make_snapshot([first | {"id": "e"}, second | {"id": id}])

    store = case.open()
    for saved in map(make_with_text, ORDINARY_TEXTS):
        store.save(deep_copy(saved))
        assert_json_equal(store.load("s"), saved)
        store.delete("s")
    refusable = [*map(make_with_text, AWKWARD_TEXTS), *map(make_with_entry_id, NON_PORTABLE_IDS)]
    for n, saved in enumerate(refusable):
        if try_call(store.save, deep_copy(saved) | {"id": f"s{n}"}):
            assert_json_equal(store.load(f"s{n}"), saved | {"id": f"s{n}"})


@check("snapshots.later-saves")
def later_saves_carry_every_change(case: SnapshotsCase) -> None:
    store = case.open()
    store.save(make_snapshot("m1"))
    entries = make_chain("m1 m2 c1")
    metadata: JsonObject = {}
    changes: list[JsonObject] = [
        {},
        {"title": "Derived", "titleSource": "derived"},
        {"title": "", "titleSource": "custom"},
        {"config": {"depth": 1, "modelId": "a"}},
        {"config": {"depth": 0}},
        {"config": {}},
        {"tags": ["b", "a"]},
        {"tags": []},
        {"archived": True, "pinned": True},
        {"archived": False, "pinned": False},
        {"pinned": True, "pinGroup": "work"},
        {"unknown": 1},
        {"unknown": True},
        {"lastActiveAt": 21},
    ]
    for change in changes:
        metadata |= change
        store.save(deep_copy(make_snapshot(entries, **metadata)))
        assert_json_equal(store.load("s"), make_snapshot(entries, **metadata))
    store.save(deep_copy(make_snapshot(entries, leaf="m1", **metadata)))
    assert_json_equal(case.reopen(store).load("s"), make_snapshot(entries, leaf="m1", **metadata))


@check("snapshots.save-idempotent")
def saving_twice_is_saving_once(case: SnapshotsCase) -> None:
    store = case.open()
    for _ in range(2):
        store.save(make_snapshot("m1 m2 c1 m3", tags=["t"]))
    store = case.reopen(store)
    store.load("s")
    store.save(make_snapshot("m1 m2 c1 m3", tags=["t"]))
    assert_json_equal(store.load("s"), make_snapshot("m1 m2 c1 m3", tags=["t"]))
    assert_json_equal(store.list(), ["s"])


def _make_with_last_entry(entry: JsonObject) -> Json:
    return make_snapshot("m1 m2 m3") | {"entries": [*make_chain("m1 m2 m3"), entry]}


_INVALID = {
    "newer-version": make_snapshot("m1 m2 m3") | {"version": 2},
    "older-version": make_snapshot("m1 m2 m3") | {"version": 0},
    "no-metadata": {"version": 1, "id": "s", "entries": make_chain("m1 m2 m3")},
    "bad-metadata": make_snapshot("m1 m2 m3", tags="t"),
    "unknown-type": _make_with_last_entry({"type": "note", "id": "n1", "timestamp": 30}),
    "no-summary": _make_with_last_entry({"type": "compaction", "id": "c1", "timestamp": 30}),
    "repeated-new-id": _make_with_last_entry(*make_chain("m3", "m2")),
    "repeated-old-id": _make_with_last_entry(*make_chain("m1", "m3")),
}


@check("snapshots.invalid-refused", each=_INVALID)
def invalid_snapshot_is_refused(case: SnapshotsCase, invalid: Json) -> None:
    store = case.open()
    with assert_raises():
        store.save(deep_copy(invalid))
    if case.has_guarantee("atomic_batch"):
        assert_json_equal(store.load("s"), None)
        assert_json_equal(store.list(), [])
    store.delete("s")
    store.save(make_snapshot("m1 m2"))
    # An old id first occurs before an incremental store's cursor, which the store need not scan.
    if get_turn_flush(store) == "snapshot" or invalid is not _INVALID["repeated-old-id"]:
        with assert_raises():
            store.save(deep_copy(invalid))
    if case.has_guarantee("atomic_batch"):
        assert_json_equal(store.load("s"), make_snapshot("m1 m2"))
    store.save(make_snapshot("m1 m2 m3"))
    assert_json_equal(store.load("s"), make_snapshot("m1 m2 m3"))


@check("snapshots.stripped-refused")
def stripped_compaction_is_not_saved(case: SnapshotsCase) -> None:
    m1, c1, c2 = make_chain("m1 c1 c2")
    store = case.open()
    with assert_raises():
        store.save(make_snapshot([m1, strip_entry(c1), c2], id="new"))
    if case.has_guarantee("atomic_batch"):
        assert_json_equal(store.load("new"), None)
    store.save(make_snapshot([m1]))
    with assert_raises():
        store.save(make_snapshot([m1, strip_entry(c1), c2]))
    store.save(make_snapshot("m1 c1 c2"))
    if get_turn_flush(store) == "snapshot":
        with assert_raises():
            store.save(make_snapshot([m1, strip_entry(c1), c2]))
    assert_json_equal(store.load("s"), make_snapshot("m1 c1 c2"))


@check("snapshots.failed-save", each=_BAD_VALUES)
def failed_save_keeps_what_was_saved(case: SnapshotsCase, bad_value: Json) -> None:
    """The store may reject `bad_value`. It is in the last entry, so the save fails at its end."""
    if not isinstance(bad_value, str):
        case.require_in_process()
    before, after = "m1 m2 m3 m4 m5", "m1 m2 m3 m4 m5 c1 m6 m7"
    failing = make_snapshot(after, title="After")
    failing["entries"][-1]["message"] = {"content": bad_value}
    store = case.open()
    store.save(make_snapshot(before, title="Before"))
    if try_call(store.save, failing):
        if not isinstance(bad_value, str):
            raise Unsupported("the store accepted the non-JSON value, so the save did not fail")
        assert_json_equal(load_saved(store)["entries"][-1].get("message"), {"content": bad_value})
        return
    # Load on another handle, because a load could repair this handle's cached state.
    reply = load_saved(case.open() if case.has_guarantee("shared") else store)
    if case.has_guarantee("atomic_batch"):
        assert_json_equal(reply, make_snapshot(before, title="Before"))
    assert_json_equal(reply["entries"][:5], make_chain(before), "the entries of the earlier save")
    store.save(make_snapshot(after, title="After"))
    assert_json_equal(case.reopen(store).load("s"), make_snapshot(after, title="After"))


@check("snapshots.delete")
def deleted_snapshot_is_gone(case: SnapshotsCase) -> None:
    store = case.open()
    assert_json_equal(store.load("s"), None)
    assert_json_equal(store.delete("s"), False)
    other_ids = ["s1", "s.json", "s:1", "S"]
    for id in other_ids:
        store.save(make_snapshot("m1 c1", id=id, parentSessionId="s"))
    store.save(make_snapshot("m1 c1 m2", **deep_copy(FULL_METADATA)))
    assert_json_equal(store.delete("s"), True)
    assert_json_equal(store.delete("s"), False)
    store.save(make_snapshot("m2"))
    assert_json_equal(store.load("s"), make_snapshot("m2"))
    assert_json_equal(store.delete("s"), True)
    store = case.reopen(store)
    assert_same_items(store.list(), other_ids)
    assert_same_items(store.list_recent_meta(9), other_ids)
    assert_json_equal(store.list_paginated({"page": 0})["total"], len(other_ids))
    assert_json_equal(store.load("s"), None)
    for id in other_ids:
        assert_json_equal(store.load(id), make_snapshot("m1 c1", id=id, parentSessionId="s"))
    store.save(make_snapshot([]))
    assert_json_equal(store.delete("s"), True)


@check("snapshots.no-aliasing", in_process=True)
def snapshots_share_nothing_with_callers(case: SnapshotsCase) -> None:
    store = case.open()
    for ids in ("m1 c1", "m1 c1 c2 x1"):
        expected = make_snapshot(ids, tags=["a"], config={"systemTail": [ids]}, unknown={})
        argument = deep_copy(expected)
        store.save(argument)
        assert_json_equal(argument, expected, "the argument after save")
        mutate_in_place(argument)
        case.add_note("the caller mutates every part of the saved snapshot")
        first, second = store.load("s"), store.load("s")
        assert_json_equal(first, expected)
        mutate_in_place(first)
        case.add_note("the caller mutates every part of the loaded snapshot")
        assert_json_equal(second, expected, "the other load")
        assert_json_equal(store.load("s"), expected)
    options: Json = {"page": 0}
    for _ in range(2):
        listings = [store.list(), store.list_recent_meta(9), store.list_paginated(options)["items"]]
        assert_json_equal(listings, [["s"]] * 3, "the three listings")
        mutate_in_place(listings)
    assert_json_equal(options, {"page": 0}, "the argument after list_paginated")


@check("snapshots.damage", each={"with-entries": "m1 m2 m3", "empty": ""})
def damaged_snapshot_stays_until_deleted(case: SnapshotsCase, ids: str) -> None:
    corruption.require_damage_hook(case)
    store = case.open()
    replaces = get_turn_flush(store) == "snapshot"
    for id in ("a", "b", "c"):
        store.save(make_snapshot(ids if id == "b" else "m1 m2 m3", id=id))
    earlier_handle = case.open() if case.has_guarantee("shared") else None
    if earlier_handle:
        earlier_handle.load("b")
    store = corruption.damage_and_reopen(case, store, "b", is_empty=not ids)
    if not corruption.is_corrupt(store.load, "b", make_snapshot(ids, id="b")):
        raise corruption.make_no_damage_error(is_empty=not ids)
    page = store.list_paginated({"page": 0})
    for listing in (store.list(), store.list_recent_meta(9), page["items"]):
        require({"a", "c"} <= set(listing), f"the listing {listing} omits the undamaged a or c")
    longer = make_snapshot("m1 m2 m3 m4", id="b")
    if replaces:
        with assert_raises(Corrupt, Conflict):  # This handle has never loaded the session.
            store.save(deep_copy(longer))
        if earlier_handle:
            with assert_raises(Corrupt):
                earlier_handle.save(deep_copy(longer))
    else:
        try_call(store.save, deep_copy(longer))
    with assert_raises(Corrupt):
        store.load("b")
    assert_json_equal(store.delete("b"), True)
    store.save(make_snapshot("m1 m2 m3", id="b"))
    for id in ("a", "b", "c"):
        assert_json_equal(store.load(id), make_snapshot("m1 m2 m3", id=id))


@check("environment.clock")
def future_entries_are_loaded(case: SnapshotsCase) -> None:
    store, entries = case.open(), timestamps.make_future_entries()
    snapshot: Json = {"version": 1, "id": "s", "entries": entries, "leafId": entries[-1]["id"]}
    store.save(deep_copy(snapshot | {"metadata": timestamps.make_future_metadata(entries)}))
    view = case.make_view(store)
    view = assert_sessions(case, view, {"s": [entry["message"] for entry in entries]})
    assert_same_items(view.list_ids(), ["s"], "the listing")

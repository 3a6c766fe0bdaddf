"""Optional partial loads: a tail window, and stripping, which hydration reverses."""

from sessiontck.conformance.kit import (
    Unsupported,
    assert_json_equal,
    assert_one_of,
    assert_raises,
    check,
    require,
)
from sessiontck.conformance.suites.snapshots.support import (
    SnapshotsCase,
    assert_entry_ids,
    drop_leaf,
    load_saved,
    make_chain,
    make_messages,
    make_snapshot,
    open_in_mode,
    strip_entry,
)
from sessiontck.spec.values import Json, JsonObject, deep_copy


def _is_no_tool_result(message: JsonObject) -> bool:
    return bool(message["role"] != "tool")


@check("snapshots.window")
def window_is_the_newest_entries(case: SnapshotsCase) -> None:
    store = case.open(max_load_entries=3)
    for id, ids in [("short", "m1 m2"), ("exact", "m1 m2 m3")]:
        store.save(make_snapshot(ids, id=id))
        assert_json_equal(store.load(id), make_snapshot(ids, id=id))
    for id, ids in [("plain", "m1 m2 m3 m4"), ("compacted", "m1 c1 m2 x1 m3 m4 c2 m5")]:
        full = make_snapshot(ids, id=id, title="T")
        store.save(deep_copy(full))
        assert_json_equal(store.load(id), full | {"entries": full["entries"][-3:]})


@check("snapshots.append-forever")
def saving_a_window_loses_nothing(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental", max_load_entries=2)
    store.save(make_snapshot("m1 m2 m3 m4"))
    window = load_saved(store)
    store.save(window | {"entries": window["entries"] + make_chain("m5", "m4"), "leafId": "m5"})
    if not (case.has_guarantee("shared") or case.has_guarantee("durable")):
        raise Unsupported("reading without the window needs shared or durable")
    assert_json_equal(case.reopen(store).load("s"), make_snapshot("m1 m2 m3 m4 m5"))


@check("snapshots.window-start")
def window_does_not_begin_with_a_tool_result(case: SnapshotsCase) -> None:
    store = case.open(max_load_entries=4, can_start_history=_is_no_tool_result)
    for id, saved_ids, expected_ids in [
        ("s0", "m1 t1 t2 m2 t3", "m2 t3"),
        ("s1", "t1 m1 t2 m2 t3", "m1 t2 m2 t3"),
        ("s2", "m1 t1 c1 t2 m2", "c1 t2 m2"),
    ]:
        store.save(make_snapshot(saved_ids, id=id))
        assert_entry_ids(store, expected_ids, id)
    store.save(make_snapshot("t1 m1 m2"))  # It fits in the window, so t1 may stay.
    allowed = [make_chain("t1 m1 m2"), make_chain("m1 m2", "t1")]
    assert_one_of(load_saved(store)["entries"], allowed, "the window")


_LONG_CHAIN = make_chain("m1 m2 m3 c1 m4 m5 m6 m7 m8 m9")
_WIDENED_WINDOWS = {
    "compaction": (make_snapshot("m1 c1 m2 c2 m3 m4 m5"), "c2"),
    "clear": (make_snapshot("m1 c1 m2 x1 m3 m4 m5"), "x1"),
    "leaf": (make_snapshot("m1 m2 m3 m4 m5", leaf="m2"), "m2"),
    "distant-leaf": (make_snapshot(make_messages(40), leaf="m17"), "m17"),
    "distant-parent": (make_snapshot(_LONG_CHAIN + make_chain("m0", "c1")), "c1"),
    "leaf-and-compaction": (make_snapshot("m1 c1 m2 m3 c2 m4 m5", leaf="m3"), "c1"),
    "other-branch": (make_snapshot(make_chain("m1 c1 m2 c2") + make_chain("m3", "m2")), "c1"),
    "no-leaf": (drop_leaf(make_snapshot(make_chain("m1 c1 m2 c2") + make_chain("m3", "m2"))), "c1"),
    "tool-result-leaf": (make_snapshot("m1 m2 t1 t2"), "t2"),
}


@check("snapshots.window-widens", each=_WIDENED_WINDOWS)
def window_holds_the_leaf_and_its_boundary(case: SnapshotsCase, argument: tuple[Json, str]) -> None:
    full, required_id = argument
    options = {"can_start_history": _is_no_tool_result} if required_id[0] == "t" else {}
    store = case.open(max_load_entries=2, **options)
    store.save(deep_copy(full))
    window = load_saved(store)
    ids = [entry["id"] for entry in window["entries"]]
    require(required_id in ids, f"the window contains {ids}, without {required_id!r}")
    assert_json_equal(window, full | {"entries": full["entries"][-len(ids) :]})
    # For a tool result, the window may extend to a message that can start a history.
    if required_id[0] != "t":
        assert_json_equal(ids[0], required_id, "the first entry of the window")


@check("snapshots.window-widens", profile="standard", name="window_reaches_a_distant_boundary")
def window_widens_without_limit(case: SnapshotsCase) -> None:
    later = " ".join(f"m{n}" for n in range(2, 1005))
    window_holds_the_leaf_and_its_boundary(case, (make_snapshot(f"m1 c1 {later}"), "c1"))


def _make_branches() -> list[Json]:
    """Of the compactions, c1 and c3 are on the chain of m3, and c5 is the newest."""
    branches = make_chain("c3 x1 m2", "c1") + make_chain("c4 c5", "m1") + make_chain("m3", "m2")
    return make_chain("m1 c1 c2 f1") + branches


def _strip_ids(entries: list[Json], *ids: str) -> list[Json]:
    return [strip_entry(entry) if entry["id"] in ids else entry for entry in entries]


@check("snapshots.strip")
def only_inactive_replacements_are_stripped(case: SnapshotsCase) -> None:
    store = case.open(strip_inactive_replacements=True)
    store.save(make_snapshot(_make_branches()))
    assert_json_equal(store.load("s"), make_snapshot(_strip_ids(_make_branches(), "c2", "c4")))
    store.save(make_snapshot(_make_branches(), leaf="f1"))
    expected = make_snapshot(_strip_ids(_make_branches(), "c3", "c4"), leaf="f1")
    assert_json_equal(store.load("s"), expected)
    if (plain := case.reopen(store)) is not store:
        assert_json_equal(plain.load("s"), make_snapshot(_make_branches(), leaf="f1"))


@check("snapshots.strip")
def without_a_leaf_the_last_entrys_chain_stays_whole(case: SnapshotsCase) -> None:
    store = case.open(strip_inactive_replacements=True)
    sessions = [[], make_chain("m1"), make_chain("m1 m2 c1 c2") + make_chain("m3", "c1")]
    for id, entries in enumerate(sessions):
        store.save(deep_copy(full := drop_leaf(make_snapshot(entries, id=f"s{id}"))))
        assert_json_equal(store.load(f"s{id}"), full)


@check("snapshots.strip")
def stripping_follows_the_window(case: SnapshotsCase) -> None:
    store = case.open(strip_inactive_replacements=True, max_load_entries=2)
    store.save(make_snapshot(_make_branches()))
    expected = _strip_ids(_make_branches(), "c4")[5:]
    assert_json_equal(load_saved(store)["entries"], expected, "the window")


@check("snapshots.hydrate")
def hydration_puts_replacements_back(case: SnapshotsCase) -> None:
    store = case.open()
    assert_json_equal(store.hydrate_replacements("s", []), [])
    store.save(make_snapshot(_make_branches()))
    store.save(make_snapshot("c9", id="other"))
    full = [*_make_branches()[::-1], *make_chain("c6 m9", "m3")]  # The last two were never saved.
    argument = _strip_ids(deep_copy(full), "c2", "c4")
    assert_json_equal(store.hydrate_replacements("s", argument), full)
    assert_json_equal(argument, _strip_ids(full, "c2", "c4"), "the argument after hydration")
    for id, missing in [("s", "c9"), ("unknown", "c1")]:
        with assert_raises():
            store.hydrate_replacements(id, _strip_ids(make_chain(f"c2 {missing}"), "c2", missing))


@check("snapshots.hydrate")
def hydration_reaches_behind_the_window(case: SnapshotsCase) -> None:
    store = case.open(max_load_entries=2)
    store.save(make_snapshot("m1 c1 m2 c2 m3"))
    argument = _strip_ids(make_chain("m1 c1"), "c1")
    assert_json_equal(store.hydrate_replacements("s", argument), make_chain("m1 c1"))

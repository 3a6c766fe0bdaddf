"""Stores whose `turn_flush` is `incremental`: nothing that was saved is ever lost."""

from sessiontck.conformance.kit import (
    assert_json_equal,
    assert_one_of,
    assert_raises,
    check,
    try_call,
)
from sessiontck.conformance.suites.snapshots.support import (
    FULL_METADATA,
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
from sessiontck.spec.values import JsonObject, deep_copy


@check("snapshots.append-forever")
def shortened_session_loses_nothing(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    entries = make_messages(30)
    # After each cap the snapshot is shorter than, as long as, or longer than what is stored.
    for start, stop in [(0, 10), (6, 12), (1, 13), (3, 18), (17, 18), (17, 19)]:
        store.save(make_snapshot(deep_copy(entries[start:stop])))
    store.save(make_snapshot([]))
    store = case.reopen(store)
    assert_json_equal(load_saved(store)["entries"], entries[:19], "the list of entries")
    store = case.reopen(store)
    store.save(make_snapshot(deep_copy(entries[15:21])))
    assert_json_equal(load_saved(store)["entries"], entries[:21], "the list of entries")


@check("snapshots.append-forever")
def stored_entry_is_never_rewritten(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    store.save(make_snapshot("m1 c1 m2"))
    for ids in ("m1 c1 m2", "m1 c1 m2 m3"):
        edited = make_chain(ids)
        edited[0]["message"] = edited[2]["message"] = "edited"
        edited[1]["replacement"] = []
        store.save(make_snapshot(edited))
        store = case.reopen(store)
    assert_json_equal(store.load("s"), make_snapshot("m1 c1 m2 m3"))


@check("snapshots.append-forever", needs=["shared"])
def two_writers_both_keep_their_turns(case: SnapshotsCase) -> None:
    first, second = open_in_mode(case, "incremental"), case.open()
    first.save(make_snapshot("m1 m2"))
    second.load("s")
    second.save(make_snapshot("m1 m2 m3"))
    first.save(make_snapshot("m1 m2 c1"))
    second.save(make_snapshot("m1 m2 m3 m4"))
    both = [*make_chain("m1 m2 m3"), *make_chain("c1", "m2"), *make_chain("m4", "m3")]
    assert_json_equal(first.load("s"), make_snapshot(both))


@check("snapshots.stored-counts")
def counts_cover_what_is_stored(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    store.save(make_snapshot("m1 c1 m2 x1 m3"))
    store.save(make_snapshot(make_chain("m3 f1 m4", "x1")))
    expected = make_snapshot([], messageCount=4, compactionCount=2)["metadata"]
    assert_json_equal(load_saved(store)["metadata"], expected, "the metadata")


@check("snapshots.metadata-stays")
def save_keeps_what_it_leaves_out(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    full: JsonObject = FULL_METADATA | {"unknown": 1}
    store.save(make_snapshot("m1", **deep_copy(full)))
    store.save(make_snapshot("m1 m2", createdAt=5, parentSessionId="other", forkPoint=0, added=2))
    full |= {"lastActiveAt": 20, "tags": [], "added": 2}
    assert_json_equal(store.load("s"), make_snapshot("m1 m2", **full))
    store = case.reopen(store)
    store.save(make_snapshot("m1 m2", pinned=False))
    full["pinned"] = False
    with_group = make_snapshot("m1 m2", **full)
    del full["pinGroup"]
    assert_one_of(store.load("s"), [make_snapshot("m1 m2", **full), with_group])


@check("snapshots.unknown-leaf")
def unknown_leaf_leaves_the_stored_one(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    store.save(make_snapshot("m9", id="other"))
    store.save(make_snapshot("m1 m2", leaf="m1"))
    store.save(make_snapshot("m1 m2 m3", leaf="m9", title="T"))
    assert_json_equal(store.load("s"), make_snapshot("m1 m2 m3", leaf="m1", title="T"))
    store.save(drop_leaf(make_snapshot("m1 m2 m3", title="T")))
    assert_json_equal(load_saved(store).get("leafId"), "m1", "the leaf")
    store.save(make_snapshot(make_chain("m3", "m2"), leaf="m2"))
    assert_json_equal(load_saved(store).get("leafId"), "m2", "the capped but stored leaf")
    store.save(make_snapshot("m1", id="new", leaf="m9"))
    assert_json_equal(store.load("new"), drop_leaf(make_snapshot("m1", id="new")))


@check("snapshots.cursor")
def cursor_names_the_last_saved_entry(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    assert_json_equal(store.get_persisted_cursor("s"), None)
    store.save(make_snapshot("m1 m2 m3", leaf="m1"))
    store.save(make_snapshot("m9", id="other"))
    assert_json_equal(store.get_persisted_cursor("s"), "m3")
    store.save(make_snapshot(make_chain("m3 m4", "m2")))
    assert_json_equal(store.get_persisted_cursor("s"), "m4")
    m4, c1 = make_chain("m4 c1", "m3")
    try_call(store.save, make_snapshot([m4, strip_entry(c1)]))
    assert_json_equal(store.get_persisted_cursor("s"), "m4")
    store.delete("s")
    assert_json_equal(store.get_persisted_cursor("s"), None)


@check("snapshots.cursor-checked", name="save_goes_on_without_the_cursor")
def save_succeeds_without_cursor_entry(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    store.save(make_snapshot("m1 m2 m3"))
    store.save(make_snapshot("m1 m2 m4 m5"))  # The caller removed m3.
    store.save(make_snapshot(make_chain("m6 m7", "m5")))  # A cap removed every saved entry.
    store.save(make_snapshot("m0 m1 m2"))  # The new entry precedes the stored ones.
    assert_entry_ids(store, "m1 m2 m3 m4 m5 m6 m7 m0")


@check("snapshots.cursor-checked", needs=["shared"], each={"deleted": "", "made-anew": "m7 m8 m9"})
def deleted_session_is_made_again_whole(case: SnapshotsCase, successor: str) -> None:
    store, other = open_in_mode(case, "incremental"), case.open()
    store.save(make_snapshot("m1 c1 m2"))
    other.delete("s")
    if successor:
        other.save(make_snapshot(successor))
    store.save(make_snapshot("m1 c1 m2 m3"))
    entries = make_chain(successor) + make_chain("m1 c1 m2 m3")
    assert_json_equal(other.load("s"), make_snapshot(entries))


@check("snapshots.stripped-held")
def stored_compaction_may_be_saved_stripped(case: SnapshotsCase) -> None:
    m1, c1, *later = make_chain("m1 c1 c2 m2")
    store = open_in_mode(case, "incremental")
    store.save(make_snapshot("m1 c1"))
    store.save(make_snapshot(deep_copy([m1, strip_entry(c1), *later[:1]])))
    store = case.reopen(store)  # The new handle has no cursor.
    store.save(make_snapshot(deep_copy([m1, strip_entry(c1), *later])))
    assert_json_equal(store.load("s"), make_snapshot("m1 c1 c2 m2"))


@check("snapshots.stripped-refused", needs=["shared"])
def stripped_entry_of_a_deleted_session_is_refused(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "incremental")
    store.save(make_snapshot("m1 c1 c2"))
    case.open().delete("s")
    m1, c1, *later = make_chain("m1 c1 c2 m2")
    with assert_raises():
        store.save(make_snapshot([m1, strip_entry(c1), *later]))
    if case.has_guarantee("atomic_batch"):
        assert_json_equal(store.load("s"), None)

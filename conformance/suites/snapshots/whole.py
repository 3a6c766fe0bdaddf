"""Stores whose `turn_flush` is `snapshot`: replacement, and rejection of stale saves."""

from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    assert_raises,
    check,
    is_error_kind,
)
from sessiontck.conformance.suites.snapshots.support import (
    FULL_METADATA,
    SnapshotsCase,
    drop_leaf,
    make_chain,
    make_snapshot,
    open_in_mode,
)
from sessiontck.spec.contracts.snapshots import FullSnapshotStore
from sessiontck.spec.errors import Conflict
from sessiontck.spec.values import Json, deep_copy

_CONFLICTS = ["conflicts", "shared"]


def _open_two_handles(case: SnapshotsCase, ids: str) -> tuple[FullSnapshotStore, FullSnapshotStore]:
    """Return a handle that has saved the entries `ids`, and one that has loaded them."""
    first, second = open_in_mode(case, "snapshot"), case.open()
    first.save(make_snapshot(ids))
    second.load("s")
    return first, second


@check("snapshots.replaces-whole")
def save_replaces_everything(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "snapshot")
    store.save(make_snapshot("m1 m2 c1 m3", **deep_copy(FULL_METADATA), unknown=1) | {"unknown": 1})
    rewritten = [make_chain("m3")[0] | {"message": "rewritten"}, *make_chain("m1", "m3")]
    # The second differs from the first in the text of one message, and in nothing else.
    edits = make_snapshot(rewritten), make_snapshot("m3 m1")
    for later in (*edits, drop_leaf(make_snapshot("m1")), make_snapshot([])):
        store.save(deep_copy(later))
        assert_json_equal(store.load("s"), later)
    assert_json_equal(case.reopen(store).load("s"), make_snapshot([]))


@check("snapshots.stale-refused", needs=_CONFLICTS)
def stale_save_is_a_conflict(case: SnapshotsCase) -> None:
    first, second = _open_two_handles(case, "m1 m2")
    # This revision has the same times, counts, length and leaf as the one that both have seen.
    second.save(make_snapshot("m3 m2"))
    for _ in range(2):
        with assert_raises(Conflict):
            first.save(make_snapshot("m1 m2 c1", lastActiveAt=99))
        first.list()
        first.list_recent_meta(9)
    second.save(make_snapshot("m3 m2", title="A"))
    assert_json_equal(first.load("s"), make_snapshot("m3 m2", title="A"))
    first.save(make_snapshot("m3 m2", title="B"))
    with assert_raises(Conflict):
        second.save(make_snapshot("m3 m2 m4", title="A"))
    assert_json_equal(second.load("s"), make_snapshot("m3 m2", title="B"))


@check("snapshots.stale-refused", needs=_CONFLICTS)
def save_over_an_unseen_session_is_a_conflict(case: SnapshotsCase) -> None:
    writer, unloaded, loaded_early = open_in_mode(case, "snapshot"), case.open(), case.open()
    assert_json_equal(loaded_early.load("s"), None)
    writer.save(make_snapshot("m1"))
    for store in (unloaded, loaded_early, case.open()):
        with assert_raises(Conflict):
            store.save(make_snapshot("m1 m2"))
    assert_json_equal(writer.load("s"), make_snapshot("m1"))


@check("snapshots.stale-refused", needs=_CONFLICTS)
def revisions_are_kept_for_each_session(case: SnapshotsCase) -> None:
    first, second = _open_two_handles(case, "m1")
    second.save(make_snapshot("m1", id="other"))
    first.save(make_snapshot("m1", id="third"))
    second.load("other")
    first.delete("third")
    first.save(make_snapshot("m1 m2"))
    second.save(make_snapshot("m1 m2", id="other"))
    with assert_raises(Conflict):
        second.save(make_snapshot("m1 m3"))


@check("snapshots.stale-refused", needs=["conflicts"])
def revision_outlasts_a_hundred_other_sessions(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "snapshot")
    for n in range(case.select_by_profile(103, 103, 1003)):
        store.save(make_snapshot("m1", id=f"s{n}"))
        store.load(f"s{n}")
    store.save(make_snapshot("m1 m2", id="s0"))
    assert_json_equal(store.load("s0"), make_snapshot("m1 m2", id="s0"))
    if case.has_guarantee("shared"):
        other = case.open()
        other.load("s1")
        other.save(make_snapshot("m1 m2", id="s1"))
        with assert_raises(Conflict):
            store.save(make_snapshot("m1 m3", id="s1"))


@check("snapshots.conflict-justified")
def save_drops_the_leaf_after_single_loads(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "snapshot")
    store.save(make_snapshot("m1", id="other"))
    for ids in ("m1", "m1 m2", "m1 m3", "m1"):
        # None of these reads is a second load of one revision of "s" on this handle.
        for _ in range(2):
            store.load("other")
            store.list_recent_meta(9)
            if case.has_guarantee("shared"):
                case.open().load("s")
        store.load("s")
        store.save(make_snapshot(f"{ids} m9"))
        store.save(make_snapshot(ids))
    assert_json_equal(store.load("s"), make_snapshot("m1"))


@check("snapshots.conflict-justified")
def save_keeping_the_new_leaf_follows_repeated_loads(case: SnapshotsCase) -> None:
    store = open_in_mode(case, "snapshot")
    store.save(make_snapshot("m1 m2"))
    store.load("s")
    store.load("s")
    last = make_snapshot("m3 m4 m5", leaf="m3", title="T")
    # The first drops a leaf that both loads returned, and the third an entry that is no leaf.
    for later in (*map(make_snapshot, ["m1 m3", "m1 m3 m4", "m3 m4 m5"]), last):
        store.save(deep_copy(later))
    assert_json_equal(store.load("s"), last)


@check("snapshots.conflict-justified", each={"two-loads": 2, "five-loads": 5})
def save_dropping_the_leaf_succeeds_on_retry(case: SnapshotsCase, load_count: int) -> None:
    store = open_in_mode(case, "snapshot")
    store.save(make_snapshot("m1"))
    for stored_ids, later_ids in [("m1 m2", "m1"), ("m1 m3", "m1 m4")]:
        for _ in range(load_count):
            store.load("s")
        store.save(make_snapshot(stored_ids))
        try:
            store.save(make_snapshot(later_ids))
        except BackendError as error:
            if not is_error_kind(error, Conflict):
                raise
            assert_json_equal(store.load("s"), make_snapshot(stored_ids))
            store.save(make_snapshot(later_ids))
        assert_json_equal(store.load("s"), make_snapshot(later_ids))


def _reverse_keys(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _reverse_keys(value[key]) for key in reversed(value)}
    return [_reverse_keys(item) for item in value] if isinstance(value, list) else value


@check("snapshots.equal-accepted", needs=_CONFLICTS)
def equal_save_is_no_conflict(case: SnapshotsCase) -> None:
    first, second = _open_two_handles(case, "m1")
    first.save(make_snapshot("m1 m2", unknown=1))
    with assert_raises(Conflict):
        second.save(make_snapshot("m1 m2", unknown=True))
    second.save(_reverse_keys(make_snapshot("m1 m2", unknown=1)))
    second.save(make_snapshot("m1 m2 m3"))
    case.open().save(make_snapshot("m1 m2 m3"))
    assert_json_equal(first.load("s"), make_snapshot("m1 m2 m3"))


@check("snapshots.revisions-unique", needs=_CONFLICTS, each={"made-anew": True, "undone": False})
def old_revision_never_holds_again(case: SnapshotsCase, deletes: bool) -> None:
    first, second = _open_two_handles(case, "m1")
    if deletes:
        first.delete("s")
    else:
        first.save(make_snapshot("m1 m2"))
    current = make_snapshot("m2" if deletes else "m1")
    first.save(deep_copy(current))
    with assert_raises(Conflict):
        second.save(make_snapshot("m1 m3"))
    assert_json_equal(first.load("s"), current)


@check("snapshots.no-revival", needs=_CONFLICTS)
def stale_save_does_not_revive(case: SnapshotsCase) -> None:
    first, second = _open_two_handles(case, "m1")
    first.delete("s")
    for ids in ("m1 m2", "m1"):
        with assert_raises(Conflict):
            second.save(make_snapshot(ids))
    assert_json_equal(first.list(), [])
    assert_json_equal(second.load("s"), None)
    second.save(make_snapshot("m2"))
    with assert_raises(Conflict):
        first.save(make_snapshot("m3"))
    assert_json_equal(first.load("s"), make_snapshot("m2"))

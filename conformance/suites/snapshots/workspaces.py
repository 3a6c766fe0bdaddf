"""A handle is bound to one workspace, and reads no other, not even `default` as a fallback."""

from functools import partial

from sessiontck.conformance.kit import (
    BackendError,
    Unsupported,
    assert_json_equal,
    assert_raises,
    check,
    try_call,
)
from sessiontck.conformance.suites.common.containment import CallFactory, assert_contained
from sessiontck.conformance.suites.common.support import make_messages
from sessiontck.conformance.suites.snapshots.listings import assert_page
from sessiontck.conformance.suites.snapshots.support import (
    SnapshotsCase,
    make_chain,
    make_snapshot,
    strip_entry,
)
from sessiontck.spec.contracts.snapshots import FullSnapshotStore
from sessiontck.spec.values import JsonObject, deep_copy

_check_isolation = partial(check, "snapshots.workspace-isolated", needs=["shared"])
_Options = tuple[JsonObject, JsonObject]
_NAMED: _Options = ({"workspace": "alpha"}, {"workspace": "beta"})

# The factory options of the session's owner and of the other handle. A store may distinguish a
# session saved without a workspace from one saved in "default".
_OPTIONS: dict[str, _Options] = {
    "from-unnamed": ({}, {"workspace": "alpha"}),
    "from-default": ({"workspace": "default"}, {"workspace": "alpha"}),
    "into-unnamed": ({"workspace": "alpha"}, {}),
    "into-default": ({"workspace": "alpha"}, {"workspace": "default"}),
}
_LOAD_OPTIONS = {"window": {"max_load_entries": 1}, "strip": {"strip_inactive_replacements": True}}


def _open_handles(
    case: SnapshotsCase, options: _Options
) -> tuple[FullSnapshotStore, FullSnapshotStore]:
    owner = case.open(**options[0])
    owner.save(make_snapshot("m1 c1"))
    return owner, case.open(**options[1])


def _assert_only_visible(store: FullSnapshotStore, ids: list[str]) -> None:
    assert_json_equal(store.load("s"), None)
    assert_json_equal(store.list(), ids)
    assert_json_equal(store.list_recent_meta(9), ids)
    page = store.list_paginated({"page": 0})
    assert_json_equal([page["items"], page["total"]], [ids, len(ids)], "the page's items and total")
    assert_json_equal(store.delete("s"), False)


@_check_isolation(each=_OPTIONS)
def default_workspace_is_isolated(case: SnapshotsCase, options: _Options) -> None:
    owner, other = _open_handles(case, options)
    # A fallback may apply only while the workspace is empty, or only once it exists.
    _assert_only_visible(other, [])
    other.save(make_snapshot("m2", id="own"))
    _assert_only_visible(other, ["own"])
    if try_call(other.save, make_snapshot("m3")):
        assert_json_equal(other.load("s"), make_snapshot("m3"))
        assert_json_equal(other.delete("s"), True)
    _assert_only_visible(other, ["own"])
    assert_json_equal(owner.load("s"), make_snapshot("m1 c1"))
    assert_json_equal(owner.list(), ["s"])


@_check_isolation(each=_LOAD_OPTIONS)
def partial_load_ignores_the_default_workspace(case: SnapshotsCase, options: JsonObject) -> None:
    _, other = _open_handles(case, ({}, {"workspace": "alpha", **options}))
    assert_json_equal(other.load("s"), None)


@_check_isolation(name="hydration_keeps_to_its_workspace")
@_check_isolation(name="hydration_isolates_the_default_workspace", each=_OPTIONS)
def hydration_is_isolated(case: SnapshotsCase, options: _Options = _NAMED) -> None:
    _, other = _open_handles(case, options)
    message, compaction = make_chain("m1 c1")
    with assert_raises():
        other.hydrate_replacements("s", [message, strip_entry(compaction)])


@_check_isolation(name="archives_keep_to_their_workspace")
@_check_isolation(name="archives_isolate_the_default_workspace", each=_OPTIONS)
def archives_are_isolated(case: SnapshotsCase, options: _Options = _NAMED) -> None:
    owner, other = _open_handles(case, options)
    try_call(other.archive_session, "s")
    assert_json_equal(owner.load("s"), make_snapshot("m1 c1"))
    owner.archive_session("s")
    owner.delete("s")
    try_call(other.restore_archived_session, "s")
    assert_json_equal([other.load("s"), owner.load("s")], [None, None], "the two workspaces' loads")


@check("ids.contained", needs=["local_files"])
def workspace_keys_do_not_leave_the_location(case: SnapshotsCase) -> None:
    def open_store(inner: SnapshotsCase) -> CallFactory:
        def save_in(workspace: str) -> None:
            view = inner.open_view(workspace=workspace)
            view.append("s", make_messages("out"))
            inner.close(view)

        save_in("s")
        return lambda workspace: [partial(save_in, workspace)]

    assert_contained(case, open_store)


_KEY_PAIRS = {
    "unlike": ("alpha", "beta"),
    "case": ("Team", "team"),
    "prefix": ("w1:x", "w1"),
    "colon": ("a:b", "a_b"),
    "slash": ("data-analysis", "data/analysis"),
    "parent": ("alpha", "beta/../alpha"),
}


@_check_isolation(each=_KEY_PAIRS, name="other_workspace_is_out_of_sight")
def workspaces_are_isolated(case: SnapshotsCase, keys: tuple[str, str]) -> None:
    owner = case.open(workspace=keys[0])
    owner.save(make_snapshot("m1"))
    try:
        other = case.open(workspace=keys[1])
        other.save(make_snapshot("m2", id="theirs"))
    except BackendError:
        if "/" in keys[1]:
            return  # A key that is not portable may be refused.
        raise
    assert_json_equal(other.list(), ["theirs"])
    assert_json_equal(other.list_recent_meta(9), ["theirs"])
    assert_page(other, {"page": 0}, items=["theirs"], total=1)
    for id in ("s", "x:s"):
        assert_json_equal(other.load(id), None)
        assert_json_equal(other.delete(id), False)
    assert_json_equal(owner.load("s"), make_snapshot("m1"))
    assert_json_equal(owner.list(), ["s"])


@check("snapshots.workspace-takeover", needs=["shared"])
def id_in_another_workspace_is_not_taken_over(case: SnapshotsCase) -> None:
    owner, other = case.open(workspace="alpha"), case.open(workspace="beta")
    owner.save(make_snapshot("m1", title="Ours"))
    saved = make_snapshot("m2 m3", title="Theirs")
    assert_json_equal(other.load("s"), None)
    is_accepted = try_call(other.save, deep_copy(saved))
    assert_json_equal(other.load("s"), saved if is_accepted else None)
    assert_json_equal(owner.load("s"), make_snapshot("m1", title="Ours"))
    assert_json_equal(other.delete("s"), is_accepted)
    assert_json_equal(owner.load("s"), make_snapshot("m1", title="Ours"))


@check("snapshots.workspace-binding", needs=["shared"])
def no_workspace_means_default(case: SnapshotsCase) -> None:
    named = case.open(workspace="default")
    case.open().save(make_snapshot("m1"))
    assert_json_equal(named.load("s"), make_snapshot("m1"))
    assert_json_equal(case.open(workspace="other").list(), [])


@check("snapshots.workspace-binding", needs=["shared"], name="workspace_getter_is_asked_late")
def workspace_getter_is_lazy(case: SnapshotsCase) -> None:
    named = case.open(workspace="late")
    resolved_keys: list[str] = []
    try:
        store = case.open(workspace=lambda: resolved_keys[0] if resolved_keys else None)
        resolved_keys.append("late")
        store.save(make_snapshot("m1"))
    except BackendError as error:
        if "TypeError" in error.kinds:
            raise Unsupported("the factory does not accept a callable as its workspace") from None
        raise
    assert_json_equal(named.load("s"), make_snapshot("m1"))

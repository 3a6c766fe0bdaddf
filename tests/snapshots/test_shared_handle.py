"""Writers that share one handle of a built-in snapshot store lose no entry."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from sessiontck.adapters import builtin
from sessiontck.adapters.file.snapshots import FileSnapshots
from sessiontck.adapters.remote.client import RemoteSnapshots
from sessiontck.conformance.suites.snapshots.support import drop_leaf, make_chain, make_snapshot
from sessiontck.spec.errors import Conflict, InvalidInput
from tests.remote.conftest import host, url  # noqa: F401
from tests.remote.support import TOKEN

pytestmark = pytest.mark.requirement("snapshots.shared-handle")
whole_stores = pytest.mark.parametrize("store", ["memory", "file", "remote"], indirect=True)


@pytest.fixture(params=["memory", "file", "sqlite", "remote"])
def store(request, tmp_path):
    if request.param == "remote":
        handle = RemoteSnapshots(request.getfixturevalue("url"), token=TOKEN)
    else:
        handle = getattr(builtin, request.param).snapshots(tmp_path)
    with handle:
        yield handle
    builtin.memory.cleanup(tmp_path)


def get_entry_ids(loaded):
    return [entry["id"] for entry in loaded["entries"]] if loaded else []


def extend_snapshot(loaded, entry_id):
    return make_snapshot((loaded["entries"] if loaded else []) + make_chain(entry_id))


def save_with_retry(store, loaded, entry_id):
    while True:
        with suppress(Conflict):
            return store.save(extend_snapshot(loaded, entry_id))
        loaded = store.load("s")


def save_after_two_loads(store):
    store.save(make_snapshot("m1"))
    store.load("s")
    store.load("s")
    store.save(make_snapshot("m1 m2"))


@pytest.mark.parametrize("initial_ids", [None, "", "m0"], ids=["absent", "empty", "existing"])
@pytest.mark.parametrize("reads_between_saves", [0, 1, 2])
def test_no_writer_loses_an_entry(store, initial_ids, reads_between_saves):
    if initial_ids is not None:
        store.save(make_snapshot(initial_ids))
    copies = {entry_id: store.load("s") for entry_id in ("m1", "m2", "m3")}
    for entry_id, loaded in copies.items():
        save_with_retry(store, loaded, entry_id)
        for _ in range(reads_between_saves):
            store.load("s")
    # The first writer continues from the copy that it saved.
    save_with_retry(store, extend_snapshot(copies["m1"], "m1"), "m4")
    assert get_entry_ids(store.load("s")) == f"{initial_ids or ''} m1 m2 m3 m4".split()


def test_no_thread_loses_an_entry(store):
    entry_ids = [f"m{index}" for index in range(60)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id: save_with_retry(store, store.load("s"), id), entry_ids))
    assert sorted(get_entry_ids(store.load("s"))) == sorted(entry_ids)


@whole_stores
def test_stale_save_of_another_thread_is_not_the_retry(store):
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(store.load, "s").result()
        save_after_two_loads(store)
        with pytest.raises(Conflict):
            store.save(make_snapshot("m1"))
        store.load("s")
        with pytest.raises(Conflict):
            other_thread.submit(store.save, make_snapshot("m3")).result()
    store.save(make_snapshot("m1"))
    assert store.load("s") == make_snapshot("m1")


@whole_stores
def test_lone_writer_removes_the_leaf_after_a_load(store):
    save_after_two_loads(store)
    for _ in range(2):
        with pytest.raises(Conflict, match="would drop the leaf 'm2'"):
            store.save(make_snapshot("m1 m3"))
    assert store.load("s") == make_snapshot("m1 m2")
    store.save(make_snapshot("m1 m3"))
    assert store.load("s") == make_snapshot("m1 m3")


@whole_stores
@pytest.mark.parametrize("leaf", [{}, {"leafId": "unknown"}])
def test_last_entry_substitutes_for_the_leaf(store, leaf):
    save_after_two_loads(store)
    store.save(drop_leaf(make_snapshot("m1 m2 m3")) | leaf)
    with pytest.raises(Conflict, match="'m3'"):
        store.save(make_snapshot("m1 m2"))
    store.save(make_snapshot("m1 m2 m3 m4"))


@whole_stores
def test_invalid_snapshot_is_not_a_conflict(store):
    save_after_two_loads(store)
    with pytest.raises(InvalidInput):
        store.save(make_snapshot([]) | {"entries": [None]})


@whole_stores
def test_delete_resets_the_guard(store):
    save_after_two_loads(store)
    store.delete("s")
    store.save(make_snapshot("m2"))
    store.save(make_snapshot("m3"))
    assert store.load("s") == make_snapshot("m3")


def test_equal_content_is_accepted_without_the_leaf(tmp_path):
    with FileSnapshots(tmp_path) as first, FileSnapshots(tmp_path) as second:
        save_after_two_loads(first)
        second.load("s")
        second.save(make_snapshot("m3"))
        first.save(make_snapshot("m3"))
        first.save(make_snapshot("m3 m4"))
        assert second.load("s") == make_snapshot("m3 m4")


@pytest.mark.parametrize("store", ["memory"], indirect=True)
def test_loads_of_unknown_ids_use_bounded_memory(store):
    tracemalloc.start()
    try:
        for index in range(10_000):
            store.load(f"unknown-{index}")
        assert tracemalloc.get_traced_memory()[0] < 2 * 2**20
    finally:
        tracemalloc.stop()

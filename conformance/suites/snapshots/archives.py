"""The optional cold archive of a session, and restoring from it."""

import gzip
import zlib
from pathlib import Path

from sessiontck.conformance.kit import Violation, assert_json_equal, check, require
from sessiontck.conformance.suites.snapshots.support import (
    SnapshotsCase,
    load_saved,
    make_chain,
    make_snapshot,
)


@check("snapshots.archive")
def archiving_copies_and_marks(case: SnapshotsCase) -> None:
    store = case.open()
    store.save(make_snapshot("m1", id="other"))
    for ids in ("m1 c1 m2", "m1 c1 m2 m3"):
        store.save(make_snapshot(ids, leaf="c1", title="T"))
        path = store.archive_session("s")
        assert_json_equal(store.load("s"), make_snapshot(ids, leaf="c1", title="T", archived=True))
        if case.has_guarantee("local_files"):
            _assert_archive_lines(case.location / path, ids.split())
    assert_json_equal(store.list_recent_meta(9), ["other"])


@check("snapshots.archive", needs=["local_files"])
def archive_is_not_cut_to_the_window(case: SnapshotsCase) -> None:
    store = case.open(max_load_entries=2)
    store.save(make_snapshot("m1 m2 m3"))
    _assert_archive_lines(case.location / store.archive_session("s"), ["m1", "m2", "m3"])


def _assert_archive_lines(path: Path, ids: list[str]) -> None:
    require(path.name.endswith(".jsonl.gz"), f"the archive's name is {path.name!r}")
    try:
        lines = gzip.decompress(path.read_bytes()).splitlines()
    except (OSError, EOFError, zlib.error) as error:
        raise Violation(f"the archive cannot be read: {error}") from error
    remaining = iter(lines)
    for id in ids:
        has_line = any(f'"{id}"'.encode() in line for line in remaining)
        require(has_line, f"the archive has no line for {id!r} after those of the earlier entries")


@check("snapshots.restore")
def restoring_adds_only_what_is_missing(case: SnapshotsCase) -> None:
    store = case.open()
    for ids in ("m1 c1", "m1 c1 m2"):
        store.save(make_snapshot(ids))
        store.archive_session("s")
    store.save(make_snapshot("m1 c1 m2 m3", title="Newer"))
    assert_json_equal(store.restore_archived_session("s"), 0)
    newer = load_saved(store)
    assert_json_equal(newer["entries"], make_chain("m1 c1 m2 m3"), "the list of entries")
    assert_json_equal([newer.get("leafId"), newer["metadata"].get("title")], ["m3", "Newer"])
    store.delete("s")
    # As many entries as the archive has, so that comparing counts cannot find the missing ones.
    store.save(make_snapshot("m1 m8 m9"))
    assert_json_equal(store.restore_archived_session("s"), 2)
    assert_json_equal(store.restore_archived_session("s"), 0)
    expected = make_chain("m1 m8 m9") + make_chain("c1 m2", "m1")
    assert_json_equal(load_saved(store)["entries"], expected, "the list of entries")

"""Archives: their content, their listing, and that they are written before any removal."""

from contextlib import suppress
from pathlib import Path

from sessiontck.conformance.harness.files import list_files
from sessiontck.conformance.kit import (
    BackendError,
    Unsupported,
    assert_json_equal,
    assert_same_items,
    check,
    require,
)
from sessiontck.conformance.suites.common.columns import iter_page_ranges, require_milliseconds
from sessiontck.conformance.suites.lifecycle.fixtures import (
    DAY,
    DELETE,
    NEXT_RECORD,
    REMOVALS,
    LifecycleCase,
    Removal,
    RemovalOracle,
    day_to_ms,
    make_record,
)
from sessiontck.spec.contracts.lifecycle import Event

_VARIED_EVENTS: list[Event] = [
    {"type": "session", "id": "header", "version": 3},
    {"id": "z", "timestamp": 9, "text": "a\u2028b\u2029c\u0085d\r\ne\n\ufeff \U0001f980 e\u0301 "},
    {"id": "a", "timestamp": 1, "values": [None, False, 0, "", {}, 0.1, 2**53, 1e300, "null"]},
    {"text": "twice"},
    {"text": "twice"},
    {},
    {"type": "message", "id": "abandoned", "parentId": "a"},
    {"type": "compaction", "id": "c", "parentId": "a", "firstKeptEntryId": "a"},
    {"type": "custom", "text": "\u00e9" * 70_000},
]


@check("lifecycle.archive-exact", each=REMOVALS)
def archive_holds_exactly_the_events(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case)
    oracle.append_events("s1", _VARIED_EVENTS)
    oracle.append_events("bare", _VARIED_EVENTS[:1])
    record = make_record("s1", compactions=[("eventless", "s1")], usage=["s1", "bare"])
    oracle.put_record("k", record)
    oracle.remove_record(removal, "k", archives=["s1", "bare"])


@check("lifecycle.archive-exact", profile="standard")
def long_transcript_is_archived_whole(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case)
    for stage in iter_page_ranges(case, "appending the events"):
        oracle.append_events("s1", [{"number": number} for number in range(stage.stop)])
        oracle.put_record("k", make_record("s1"))
        oracle.remove_record(DELETE, "k", archives=["s1"])


@check("lifecycle.archive-listed")
def archives_are_found_by_any_handle(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case)
    # Ids that a name could be mistaken for, or that differ only where a file name might not.
    groups = [["s", "S", "a:b", "a_b"], ["s.jsonl", "s.jsonl.reset.1"], ["s-topic-7", "X" * 128]]
    for removal, group in zip(REMOVALS.values(), groups, strict=True):
        oracle.add_events(*group)
        marker = f"sqlite:main:{group[0]}:/data/store"
        oracle.put_record("k", make_record(group[0], usage=group, sessionFile=marker))
        oracle.remove_record(removal, "k", archives=group)
    oracle.store = case.reopen(oracle.store)
    oracle.check_state()


@check("lifecycle.archive-listed", profile="standard")
def many_archives_are_all_listed(case: LifecycleCase) -> None:
    store = case.open()
    names: list[str] = []
    for stage in iter_page_ranges(case, "making the archives"):
        # Fifty for each removal, so that a slow store's call does not reach the timeout.
        for start in stage[::50]:
            ids = [f"s{number}" for number in range(start, min(start + 50, stage.stop))]
            for id in ids:
                store.append_event(id, {"text": id})
            store.put_record("k", make_record(ids[0], usage=ids))
            names += [archive["name"] for archive in store.delete_record("k")]
        assert_same_items([row["name"] for row in store.list_archives()], names, "list_archives")
        assert_json_equal(len(names), stage.stop, "the number of archives")


@check("lifecycle.archive-listed")
def archive_time_is_in_milliseconds(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case, "s1")
    oracle.put_record("k", make_record("s1"))
    oracle.remove_record(DELETE, "k", archives=["s1"])
    require_milliseconds(oracle.archived[0][0]["archivedAt"], "archivedAt")


@check("lifecycle.archive-listed")
def unlisted_name_gives_no_events(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case, "s1", "live")
    oracle.put_record("k", make_record("s1"))
    oracle.remove_record(DELETE, "k", archives=["s1"])
    name = oracle.archived[0][0]["name"]
    absent = "s9.jsonl.deleted.2026-01-01T00-00-00.000Z"
    (outside := case.location / absent).write_text('{"text": "not an archive"}\n')
    require(not oracle.store.read_archive(absent), "an archive that is not listed has events")
    for unlisted in ("live", f"{name}0", f"../{absent}", str(outside)):
        with suppress(BackendError):  # It cannot be an archive's name, so it may be refused.
            events = oracle.store.read_archive(unlisted)
            require(not events, "read_archive returned events for a name that is not listed")


@check("lifecycle.archive-never-replaced", each=REMOVALS, name="archives_of_one_id_pile_up")
def archives_of_one_id_accumulate(case: LifecycleCase, removal: Removal) -> None:
    import time_machine

    oracle = RemovalOracle(case)
    for generation in range(case.select_by_profile(3, 7, 12)):
        oracle.append_events("s1", [{"id": "e1", "life": generation}])
        oracle.put_record("k", make_record("s1"))
        case.add_note("the clock is set to the same time for each removal")
        # The clock keeps ticking, since a store may wait for the next millisecond.
        with time_machine.travel(day_to_ms(2000) / 1000):
            returned = removal.apply(oracle.store, "k", oracle.records["k"], NEXT_RECORD)
        oracle.check_removal(removal, returned, removed=["k"], archives=["s1"])
    times = [archive["archivedAt"] for archive, _ in oracle.archived]
    require(max(times) - min(times) < DAY, f"archives of one instant are dated {times}")


@check(
    "lifecycle.archive-first",
    each=REMOVALS,
    needs=["local_files"],
    name="unwritable_archive_folder_removes_nothing",
)
def archive_write_error_removes_nothing(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "s0", "s1", "s2")
    oracle.put_record("k", make_record("s1", usage=["s2"]))
    directory = _find_archive_directory(oracle)
    moved = directory.rename(case.location.with_name(f"{case.location.name}-archives"))
    directory.touch()
    case.add_note(f"a file replaces the directory {directory.relative_to(case.location)}")
    try:
        returned = removal.apply(oracle.store, "k", oracle.records["k"], NEXT_RECORD)
    except BackendError:
        returned = None
    finally:
        was_blocked = directory.is_file()
        if was_blocked:
            directory.unlink()
            moved.rename(directory)
    if not was_blocked:
        raise Unsupported("the store removed the file that blocked its archive directory")
    if returned is None:
        oracle.check_state(f"{removal.operation} could write no archive and raised, but")
        oracle.remove_record(removal, "k", archives=["s1", "s2"])
        return
    require(returned, f"{removal.operation} could write no archive, yet it did not raise")
    oracle.check_removal(removal, returned, removed=["k"], archives=["s1", "s2"])
    raise Unsupported("the store wrote its archives elsewhere")


def _find_archive_directory(oracle: RemovalOracle) -> Path:
    """Make one archive, and return the archive directory that it creates."""
    location = oracle.case.location

    def list_directories() -> set[Path]:
        return {directory for file, _ in list_files(location) for directory in file.parents}

    oracle.put_record("first", make_record("s0", day=0))
    before = list_directories()
    oracle.remove_record(DELETE, "first", archives=["s0"])
    new = sorted(directory for directory in list_directories() - before if directory != location)
    if not (matches := [directory for directory in new if "archiv" in directory.name.lower()]):
        raise Unsupported("the store has no archive directory under its location")
    return matches[0]

"""Every kind of write is visible to another handle, and survives a process kill."""

from collections.abc import Callable
from contextlib import suppress

from sessiontck.conformance.faults.kill import Kill
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.kit import Unsupported, assert_json_equal, check, try_call
from sessiontck.conformance.suites.rows.support import (
    RowsCase,
    make_blob,
    make_entries,
    make_entry,
    make_rows,
    make_session,
    make_stored_session,
    make_workspace,
)
from sessiontck.spec.contracts.rows import FullRowStore

_WRITES: dict[str, Callable[[FullRowStore], object]] = {
    "workspace": lambda store: store.upsert_workspace(make_workspace("w")),
    "session": lambda store: store.create_session(make_session("s", title="aaa")),
    "entry": lambda store: store.append_entry("s", make_entry("e0")),
    "touch": lambda store: store.touch_session("s", "e0", 20, title="bbb"),
    "blob": lambda store: store.put_blobs([make_blob("[]")]),
    "deletion": lambda store: store.delete_session("s"),
}


def _assert_written(store: FullRowStore, completed: list[str]) -> None:
    exists = "session" in completed and "deletion" not in completed
    count = int(exists and "entry" in completed)
    row = make_stored_session("s", title="aaa", entryCount=count)
    row |= {"title": "bbb", "leafId": "e0"} if "touch" in completed else {}
    workspace_row = make_workspace("w") if "workspace" in completed else None
    assert_json_equal(store.get_workspace("w"), workspace_row)
    assert_json_equal(store.get_session("s"), row if exists else None)
    assert_json_equal(store.list_sessions("default"), [row] * exists)
    assert_json_equal(store.list_recent_session_ids("default", 9), ["s"] * count)
    assert_json_equal(store.get_entry_count("s"), count)
    assert_json_equal(store.count_entries_by_type("s", "message"), count)
    assert_json_equal(store.load_entries_by_ids("s", ["e0"]), make_rows("s", make_entries(count)))
    contents = list(store.get_blobs([make_blob("[]")["hash"]]).values())
    assert_json_equal(contents, ["[]"] * ("blob" in completed))


@check("rows.writes-shared", needs=["shared"])
def second_handle_sees_every_kind_of_write(case: RowsCase) -> None:
    writer, reader = case.open(), case.open()
    completed: list[str] = []
    _assert_written(reader, completed)
    for kind, write in _WRITES.items():
        write(writer)
        completed.append(kind)
        _assert_written(reader, completed)
        try_call(reader.append_entry, "unknown", make_entry("e0"))


@check("rows.writes-survive", needs=["durable", "crash_safe"], profile="standard", in_process=True)
def every_kind_of_write_outlives_a_kill(case: RowsCase) -> None:
    kills = [Kill()] * (len(_WRITES) + 1)
    for trial in iterate_trials(case, kills, _run_next_write, share_location=True):
        _assert_written(case.open(), list(_WRITES)[: trial.index + 1])


def _run_next_write(trial: Trial) -> None:
    case: RowsCase = trial.case
    store = case.open()
    if trial.index < len(_WRITES):
        with trial.inject():
            list(_WRITES.values())[trial.index](store)
    else:
        with suppress(Unsupported), store.transaction(), trial.inject():
            for kind in ("session", "entry", "touch"):
                _WRITES[kind](store)

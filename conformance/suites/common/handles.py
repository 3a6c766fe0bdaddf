"""Second handles, later handles, and handles in other processes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sessiontck.conformance import sample_values
from sessiontck.conformance.harness.files import list_files
from sessiontck.conformance.kit import Case, assert_json_equal, check, try_call
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.support import (
    append_with_new_handle,
    assert_listed,
    assert_sessions,
    assert_tail,
    make_messages,
    read_with_new_handle,
    select_messages,
    try_delete,
    try_list_ids,
    warm_caches,
)
from sessiontck.spec.values import deep_copy

_shared_check = partial(check, "handles.shared", needs=["shared"])


@check("handles.own-location")
def locations_share_nothing(case: Case) -> None:
    view = case.open_view()
    view.append("here", make_messages("first location"))
    view.read_tail("here", 1)
    view.read("here")
    with case.start_trial() as trial:
        case.add_note('another location already has the session "here"')
        other = trial.open_view()
        assert_json_equal(other.read("here"), [])
        assert_json_equal(try_list_ids(other) or [], [])
        other.append("here", make_messages("other location"))
        assert_json_equal(other.read("here"), make_messages("other location"))
    assert_json_equal(view.read("here"), make_messages("first location"))


@_shared_check()
def second_handle_sees_each_write(case: Case) -> None:
    first, second = case.open_view(), case.open_view()
    for count in range(1, 7):
        writer, reader = (first, second) if count % 3 else (second, first)
        warm_caches(reader, "s")
        writer.append("s", make_messages(count))
        assert_tail(reader, "s", make_messages(*range(1, count + 1)), 2)
        assert_json_equal(reader.read("s"), make_messages(*range(1, count + 1)))
    second.append("new", make_messages(1))
    assert_listed(first, ["s", "new"])


@_shared_check()
def handles_take_turns_without_reading(case: Case) -> None:
    first = case.open_view()
    first.append("s", make_messages(1))
    second = case.open_view()
    for number, view in enumerate([second, first, first, second, second, first], 2):
        view.append("s", make_messages(number))
    first.append("of-first", make_messages(1))
    second.append("of-second", make_messages(2))
    case.close(second)
    first.append("s", make_messages(8))
    sessions = {"s": make_messages(*range(1, 9))}
    sessions |= {"of-first": make_messages(1), "of-second": make_messages(2)}
    assert_listed(assert_sessions(case, first, sessions), sessions)


@_shared_check(name="idle_calls_shut_nobody_out")
def noop_calls_hold_no_lock(case: Case) -> None:
    """A no-op call may return without ending its transaction."""
    first, second = case.open_view(), case.open_view()
    first.append("s", make_messages(0))
    noop_calls: list[Callable[[], object]] = [
        partial(first.append, "s", []),
        partial(try_delete, first, "absent"),
        partial(first.read_tail, "s", 0),
    ]
    for number, noop_call in enumerate(noop_calls, 1):
        try_call(noop_call)
        second.append("s", make_messages(number))
        assert_json_equal(first.read("s"), make_messages(*range(number + 1)))


@_shared_check()
def closing_an_old_handle_undoes_nothing(case: Case) -> None:
    old, new = case.open_view(), case.open_view()
    old.append("s", make_messages(1))
    new.append("s", make_messages(2))
    case.close(old)
    assert_sessions(case, new, {"s": make_messages(1, 2)})


@_shared_check()
def write_in_the_same_clock_tick_is_seen(case: Case) -> None:
    reader, writer = case.open_view(), case.open_view()
    writer.append("s", make_messages("aaa"))
    warm_caches(reader, "s")
    with _preserve_file_times(case):
        writer.append("s", make_messages("bbb"))
    assert_json_equal(reader.read("s"), make_messages("aaa", "bbb"))


@_shared_check(each={"as-long": 1, "longer": 3})
def session_made_anew_is_seen(case: Case, count: int) -> None:
    reader, writer = case.open_view(), case.open_view()
    writer.append("s", make_messages("aaa"))
    warm_caches(reader, "s")
    with _preserve_file_times(case):
        writer.delete("s")
        writer.append("s", make_messages("bbb") * count)
    assert_json_equal(reader.read("s"), make_messages("bbb") * count)


@contextmanager
def _preserve_file_times(case: Case) -> Iterator[None]:
    """Restore the files' timestamps after the block, to simulate a coarse clock."""
    before = list(list_files(case.location))
    yield
    for path, status in before:
        with suppress(OSError):
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    case.add_note("the files' modification times are restored")


@_shared_check(needs=["shared", "processes", "durable"], profile="standard", in_process=True)
def write_of_another_process_is_seen(case: Case) -> None:
    view = case.open_view()
    with start_child(case) as other:
        for number in (1, 3):
            view.append("s", make_messages(number))
            warm_caches(view, "s")
            other.call(append_with_new_handle, "s", make_messages(number + 1))
            assert_json_equal(view.read("s"), make_messages(*range(1, number + 2)))
        if other.call(_delete_with_new_handle, "s"):
            view.append("s", make_messages("afresh"))
            assert_json_equal(other.call(read_with_new_handle, "s"), make_messages("afresh"))


@check("handles.durable", needs=["durable"])
def sessions_outlive_their_handles(case: Case) -> None:
    for number in range(1, 4):
        view = case.open_view()
        view.append("s", make_messages(number, -number))
        view.append(f"only-{number}", make_messages(number))
        case.close(view)
        case.close(case.open_view())
    view = case.open_view()
    assert_json_equal(view.read("s"), make_messages(1, -1, 2, -2, 3, -3))
    assert_json_equal(view.read("only-1"), make_messages(1))
    assert_listed(view, ["s", "only-1", "only-2", "only-3"])


@check("handles.durable", on="transcript", needs=["durable"])
def session_left_in_mid_turn_is_resumed_as_it_was(case: Case) -> None:
    """Some stores treat an unfinished turn as crash damage, and repair it on open."""
    view, messages = case.open_view(), select_messages(case, sample_values.UNFINISHED)
    for count, message in enumerate(messages, 1):
        view.append("s", [deep_copy(message)])
        view = case.reopen(view)
        assert_json_equal(view.read("s"), messages[:count])


@check("handles.durable", needs=["durable"], profile="standard", in_process=True)
def sessions_outlive_their_process(case: Case) -> None:
    for number in (1, 3):
        with start_child(case) as other:
            other.call(append_with_new_handle, "s", make_messages(number))
        append_with_new_handle(case, "s", make_messages(number + 1))
    with start_child(case) as other:
        assert_json_equal(other.call(read_with_new_handle, "s"), make_messages(1, 2, 3, 4))


def _delete_with_new_handle(case: Case, session_id: str) -> bool:
    return try_delete(case.open_view(), session_id)

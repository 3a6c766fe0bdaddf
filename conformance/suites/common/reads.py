"""Reads have no side effects."""

from contextlib import suppress

from sessiontck.conformance.harness.runtime import Cancelled
from sessiontck.conformance.kit import Case, assert_json_equal, assert_same_items, check, get_handle
from sessiontck.conformance.suites.common.support import (
    assert_sessions,
    make_messages,
    try_list_ids,
)


@check("reads.absent")
def absent_session_reads_as_empty(case: Case) -> None:
    view = case.open_view()
    for _ in range(2):
        assert_json_equal(view.read("absent"), [])
        assert_json_equal(view.read_tail("absent", 3) or [], [])
        view.append("other", make_messages("one"))


@check("reads.change-nothing")
def reading_creates_no_session(case: Case) -> None:
    view = case.open_view()
    view.read("absent")
    view.read_tail("also-absent", 3)
    view.append("s", make_messages("one"))
    assert_same_items(view.list_ids(), ["s"])
    assert_same_items(case.reopen(view).list_ids(), ["s"])


@check("reads.change-nothing")
def reading_leaves_the_session_whole(case: Case) -> None:
    view = case.open_view()
    view.append("s", make_messages(1, 2, 3))
    view = case.reopen(view)
    for count in (1, 0, 2):
        view.read_tail("s", count)
        try_list_ids(view)
        assert_json_equal(view.read("s"), make_messages(1, 2, 3))
    view.read_tail("s", 1)
    view.append("s", make_messages(4))
    assert_sessions(case, view, {"s": make_messages(1, 2, 3, 4)})


@check("reads.change-nothing")
def cancelled_read_answers_no_later_call(case: Case) -> None:
    view = case.open_view()
    view.append("a", make_messages("of a"))
    view.append("b", make_messages("of b"))
    for iterations in (1, 2, 5) if get_handle(view).is_async else ():
        get_handle(view).cancel_next(iterations, 0, writes=False)
        with suppress(Cancelled):
            view.read("a")
        assert_json_equal(view.read("b"), make_messages("of b"))
    assert_json_equal(view.read("a"), make_messages("of a"))

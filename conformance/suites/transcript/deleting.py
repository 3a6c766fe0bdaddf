"""Deleting a session."""

from sessiontck.conformance.kit import assert_json_equal, check
from sessiontck.conformance.suites.common.support import (
    assert_listed,
    assert_sessions,
    make_large_messages,
    make_messages,
    try_list_ids,
)
from sessiontck.conformance.suites.transcript.view import TranscriptCase

_READS = {"reads": True, "writes-blind": False}


@check("transcript.delete")
def delete_removes_that_session_only(case: TranscriptCase) -> None:
    view = case.open_view()
    for session_id in ("s", "s1", "other"):
        view.append(session_id, make_messages("the same everywhere"))
    view.read("s")
    view.read_tail("s", 1)
    view.delete("s")
    assert_json_equal(view.read_tail("s", 1), [])
    kept = make_messages("the same everywhere")
    assert_sessions(case, view, {"s": [], "s1": kept, "other": kept})


@check("transcript.delete")
def delete_spares_a_large_message_that_another_session_has(case: TranscriptCase) -> None:
    """A store may deduplicate large content across sessions by its hash."""
    view = case.open_view()
    for session_id in ("s", "fork"):
        view.append(session_id, make_large_messages(case, "AAAA"))
    view.delete("s")
    assert_sessions(case, view, {"s": [], "fork": make_large_messages(case, "AAAA")})


@check("transcript.delete")
def delete_removes_a_long_session_whole(case: TranscriptCase) -> None:
    view = case.open_view()
    # Long in messages and in bytes, for a store that has pages, or rotates its files.
    for count in (400, 400, 400, 1, 1):
        view.append("s", make_messages(*["x" * 1000] * count))
    view = case.reopen(view)
    view.delete("s")
    assert_sessions(case, view, {"s": []})


@check("transcript.delete")
def deleting_what_is_absent_is_no_error(case: TranscriptCase) -> None:
    view = case.open_view()
    view.delete("absent")
    view.append("s", make_messages("one"))
    view.append("twice", make_messages("one"))
    for session_id in ("absent", "twice", "twice"):
        view.delete(session_id)
    view.append("absent", make_messages("here now"))
    assert_sessions(case, view, {"s": make_messages("one"), "absent": make_messages("here now")})


@check("transcript.delete-afresh", name="deleted_id_starts_afresh")
def deleted_id_is_reusable(case: TranscriptCase) -> None:
    view = case.open_view()
    view.append("s", make_messages("old", "older", "oldest"))
    for text in ("old", "new"):
        view.delete("s")
        view.append("s", make_messages(text))
        assert_json_equal(view.read_tail("s", 2), make_messages(text))
        assert_json_equal(try_list_ids(view) or ["s"], ["s"])
        view = assert_sessions(case, view, {"s": make_messages(text)})


@check("transcript.delete-afresh")
def new_session_inherits_nothing_from_a_deleted_one(case: TranscriptCase) -> None:
    view = case.open_view()
    view.append("kept", make_messages("kept"))
    view.append("gone", make_messages("secret", "secret"))
    view.append("newest", make_messages("secret"))
    view.delete("gone")
    view.append("new", make_messages("one"))
    view.delete("newest")
    view.delete("new")
    view.append("newer", make_messages("two"))
    expected = {"kept": make_messages("kept"), "newer": make_messages("two"), "gone": [], "new": []}
    assert_sessions(case, view, expected)


@check(
    "transcript.delete-afresh", needs=["shared"], each=_READS, name="old_handle_starts_afresh_too"
)
def old_handle_sees_the_delete(case: TranscriptCase, reads: bool) -> None:
    old, other = case.open_view(), case.open_view()
    old.append("s", make_messages("old", "older"))
    old.append("kept", make_messages("kept"))
    old.read("s")
    try_list_ids(old)
    other.delete("s")
    if reads:
        assert_json_equal(try_list_ids(old) or ["kept"], ["kept"])
        assert_json_equal(old.read("s"), [])
    old.append("s", make_messages("new"))
    assert_json_equal(other.read("s"), make_messages("new"))
    assert_listed(other, ["s", "kept"])
    case.close(other)
    assert_sessions(case, old, {"s": make_messages("new")})

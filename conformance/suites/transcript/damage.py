"""Reading a damaged session raises, instead of returning fewer messages."""

from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    View,
    assert_json_equal,
    assert_raises,
    check,
    require,
    try_call,
)
from sessiontck.conformance.suites.common import corruption
from sessiontck.conformance.suites.common.support import make_messages, try_delete, try_list_ids
from sessiontck.conformance.suites.transcript.view import TranscriptCase
from sessiontck.spec.contracts.transcript import FullTranscriptStore


def _open_damaged_store(case: TranscriptCase) -> View[FullTranscriptStore]:
    """Return a view of the sessions a, b and c, where reading b raises."""
    corruption.require_damage_hook(case)
    view = case.open_view()
    for number in (1, 2, 3):
        for session_id in "abc":
            view.append(session_id, make_messages(f"{session_id}{number}"))
    view = case.make_view(corruption.damage_and_reopen(case, view.store, "b"))
    with suppress(BackendError):
        assert_json_equal(view.read("b"), make_messages("b1", "b2", "b3"), "the damaged session")
        raise corruption.make_no_damage_error()
    return view


@check("transcript.damage")
def damage_stays_until_it_is_deleted(case: TranscriptCase) -> None:
    view = _open_damaged_store(case)
    with assert_raises():
        view.read("b")
    with suppress(BackendError):
        tail = view.read_tail("b", 3)
        assert_json_equal(tail, make_messages("b1", "b2", "b3"), "the damaged tail")
    try_call(view.append, "b", make_messages("b4"))
    try_call(view.append, "a", make_messages("a4"))
    view = case.reopen(view)
    with assert_raises():
        view.read("b")
    if try_delete(view, "b"):
        view.append("b", make_messages("new"))
        assert_json_equal(view.read("b"), make_messages("new"))


@check("transcript.damage")
def damage_spares_the_other_sessions(case: TranscriptCase) -> None:
    view = _open_damaged_store(case)
    if (ids := try_list_ids(view)) is not None:
        require({"a", "c"} <= set(ids), "the listing lacks an intact session")
    view.append("c", make_messages("c4"))
    assert_json_equal(view.read("a"), make_messages("a1", "a2", "a3"))
    assert_json_equal(view.read("c"), make_messages("c1", "c2", "c3", "c4"))

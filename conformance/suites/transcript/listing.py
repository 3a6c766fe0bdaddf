"""Listing the sessions."""

from sessiontck.conformance.kit import assert_same_items, check
from sessiontck.conformance.suites.common.support import make_messages, try_delete
from sessiontck.conformance.suites.transcript.view import TranscriptCase


@check("transcript.list")
def each_session_is_listed_once(case: TranscriptCase) -> None:
    view = case.open_view()
    assert_same_items(view.list_ids(), [])
    for session_id in ("b", "a", "b", "agent:main.v2"):
        view.append(session_id, make_messages("one", "two"))
    assert_same_items(view.list_ids(), ["a", "b", "agent:main.v2"])
    assert_same_items(case.reopen(view).list_ids(), ["a", "b", "agent:main.v2"])


@check("transcript.list")
def listing_follows_deletes(case: TranscriptCase) -> None:
    view = case.open_view()
    for session_id in ("a", "b"):
        view.append(session_id, make_messages("one"))
    view.list_ids()
    view.delete("a")
    assert_same_items(view.list_ids(), ["b"])
    view.append("a", make_messages("again"))
    try_delete(view, "b")
    assert_same_items(case.reopen(view).list_ids(), ["a"])


@check("transcript.list")
def listing_crosses_pages(case: TranscriptCase) -> None:
    """Past 100 sessions in the quick profile, and past 1,000 in the others."""
    view = case.open_view()
    view.list_ids()
    ids = [f"s{number}" for number in range(case.select_by_profile(105, 1030, 2100))]
    for session_id in case.iterate_within_budget(ids, f"creating {len(ids):,} sessions"):
        view.append(session_id, make_messages(session_id))
    assert_same_items(view.list_ids(), ids)
    # A store that retains a limited number of sessions has evicted the first by now.
    assert_same_items(view.read("s0"), make_messages("s0"))

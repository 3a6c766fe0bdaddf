"""The reference session beyond the checks: its own choices, bad input, threads, invariants."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from random import Random

import pytest

from sessiontck.adapters.memory import delete_location, open_session_store
from sessiontck.conformance.suites.session.support import (
    copy_state,
    make_entry,
    make_message,
    make_metadata,
)
from sessiontck.reference.paging import paginate
from sessiontck.reference.session import Session, SessionStore, tree
from sessiontck.reference.session.message_bytes import estimate_message_content_bytes
from sessiontck.spec.contracts import session as contract
from sessiontck.spec.errors import Conflict, InvalidInput
from sessiontck.spec.validation import get_validator


def make_session(*texts, **options):
    session = Session("s", **options)
    for text in texts:
        session.append(make_message(text))
    return session


def restore_session(entries, leaf=None):
    session = Session("s")
    session.restore_entries(entries, make_metadata(entries), leaf)
    return session


@pytest.mark.requirement("session.constants")
def test_constants():
    assert make_session().to_snapshot()["version"] == 1
    assert SessionStore().list_sessions_paginated({"page": 0})["pageSize"] == 20
    assert (contract.SESSION_MAX, contract.SESSION_IDLE_TIMEOUT_MS) == (50, 1_800_000)


BAD_CALLS = [
    ("append", {"score": float("nan")}),
    ("append", {"tools": {"a"}}),
    ("append", {1: "key"}),
    ("compact", None, 1),
    ("compact", "s", True),
    ("record_compaction", "s", make_message("not in a list")),
    ("record_compaction", "s", [b"bytes"]),
    ("cap_stored_history", -1),
    ("cap_stored_history_by_bytes", None),
    ("would_trim_touch_active_context", 1.5),
    ("set_title", "t", "user"),
    ("set_title", None, "ai"),
    ("set_archived", 1),
    ("set_pinned", True, 7),
    ("set_tags", "work"),
    ("add_tag", ["work"]),
    ("set_turn_count", -1),
    ("set_input_history", [1]),
    ("set_drafts", [{"id": "d"}]),
    ("restore_entries", [{"type": "label"}], make_metadata([])),
    ("restore_entries", [], {}),
    ("restore_entries", [make_entry("a", None)] * 2, make_metadata([])),
    ("restore_entries", [make_entry("a", "a"), make_entry("b", None)], make_metadata([])),
]


@pytest.mark.requirement("session.bad-input")
@pytest.mark.parametrize("call", BAD_CALLS, ids=lambda call: call[0])
def test_bad_input_is_refused_and_changes_nothing(call):
    session = make_session("a", "b")
    before = copy_state(session)
    with pytest.raises(InvalidInput):
        getattr(session, call[0])(*call[1:])
    assert copy_state(session) == before
    assert session.get_drafts() is None


def test_a_predicate_that_raises_changes_nothing():
    def raise_error(_):
        raise KeyError

    session = make_session("a")
    session.record_compaction("a", [make_message("a")])
    session.append(make_message("b"))
    session.set_replacement_strip_eligibility(raise_error)
    before = copy_state(session)
    for call in (
        lambda: session.record_compaction("b", []),
        lambda: session.cap_stored_history(1, raise_error),
        lambda: session.clear_context(purge=True),
    ):
        with pytest.raises(KeyError):
            call()
        assert copy_state(session) == before


def test_session_copies_its_arguments():
    message = make_message("a")
    session = make_session()
    session.append(message)
    session.record_compaction("s", [message])
    message["content"] = "changed later"
    assert session.messages() == session.build_context()["messages"] == [make_message("a")]


def test_the_deepest_message_that_is_accepted_can_be_restored():
    message = {}
    for _ in range(199):
        message = {"a": message}
    session = make_session()
    session.record_compaction("s", [message])
    assert restore_session(session.entries()).build_context()["messages"] == [message]
    with pytest.raises(InvalidInput, match="200"):
        session.append({"a": message})


def test_an_id_source_that_repeats_is_a_conflict():
    session = make_session("a", new_id=lambda: "same")
    with pytest.raises(Conflict):
        session.append(make_message("b"))
    assert session.messages() == [make_message("a")]


def test_only_a_new_entry_moves_the_last_active_time():
    session = make_session("a", clock=count().__next__)
    session.set_pinned(True)
    session.set_title("t", "ai")
    session.branch(session.leaf_id)
    session.remove_last()
    assert session.metadata()["lastActiveAt"] == 1


def test_a_cap_that_cannot_align_is_limited_but_not_oversized():
    session = make_session("a")
    session.compact("a", 1)
    session.append(make_message("orphan"))
    result = session.cap_stored_history(1, lambda message: False)
    assert (result["boundaryLimited"], result["activeOversized"]) == (True, False)


def test_cap_keeps_context_stored_before_its_compaction():
    compaction = {"type": "compaction", "id": "c", "summary": "", "compactedCount": 1}
    entries = [make_entry("a", "c"), {**compaction, "timestamp": 1}, make_entry("b", "a")]
    assert restore_session(entries).cap_stored_history(0)["removedCount"] == 0


def test_fork_inherits_title_and_tags_but_not_archived_or_pinned():
    store = SessionStore(clock=count(10).__next__)
    source = store.create_session("s")
    source.set_title("Plan", "custom")
    source.add_tag("work")
    source.set_archived(True)
    source.set_pinned(True, "top")
    assert store.fork_session("s").metadata() == make_metadata(
        [], createdAt=11, lastActiveAt=11, tags=["work"], title="Plan", titleSource="custom"
    ) | {"parentSessionId": "s", "forkPoint": 0}


def test_constructor_sets_parent_and_fork_point():
    metadata = Session("s", "parent", 0).metadata()
    assert (metadata["parentSessionId"], metadata["forkPoint"]) == ("parent", 0)


def test_handles_on_one_location_share_their_sessions(tmp_path):
    created = open_session_store(tmp_path).create_session("s")
    assert open_session_store(tmp_path, clock=int).get_session("s") is created
    delete_location(tmp_path)
    assert open_session_store(tmp_path).get_session("s") is None


def test_threads_append_to_one_branch():
    session, interval = make_session(), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(session.append, [make_message(str(n)) for n in range(1000)]))
    finally:
        sys.setswitchinterval(interval)
    assert len(session.messages()) == session.message_count == 1000


@pytest.mark.parametrize(
    ("message", "size"),
    [(None, 0), ("text", 0), ({"content": [7, {"text": 7}]}, 0), ({"content": "\ud83d"}, 1)],
)
def test_malformed_messages_have_an_estimate(message, size):
    assert estimate_message_content_bytes(message) == size


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_ties_are_paged_by_id(order):
    tied = dict.fromkeys("bca", make_metadata([]))
    assert paginate(tied, {"page": 0, "order": order, "pageSize": 2})["items"] == ["a", "b"]


@pytest.mark.parametrize("options", [{}, {"page": -1}, {"page": 0, "page_size": 5}, None])
def test_bad_page_options_are_refused(options):
    with pytest.raises(InvalidInput):
        paginate({}, options)


def test_cycle_detection_matches_brute_force():
    random = Random(1)
    for _ in range(500):
        parents = {id: random.choice([None, "gone", *"abcdef"]) for id in "abcdef"}
        cycles = set()
        for id in parents:
            path = [id]
            for _ in range(12):
                path.append(parents.get(path[-1]))
            cycles |= {frozenset(path[6:])} if path[-1] else set()
        errors = [
            error for error in tree.find_errors(list(parents.items())) if error.kind == "cycle"
        ]
        assert len(errors) == len(cycles)
        assert all(any("abcdef"[error.position] in cycle for cycle in cycles) for error in errors)


def test_traversal_rejects_cycle():
    with pytest.raises(InvalidInput, match="cycle"):
        tree.list_branch(tree.index_entries([make_entry("a", "b"), make_entry("b", "a")]), "a")


@pytest.mark.parametrize("seed", range(30))
def test_random_histories_keep_the_invariants(seed):
    random, session = Random(seed), make_session("first", new_id=map(str, count()).__next__)
    session.set_replacement_strip_eligibility(lambda _: random.random() < 0.7)

    def check_cap():
        before = session.build_context()
        cap_history = random.choice(
            [session.cap_stored_history, session.cap_stored_history_by_bytes]
        )
        cap_history(random.randrange(12), lambda _: random.random() < 0.6)
        assert "summary" not in before or session.build_context() == before

    def check_purge():
        before = session.build_context(), session.visible_messages()
        session.purge_cleared_history()
        assert (session.build_context(), session.visible_messages()) == before
        assert session.purge_cleared_history()["removedCount"] == 0

    steps = [
        *[lambda: session.append(make_message("x" * random.randrange(4)))] * 5,
        lambda: session.compact("s", 1),
        lambda: session.record_compaction("s", [make_message("kept")]),
        lambda: session.entries() and session.branch(random.choice(session.entries())["id"]),
        session.clear_context,
        session.remove_last,
        check_cap,
        check_purge,
    ]
    for _ in range(80):
        with suppress(InvalidInput):
            random.choice(steps)()
        snapshot, copy = session.to_snapshot(), Session("copy")
        assert get_validator("live-snapshot").find_error(snapshot) is None
        # A restore recounts, and refuses a stripped active compaction.
        copy.restore_entries(snapshot["entries"], snapshot["metadata"], snapshot.get("leafId"))
        assert copy_state(copy) == copy_state(session)
        assert copy.estimated_content_bytes == session.estimated_content_bytes

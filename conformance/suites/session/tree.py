"""Tree checks that vectors cannot express: generated ids, timestamps, depth and cost."""

from collections.abc import Callable
from functools import partial
from itertools import count

from sessiontck.conformance.kit import Unsupported, assert_json_equal, check, require, try_call
from sessiontck.conformance.suites.common.columns import require_milliseconds
from sessiontck.conformance.suites.common.timestamps import (
    make_future_entries,
    make_future_metadata,
)
from sessiontck.conformance.suites.session.line_counter import count_lines
from sessiontck.conformance.suites.session.support import (
    SessionCase,
    add_two_branches,
    assert_counters,
    assert_fields,
    copy_state,
    copy_views,
    create_session,
    get_leaf_id,
    make_chain,
    make_entry,
    make_message,
    make_metadata,
    pick_keys,
    require_session,
    restore_session,
)
from sessiontck.spec.contracts.session import LiveSession
from sessiontck.spec.values import JsonObject, deep_copy

_LINE_LIMIT = 500_000
_COUNTERS = ("message_count", "estimated_content_bytes")
_MISSING_LEAVES = {"none": None, "unknown": "gone"}

_MESSAGES: list[JsonObject] = [
    make_message("again"),
    make_message("again"),
    {},
    {"role": "assistant", "content": None, "flags": [False, 0, "", [], {}], "cost": 0.1},
    {"id": "mine", "parentId": "other", "type": "clear", "timestamp": -1, "summary": "no"},
    make_message(" \ufeffe\u0301\u2028\r\n\U0001f600 "),
]


@check("session.append")
def each_message_is_a_child_of_the_last(case: SessionCase) -> None:
    session = create_session(case)
    leaves = []
    for message in _MESSAGES:
        session.append(deep_copy(message))
        leaves.append(session.leaf_id)
    require(len(set(leaves)) == len(leaves), "two entries have the same id")
    parents = [{}, *({"parentId": leaf} for leaf in leaves)]
    expected = [
        {"type": "message", "id": leaf, **parent, "message": message}
        for leaf, parent, message in zip(leaves, parents, _MESSAGES, strict=False)
    ]
    assert_json_equal([pick_keys(entry, expected[-1]) for entry in session.entries()], expected)
    assert_json_equal(session.messages(), _MESSAGES)


@check("session.append")
def appending_after_a_cap_or_a_restore_reuses_no_id(case: SessionCase) -> None:
    first = create_session(case)
    used_ids = []
    for text in "abcd":
        first.append(make_message(text))
        used_ids.append(first.leaf_id)
    first.cap_stored_history(2)
    first.append(make_message("e"))
    require(first.leaf_id not in used_ids, "a new entry has the id of an earlier one")
    used_ids.append(first.leaf_id)
    with case.start_trial() as trial:
        second = restore_session(trial, first.entries(), first.leaf_id)
        second.append(make_message("f"))
        require(second.leaf_id not in used_ids, "a new entry has the id of one that was restored")


@check("session.injected")
def times_come_from_the_clock(case: SessionCase) -> None:
    now = 0
    session = require_session(case.open(clock=lambda: now).create_session("s"))
    assert_json_equal(session.metadata()["createdAt"], 0, "createdAt")
    now = 500
    session.append(make_message("a"))
    assert_fields(session.metadata(), createdAt=0, lastActiveAt=500)
    now = 400  # A clock can step back, which must not affect the order.
    session.append(make_message("b"))
    session.compact("a and b", 2)
    now = 600
    session.record_compaction("nothing", [])
    session.clear_context()
    timestamps = [entry["timestamp"] for entry in session.entries()]
    assert_json_equal(timestamps, [500, 400, 400, 600, 600], "the list of timestamps")


@check("session.injected")
def times_are_in_milliseconds(case: SessionCase) -> None:
    session = create_session(case)
    session.append(make_message("a"))
    for field in ("createdAt", "lastActiveAt"):
        require_milliseconds(session.metadata()[field], field)
    for entry in session.entries():
        require_milliseconds(entry["timestamp"], "the timestamp")


@check("session.injected")
def entry_ids_come_from_the_id_source(case: SessionCase) -> None:
    numbers = count()
    store = case.open(new_id=lambda: f"given-{next(numbers)}")
    add_two_branches(require_session(store.create_session("s")))
    fork = require_session(store.fork_session("s", "fork"))
    fork.compact("all", 1)
    for entry in fork.entries():
        require(entry["id"].startswith("given-"), f"new_id never returned {entry['id']!r}")


@check("session.deep", profile="standard")
def a_long_branch_is_walked_whole(case: SessionCase) -> None:
    store = case.open()
    ids = [f"m{number}" for number in range(9_999)]
    messages = [*map(make_message, ids), make_message("last")]
    session = require_session(store.create_session("s"))
    session.restore_entries(entries := make_chain(ids), make_metadata(entries), ids[-1])
    session.append(make_message("last"))
    session.branch(get_leaf_id(session))
    assert_json_equal(session.messages(), messages)
    assert_json_equal(session.visible_messages(), messages)
    fork = require_session(store.fork_session("s", "fork"))
    assert_json_equal(fork.build_context(), {"messages": messages})
    assert_json_equal(fork.cap_stored_history(1_001)["removedCount"], 8_999, "removedCount")
    assert_json_equal(fork.messages(), messages[-1_001:])
    session.clear_context()
    assert_json_equal(session.purge_cleared_history()["removedCount"], 10_000, "removedCount")


_CYCLES = {
    "own-parent": [("a", "a")],
    "pair": [("a", "b"), ("b", "a")],
    "above-the-leaf": [("a", "c"), ("b", "a"), ("c", "b"), ("d", "c")],
}


@check("session.cycles", each=_CYCLES)
def a_cycle_is_refused(case: SessionCase, links: list[tuple[str, str]]) -> None:
    session = create_session(case)
    entries = [make_entry(id, parent) for id, parent in links]
    restore = partial(session.restore_entries, entries, make_metadata(entries), links[-1][0])
    if _try_with_line_limit(restore):
        for operation in ("branch_entries", "messages", "visible_messages", "build_context"):
            has_returned = _try_with_line_limit(getattr(session, operation))
            require(not has_returned, f"{operation} returned, but must raise an exception")


def _try_with_line_limit(call: Callable[[], object]) -> bool:
    # Limited, because traversing a cycle would exhaust memory long before the timeout.
    results = []
    lines = count_lines(lambda: results.append(try_call(call)), _LINE_LIMIT)
    require(lines < _LINE_LIMIT, "the call loops forever on the cycle, so the kit aborted it")
    return results[0]


@check("session.stripped-stays-inactive", each={"restore": False, "remove-last": True})
def no_fallback_leaf_needs_a_stripped_entry(case: SessionCase, by_removal: bool) -> None:
    """The last entry descends from a stripped compaction. A session may raise, or skip it."""
    stripped = {"type": "compaction", "id": "c", "summary": "lost", "compactedCount": 1}
    entries = [
        make_entry("orphan", "gone"),
        {**stripped, "replacementStripped": True, "timestamp": 1},
        make_entry("last", "c"),
    ]
    if by_removal:
        session = restore_session(case, entries, "orphan")
        try_call(session.remove_last)
    else:
        session = create_session(case)
        try_call(session.restore_entries, entries, make_metadata(entries))
    require(session.leaf_id not in ("c", "last"), "the stripped compaction became active")


@check("session.cap-stops")
def a_cap_stops_at_a_leaf_that_is_a_clear(case: SessionCase) -> None:
    clear = {"type": "clear", "id": "x", "parentId": "a", "timestamp": 1}
    session = restore_session(case, [*make_chain("a"), clear, make_entry("later", "x")], "x")
    session.cap_stored_history(0)
    assert_json_equal([entry["id"] for entry in session.entries()], ["x", "later"], "the entry ids")


@check("session.counters-constant", each={name: name for name in _COUNTERS})
def reading_a_counter_walks_nothing(case: SessionCase, counter: str) -> None:
    def count_read_lines(size: int, read: Callable[[LiveSession], object]) -> int:
        with case.start_trial() as trial:
            session = restore_session(trial, make_chain([str(n) for n in range(size)]))
            line_counts = []
            for _ in range(3):
                session.append(make_message("invalidates any cache"))
                line_counts.append(count_lines(partial(read, session), _LINE_LIMIT))
            return min(line_counts)

    def measure_growth(read: Callable[[LiveSession], object]) -> int:
        return count_read_lines(210, read) - count_read_lines(10, read)

    extra_lines = measure_growth(lambda session: getattr(session, counter))
    require(extra_lines < 100, f"{counter} runs {extra_lines:,} more lines with 200 more messages")
    if measure_growth(lambda session: session.verify_estimated_content_bytes()) < 100:
        raise Unsupported("the session's code does not run in Python, so its lines are not counted")


@check("session.restore")
def a_restored_session_is_the_same(case: SessionCase) -> None:
    store = case.open()
    source = require_session(store.create_session("source"))
    add_two_branches(source)
    source.set_title("Mine", "custom")
    expected = copy_state(source)
    snapshot = deep_copy(source.to_snapshot())
    parts = {name: expected[name] for name in ("entries", "metadata")}
    optional = pick_keys({"version": 1, "id": "source"}, snapshot)
    assert_fields(snapshot, **optional, **parts, leafId=expected["leaf_id"])
    target = require_session(store.create_session("target"))
    target.append(make_message("to be replaced"))
    target.set_pinned(True, "to be replaced")
    replaced = target.leaf_id
    target.restore_entries(snapshot["entries"], snapshot["metadata"], snapshot.get("leafId"))
    assert_json_equal(copy_state(target), expected, "the restored session")
    require(not try_call(target.branch, replaced), "an entry from before the restore remains")


@check("session.restore")
def children_may_be_stored_before_their_parents(case: SessionCase) -> None:
    """This order arises when a session's oldest entries are restored from an archive."""
    root, middle, leaf = make_chain("abc")
    entries = [leaf, make_entry("side", "b"), middle, root]
    session = restore_session(case, entries, "c")
    assert_json_equal(session.entries(), entries)
    assert_json_equal(session.branch_entries(), [root, middle, leaf])
    assert_json_equal(session.build_context(), {"messages": [make_message(id) for id in "abc"]})


@check("session.restore")
def unknown_and_falsy_fields_pass_through(case: SessionCase) -> None:
    entries = [make_entry("a", None) | {"timestamp": 0, "origin": {"via": None}}]
    metadata = make_metadata(entries, createdAt=0, lastActiveAt=0, forkPoint=0, title="", colour=[])
    metadata |= {"archived": False, "config": {"depth": 0, "interactive": False, "theme": ""}}
    session = create_session(case)
    session.restore_entries(deep_copy(entries), deep_copy(metadata), "a")
    assert_fields(session.to_snapshot(), entries=entries, metadata=metadata)


@check("session.restore", name="a_snapshot_does_not_follow_its_session")
def snapshot_ignores_later_writes(case: SessionCase) -> None:
    session = restore_session(case, make_chain("abc"))
    snapshot = session.to_snapshot()
    expected = deep_copy(snapshot)
    session.cap_stored_history(2)
    session.append(make_message("d"))
    assert_json_equal(snapshot, expected, "the snapshot from before the cap and the append")


@check("session.purge", name="a_refusing_predicate_outlasts_a_restore")
def strip_predicate_survives_restore(case: SessionCase) -> None:
    session = create_session(case)
    session.set_replacement_strip_eligibility(lambda _: False)
    session.restore_entries(make_chain("a"), make_metadata(make_chain("a")), "a")
    session.record_compaction("a", [make_message("kept")])
    session.clear_context()
    result = session.purge_cleared_history()
    assert_json_equal(result["strippedReplacements"], 0, "strippedReplacements")


@check("session.snapshot-not-stripped", name="stripping_spares_an_earlier_snapshot")
def stripping_does_not_mutate_snapshot(case: SessionCase) -> None:
    session = create_session(case)
    session.append(make_message("a"))
    session.record_compaction("a", [make_message("kept")])
    snapshot = session.to_snapshot()
    expected = deep_copy(snapshot)
    session.clear_context(purge=True)
    assert_json_equal(snapshot, expected, "the snapshot from before the purge")


@check("session.restore-leaf", each=_MISSING_LEAVES, name="the_last_entry_stands_in_for_the_leaf")
def leaf_defaults_to_last_entry(case: SessionCase, leaf: str | None) -> None:
    entries = [*make_chain("abd"), {**make_entry("c", "a"), "timestamp": 0}]
    session = restore_session(case, entries, leaf)
    assert_json_equal(session.leaf_id, "c")
    assert_json_equal(session.messages(), [make_message("a"), make_message("c")])
    session.restore_entries([], make_metadata([]), leaf)
    assert_fields(copy_views(session), leaf_id=None, entries=[])


@check("session.counters", name="counters_start_again_at_a_restore")
def restore_recomputes_counters(case: SessionCase) -> None:
    store = case.open()
    session = require_session(store.create_session("s"))
    add_two_branches(session)
    assert_counters(session)
    assert_counters(require_session(store.fork_session("s", "fork")))
    case.add_note("a tail window, whose metadata counts messages that were not loaded")
    window = make_chain("xy")
    session.restore_entries(window, make_metadata(window, messageCount=50), "y")
    assert_counters(session)


@check("environment.clock")
def future_entries_are_restored(case: SessionCase) -> None:
    session, entries = case.open().create_session("s"), make_future_entries()
    session.restore_entries(deep_copy(entries), make_future_metadata(entries), entries[-1]["id"])
    messages = [entry["message"] for entry in entries]
    assert_json_equal(session.branch_entries(), entries)
    assert_json_equal(session.messages(), messages)
    assert_json_equal(session.visible_messages(), messages)
    assert_json_equal(session.build_context()["messages"], messages)

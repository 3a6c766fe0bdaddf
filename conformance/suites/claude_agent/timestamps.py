"""Modification times. A store's clock may be coarse, and may be another machine's."""

import time

from sessiontck.conformance.kit import Violation, assert_json_equal, check, require
from sessiontck.conformance.suites.claude_agent.fixtures import (
    MAIN,
    NEIGHBORS,
    PROJECT,
    SUBAGENT,
    Key,
    make_entries,
)
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    append_entries,
    populate_keys,
    skip_if_unimplemented,
)
from sessiontck.spec.contracts.claude_agent import SessionStore

_LISTINGS = {"sessions": "list_sessions", "summaries": "list_session_summaries"}
_MAX_SKEW_MILLISECONDS = 10 * 60 * 1000
# Their sum exceeds the coarsest allowed resolution, 2 seconds.
_DELAYS_SECONDS = (0.003, 0.02, 0.1, 0.4, 0.6, 1.1)


def read_mtimes(store: SessionStore, listing: str, *session_ids: str) -> list[float]:
    mtimes = {row["session_id"]: row["mtime"] for row in getattr(store, listing)(PROJECT)}
    for session_id in session_ids:
        require(session_id in mtimes, f'{listing} omits the session "{session_id}"')
    return [mtimes[session_id] for session_id in session_ids]


def append_until_newest(case: StoreCase, store: SessionStore, listing: str, *ids: str) -> None:
    """Append to the first of `ids` until its mtime exceeds the second's."""
    for delay in _DELAYS_SECONDS:
        case.wait(delay)
        append_entries(store, Key(PROJECT, ids[0]), [{"type": "tag", "tag": str(delay)}])
        appended_mtime, other_mtime = read_mtimes(store, listing, *ids)
        if appended_mtime > other_mtime:
            return
    raise Violation(f'after 2 s of appends to "{ids[0]}", its mtime does not exceed "{ids[1]}"\'s')


@check("claude_agent.mtime", each=_LISTINGS)
def mtime_is_the_write_time_in_milliseconds(case: StoreCase, listing: str) -> None:
    store, start_time = case.open(), time.time()
    timestamps = ["2001-10-01T00:00:00.000Z", "2099-01-01T00:00:00.000Z"] * 12
    session_ids = [f"s{index}" for index in range(len(timestamps))]
    for session_id, timestamp in zip(session_ids, timestamps, strict=True):
        append_entries(store, Key(PROJECT, session_id), [{"type": "user", "timestamp": timestamp}])
    mtimes = read_mtimes(store, listing, *session_ids)
    earliest = start_time * 1000 - _MAX_SKEW_MILLISECONDS
    latest = time.time() * 1000 + _MAX_SKEW_MILLISECONDS
    for mtime in mtimes:
        if not earliest <= mtime <= latest:
            raise Violation(
                "an mtime is not the time of the write in Unix milliseconds",
                expected=f"about {start_time * 1000:.0f}",
                actual=str(mtime),
            )
    if listing == "list_sessions":  # A store may write its summaries later, in any order.
        require(mtimes == sorted(mtimes), "a session that was written later has a smaller mtime")


@check("claude_agent.mtime", each=_LISTINGS)
def append_advances_mtime(case: StoreCase, listing: str) -> None:
    store = case.open()
    populate_keys(store, [MAIN, Key(PROJECT, "t")])
    append_until_newest(case, store, listing, "s", "t")
    append_until_newest(case, case.reopen(store), listing, "t", "s")


@check("claude_agent.mtime", each=_LISTINGS)
def mtime_ignores_reads_and_other_sessions(case: StoreCase, listing: str) -> None:
    store = case.open()
    populate_keys(store, [SUBAGENT, MAIN])
    expected = read_mtimes(store, listing, "s")
    # Once another session is newer, the store's clock has advanced.
    append_until_newest(case, store, listing, "t", "s")
    store.load(MAIN.to_dict())
    populate_keys(store, NEIGHBORS)
    with skip_if_unimplemented():
        for key in NEIGHBORS:
            store.delete(key.to_dict())
    assert_json_equal(read_mtimes(store, listing, "s"), expected, 'the mtime of "s"')
    store = case.reopen(store)
    assert_json_equal(read_mtimes(store, listing, "s"), expected, 'the mtime of "s"')
    append_entries(store, SUBAGENT, make_entries("later"))
    with skip_if_unimplemented():
        store.delete(SUBAGENT.to_dict())
    (mtime,) = read_mtimes(store, listing, "s")
    require(mtime >= expected[0], "a write to a subpath moved the session's mtime back")


@check("claude_agent.summary-mtime")
def summary_is_not_stale_after_append(case: StoreCase) -> None:
    store = case.open()
    for index in range(6):
        append_entries(store, MAIN, make_entries(index))
        store = case.reopen(store) if index == 3 else store
        (session_mtime,), (summary_mtime,) = (
            read_mtimes(store, listing, "s") for listing in _LISTINGS.values()
        )
        require(summary_mtime >= session_mtime, "the summary's mtime is less than the session's")
        case.wait(0.003)

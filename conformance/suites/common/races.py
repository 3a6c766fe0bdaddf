"""Concurrent writers and readers."""

import time
from itertools import count
from typing import NamedTuple

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.concurrency.run import run_concurrently
from sessiontck.conformance.kit import Case, View, assert_json_equal, check, try_call
from sessiontck.conformance.suites.common.callers import record_race
from sessiontck.conformance.suites.common.support import (
    assert_tail,
    is_atomic,
    make_messages,
    try_delete,
)
from sessiontck.conformance.suites.common.tagged_history import TaggedHistory, open_initialized
from sessiontck.reference.models.transcript import MAX_SPLIT_BATCH_SIZE

_READER_COUNT = 4
_POLL_SECONDS = 0.004
_LONG_POLL_SECONDS = 0.15


class RaceWorkload(NamedTuple):
    client_count: int
    round_count: int
    shares_sessions: bool
    long_round_count: int
    """How many of the last rounds have long batches, for a store that commits one in parts."""

    def plan_append(self, writer: int, round_: int) -> tuple[str, int, int]:
        """Session id, batch size and padding. Sessions alternate: shared, private and new."""
        shared = f"shared-{round_ // 20}"
        name = (shared, f"own-{writer}-{round_}", f"new-{round_}", shared, shared)[round_ % 5]
        size, padding = ((1, 0), (3, 0), (1, 0), (3, 9000), (2, 0), (1, 0), (2, 0))[round_ % 7]
        if (left := self.round_count - round_) <= self.long_round_count:
            name, size, padding = f"long-{round_}", (250, 600, 1100)[left - 1], 0
        return name if self.shares_sessions else f"{name}-{writer}", size, padding


@check("races.one-handle", needs=["threads"], profile="standard")
def callers_race_on_one_handle(case: Case) -> None:
    _run_mixed_race(case, "one-handle", 6)


@check("races.handles", needs=["threads", "shared"], profile="standard")
def handles_race_on_threads(case: Case) -> None:
    _run_mixed_race(case, "handles", 4)


@check("races.processes", needs=["processes", "shared"], profile="standard", in_process=True)
def handles_race_in_processes(case: Case) -> None:
    _run_mixed_race(case, "processes", 3)


@check("races.handles", needs=["threads", "shared"], profile="standard")
def handles_come_and_go_during_writes(case: Case) -> None:
    """A store that cleans up as it opens or closes may remove a write that is in progress."""
    record_race(history := TaggedHistory(case), "handles", 2, _append_or_reopen)
    history.verify()


@check("races.handles", on="transcript", needs=["threads", "shared"], profile="standard")
def reader_meets_a_large_write(case: Case) -> None:
    """Even one system call shows its bytes gradually, and a reader may treat them as torn."""
    record_race(history := open_initialized(case), "handles", 2, _append_large_or_poll)
    history.verify()


@check("races.one-handle", needs=["threads"], profile="standard")
def readers_of_one_handle_get_their_own_replies(case: Case) -> None:
    view = case.open_view()
    for number in range(1, _READER_COUNT + 1):
        view.append(f"s{number}", make_messages(*[number] * (number + 2)))
    view.append("common", make_messages(*range(9)))
    run_concurrently(case, _READER_COUNT, _read_own_session, view)


def _run_mixed_race(case: Case, callers: str, client_count: int) -> None:
    history = open_initialized(case)
    view, is_fast = history.view, history.view.appends_in_constant_time
    workload = RaceWorkload(
        client_count,
        case.select_by_profile(0, 240 if is_fast else 120, 900) // client_count,
        (callers != "one-handle" or view.shares_sessions) and history.allows_concurrent_writers(),
        (3 if is_fast else 1) if view.batches else 0,
    )
    record_race(history, callers, client_count, _run_workload, workload)
    history.verify()


def _read_own_session(case: Case, client: ConcurrentClient, view: View) -> None:
    session_id, own = f"s{client.number}", make_messages(*[client.number] * (client.number + 2))
    for _ in case.iterate_until_deadline(case.select_by_profile(0, 20, 100), seconds=2):
        client.start_round()
        assert_json_equal(view.read(session_id), own)
        assert_tail(view, session_id, own, 2)
        client.start_round()
        assert_tail(view, "common", make_messages(*range(9)), client.number)


def _append_or_reopen(history: TaggedHistory, client: ConcurrentClient) -> None:
    case = history.case
    for round_ in case.iterate_until_deadline(case.select_by_profile(0, 64, 200), seconds=2):
        client.start_round()
        if client.number == 1:
            history.try_append("s", round_)
        else:
            deadline = time.monotonic() + _POLL_SECONDS
            while time.monotonic() < deadline:
                try_call(lambda: case.close(case.open()))


def _append_large_or_poll(history: TaggedHistory, client: ConcurrentClient) -> None:
    case = history.case
    for round_ in case.iterate_until_deadline(case.select_by_profile(0, 12, 40), seconds=1.5):
        client.start_pinned_round()
        if client.number == 1:
            history.try_append(f"long-{round_}", round_, 2, 400_000)
        else:
            _poll_session(history, f"long-{round_}", 2)


def _run_workload(history: TaggedHistory, client: ConcurrentClient, workload: RaceWorkload) -> None:
    client_count = workload.client_count
    for round_ in history.case.iterate_until_deadline(workload.round_count, seconds=8):
        session_id, size, padding = workload.plan_append(client.number, round_)
        # One client in turn does not write. The shift gives each of them every kind of round.
        if (round_ + round_ // 5) % client_count != client.number - 1:
            client.start_round()
            history.try_append(session_id, round_, size, padding)
        elif session_id.startswith("own"):
            exists = try_call(history.view.append, session_id, make_messages("to be deleted"))
            client.start_round("delete")
            if exists:
                try_call(try_delete, history.view, session_id)
        else:
            session_id, *_ = workload.plan_append(client.number % client_count + 1, round_)
            is_recorded = size <= MAX_SPLIT_BATCH_SIZE or is_atomic(history.case, history.view)
            client.start_round("poll")
            reader = history if is_recorded else TaggedHistory(history.case, history.store)
            _poll_session(reader, session_id, size * (client_count - 1))
            if not is_recorded:  # Too many partial batches for the checker to search.
                reader.assert_reads_grow()


def _poll_session(history: TaggedHistory, session_id: str, final_length: int) -> None:
    """Read repeatedly: briefly, or for as long as long batches are still arriving."""
    start, operations, results = time.monotonic(), history.operations, []
    for poll_count in count(1):
        index = len(operations)
        tags = history.read(session_id) or []
        results.append((tags, history.read(session_id, last=2)))
        if results[-3:] == [results[-1]] * 3:  # Of equal polls, the first and the last suffice.
            del operations[2 * index - len(operations) : index], results[-1]
        is_arriving = session_id.startswith("long") and len(tags) < final_length
        seconds = _LONG_POLL_SECONDS if is_arriving else _POLL_SECONDS
        if poll_count > 1 and time.monotonic() > start + seconds:
            return

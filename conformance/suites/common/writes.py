"""Writes that do not finish: refused ones, and cancelled ones."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NoReturn

from sessiontck.conformance.harness.runtime import Cancelled
from sessiontck.conformance.kit import (
    Case,
    Unsupported,
    View,
    assert_json_equal,
    check,
    get_handle,
    require,
    try_call,
)
from sessiontck.conformance.suites.common.support import (
    assert_sessions,
    assert_tail,
    is_atomic,
    list_allowed_partial_writes,
    make_messages,
    make_numbered_messages,
    read_one_of,
    try_list_ids,
)
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json


class Unserializable:
    """A non-JSON value that also defeats lenient fallbacks: copying, pickling and `str`."""

    def _raise_error(self, *_: object) -> NoReturn:
        raise TypeError("this value cannot be stored")

    __reduce_ex__ = __deepcopy__ = __str__ = _raise_error

    def __repr__(self) -> str:
        return "<not JSON>"


# The serialiser refuses the first. The others may reach a driver or a database.
_INVALID_VALUES = (Unserializable(), "cut \ud83d", "a\0b")

FailWrite = Callable[[View, str, list[Message]], None]


def iter_write_failures(case: Case) -> Iterator[tuple[Case, FailWrite]]:
    """For each value that the store refuses, yield a new case and a function to fail a write."""
    # The kit's HTTP client would reject a non-JSON value before it reached the server.
    sends_objects = case.adapter.in_process and case.has_guarantee("any_json")
    values = _INVALID_VALUES if sends_objects else _INVALID_VALUES[1:]
    with case.start_trial() as probe:
        view = probe.open_view()
        refused = [
            value
            for number, value in enumerate(values)
            if not try_call(view.append, f"s{number}", make_messages(value))
        ]
    if not refused:
        raise Unsupported("the store accepts each invalid value that can be sent")
    for value in refused:
        with case.start_trial() as trial:
            yield trial, partial(_fail_write, value)


def _fail_write(value: Json, view: View, session_id: str, before: list[Message]) -> None:
    if try_call(view.append, session_id, [*before, *make_messages(value, "behind")]):
        raise Unsupported("the store accepts in a batch what it refuses alone")


@check("writes.refused", each={"at-once": 0, "midway": 2, "late": 1400})
def refused_write_changes_nothing(case: Case, valid_count: int) -> None:
    for trial, fail_write in iter_write_failures(case):
        view = trial.open_view()
        count = valid_count if view.batches else min(valid_count, 20)
        view.append("s", make_messages("first"))
        view.append("other", make_messages("first"))
        fail_write(view, "s", make_numbered_messages(0, count))
        batch = make_numbered_messages(0, count + 1)
        outcomes = list_allowed_partial_writes(case, view, batch, whole=False)
        stored = read_one_of(view, "s", (make_messages("first") + outcome for outcome in outcomes))
        view.append("s", make_messages("next"))
        assert_tail(view, "s", stored + make_messages("next"), 2)
        expected = {"s": stored + make_messages("next"), "other": make_messages("first")}
        assert_sessions(trial, view, expected)


@check("writes.refused")
def next_write_carries_nothing_of_a_refused_one(case: Case) -> None:
    for trial, fail_write in iter_write_failures(case):
        view = trial.open_view()
        fail_write(view, "s", make_messages("refused"))
        if is_atomic(case, view) and not view.may_list_empty_sessions:
            require("s" not in (try_list_ids(view) or ()), "the refused write created its session")
        view.append("other", make_messages("next"))
        view.append("s", make_messages("next"))
        batch = make_messages("refused", "invalid")
        outcomes = list_allowed_partial_writes(case, view, batch, whole=False)
        stored = read_one_of(view, "s", (outcome + make_messages("next") for outcome in outcomes))
        assert_sessions(trial, view, {"s": stored, "other": make_messages("next")})


@check("writes.refused", needs=["shared"])
def refused_write_leaves_no_lock_held(case: Case) -> None:
    for trial, fail_write in iter_write_failures(case):
        first, second = trial.open_view(), trial.open_view()
        first.append("s", make_messages("first"))
        fail_write(first, "s", make_messages("refused"))
        second.append("s", make_messages("second"))
        first.append("s", make_messages("third"))
        batch = make_messages("refused", "invalid")
        outcomes = list_allowed_partial_writes(case, first, batch, whole=False)
        before, after = make_messages("first"), make_messages("second", "third")
        read_one_of(second, "s", (before + outcome + after for outcome in outcomes))


@check("writes.cancelled")
def cancelled_write_is_whole_or_absent(case: Case) -> None:
    view = case.open_view()
    size = case.select_by_profile(150, 1500, 1500) if view.batches else 3
    view.append("warm", make_messages("first"))
    if not get_handle(view).is_async:
        raise Unsupported("the store is not async")
    started = time.perf_counter()
    view.append("warm", make_numbered_messages(0, size))
    duration = time.perf_counter() - started
    cancel_points = [(iterations, 0.0) for iterations in (1, 2, 4, 12, 200)]
    cancel_points += [(1, duration * fraction) for fraction in (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)]
    cancel_points = case.random.sample(cancel_points, len(cancel_points))
    cancel_points *= case.select_by_profile(1, 1, 4)
    sessions: list[str] = []
    for number in case.iterate_until_deadline(len(cancel_points), seconds=6):
        case.trace.drain()
        sessions.append(session_id := f"s{number}")
        view.append(session_id, make_messages("first"))
        view.read(session_id)  # Fills a cache, which the cancelled write may bypass.
        get_handle(view).cancel_next(*cancel_points[number], writes=True)
        with suppress(Cancelled):
            view.append(session_id, make_numbered_messages(0, size))
        # The cancelled write may still be running, and a write that races it may raise.
        if not try_call(view.append, session_id, make_messages("next")):
            case.wait(2 * duration + 0.2)
            if make_messages("next")[0] not in view.read(session_id):
                view.append(session_id, make_messages("next"))
        _assert_whole_or_absent(case, view, session_id, size)
    case.wait(duration)
    if case.has_guarantee("shared"):
        _assert_handles_agree(case, view, sessions)
    view = case.reopen(view)
    for session_id in sessions:
        _assert_whole_or_absent(case, view, session_id, size)


@check("writes.cancelled", on="transcript")
def cancelled_delete_leaves_the_handle_usable(case: Case) -> None:
    view = case.open_view()
    for session_id in ("kept", "s1", "s2", "s5"):
        view.append(session_id, make_messages("kept"))
    if not get_handle(view).is_async:
        raise Unsupported("the store is not async")
    for iterations in (1, 2, 5):
        session_id = f"s{iterations}"
        get_handle(view).cancel_next(iterations, 0, writes=True)
        with suppress(Cancelled):
            view.delete(session_id)
        assert_json_equal(view.read("kept"), make_messages("kept"))
        if not try_call(view.delete, session_id):  # It may race the cancelled one.
            case.wait(1)
            view.delete(session_id)
        assert_json_equal(view.read(session_id), [])


def _assert_handles_agree(case: Case, view: View, sessions: list[str]) -> None:
    other = case.open_view()
    for session_id in sessions:
        if len(other.read(session_id)) > len(view.read(session_id)):
            case.wait(0.5)  # The write may have committed between the two reads.
            require(
                len(other.read(session_id)) <= len(view.read(session_id)),
                "the cancelled write was stored, but its own handle does not show it",
            )
    case.close(other)


def _assert_whole_or_absent(case: Case, view: View, session_id: str, size: int) -> None:
    messages = view.read(session_id)
    others = [message for message in messages if "n" not in message]
    assert_json_equal(others, make_messages("first", "next"), "the session's other messages")
    written = [message for message in messages if "n" in message]
    count = size if written and is_atomic(case, view) else min(len(written), size)
    assert_json_equal(written, make_numbered_messages(0, count), "the cancelled write")

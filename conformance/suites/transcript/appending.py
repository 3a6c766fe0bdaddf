"""Appending, and the order of messages."""

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.harness.loop import await_reply
from sessiontck.conformance.kit import assert_json_equal, check, get_handle
from sessiontck.conformance.suites.common.support import (
    assert_sessions,
    make_messages,
    select_messages,
    try_list_ids,
)
from sessiontck.conformance.suites.transcript.view import TranscriptCase
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import deep_copy


@check("transcript.append")
def append_adds_at_the_end(case: TranscriptCase) -> None:
    store = case.open()
    store.append("s", make_messages("one"))
    store.append("s", make_messages("two", "three"))
    assert_json_equal(store.read("s"), make_messages("one", "two", "three"))
    store.append("s", make_messages("four"))
    assert_json_equal(store.read("s"), make_messages("one", "two", "three", "four"))


@check("transcript.append")
def sessions_are_separate(case: TranscriptCase) -> None:
    view = case.open_view()
    for number in range(3):
        view.append("a", [{"id": number, "in": "a"}])
        view.append("b", [{"id": number, "in": "b"}, *make_messages("in both")])
    view.append("a", make_messages("in both"))
    in_a = [{"id": number, "in": "a"} for number in range(3)] + make_messages("in both")
    in_b = [item for n in range(3) for item in ({"id": n, "in": "b"}, *make_messages("in both"))]
    assert_sessions(case, view, {"a": in_a, "b": in_b})


@check("transcript.append")
def many_sessions_are_all_kept(case: TranscriptCase) -> None:
    """More than a cache of sessions or of open files is likely to hold."""
    view = case.open_view()
    sessions: dict[str, list[Message]] = {}
    count = case.select_by_profile(70, 270, 1100)
    for number in case.iterate_within_budget(range(count), f"creating {count:,} sessions"):
        session_id = f"s{number}"
        sessions[session_id] = make_messages(session_id)
        view.append(session_id, make_messages(session_id))
    view.append("s0", make_messages("back again"))
    sessions["s0"] += make_messages("back again")
    assert_sessions(case, view, {key: sessions[key] for key in list(sessions)[::7]})


@check("transcript.append")
def append_is_done_when_it_returns(case: TranscriptCase) -> None:
    """The kit yields to the event loop between two calls. A caller need not."""
    store = case.open()
    messages = select_messages(case, make_messages("one", "two"))
    store.append("s", deep_copy(messages[:1]))
    if not (handle := get_handle(store)).is_async:
        assert_json_equal(store.read("s"), messages[:1])
        return

    async def append_then_read() -> list[Message]:
        await await_reply(lambda: handle.unwrapped.append("s", deep_copy(messages[1:])))
        return list(await await_reply(lambda: handle.unwrapped.read("s"), is_list=True))

    case.add_note(f'one task awaits append("s", {format_value(messages[1:])}), and immediately:')
    call = case.trace.begin_call(repr(store), "read", '"s"')
    reply = case.runtime.call_backend(call, lambda: case.runtime.event_loop.call(append_then_read))
    assert_json_equal(reply, messages)


def _make_timestamped(value: object) -> Message:
    fields = ("timestamp", "ts", "time", "createdAt", "created_at", "seq", "index")
    return dict.fromkeys(fields, value)


_MISLEADING: dict[str, list[Message]] = {
    "timestamps": [_make_timestamped(time) for time in (2000, 1000, 3000, 0)],
    "dates": [_make_timestamped(f"2026-01-0{day}T00:00:00Z") for day in (2, 1, 4, 3)],
    "ids": [{"id": name, "uuid": name, "timestamp": 1} for name in ("b", "a", "d", "c")],
    "roles": [
        {"role": "tool", "id": "2", "parentId": "1", "content": "a result"},
        {"role": "assistant", "id": "1", "parentId": "0", "content": "its call"},
        {"role": "user", "id": "0", "content": "the question"},
        {"role": "system", "content": "a prompt"},
    ],
}


@check("transcript.order", each=_MISLEADING, needs=["any_json"])
def order_ignores_what_messages_hold(case: TranscriptCase, messages: list[Message]) -> None:
    view = case.open_view()
    for part in (messages[:2], messages[2:3], messages[3:]):
        view.append("s", deep_copy(part))
    view = assert_sessions(case, view, {"s": messages})
    assert_json_equal(view.read_tail("s", 1), messages[-1:])
    assert_json_equal(view.read_tail("s", 3), messages[-3:])


@check("transcript.order")
def order_holds_over_many_appends(case: TranscriptCase) -> None:
    """Past 10, 100 and 1,000, where numbers sorted as text go wrong and files are compacted."""
    view = case.open_view()
    messages: list[Message] = []
    count = case.select_by_profile(105, 1030, 2100)
    for number in case.iterate_within_budget(range(count), f"appending {count:,} messages"):
        messages.append({"n": number, "padding": "x" * 800})
        view.append("s", deep_copy(messages[-1:]))
        if len(messages) in (10, 50, 100):
            view.append("other", make_messages("in between"))
    assert_sessions(case, view, {"s": messages})


@check("transcript.repeats-kept")
def equal_messages_are_all_kept(case: TranscriptCase) -> None:
    view = case.open_view()
    view.append("s", make_messages("yes") * 2)
    view.append("s", make_messages("yes", "yes"))
    view.append("s", make_messages("yes"))
    view.append("s", make_messages("yes", "no", "yes"))
    # A batch that begins with all that is stored looks like a history that was sent again.
    view.append("resent", make_messages(1, 2))
    view.append("resent", make_messages(1, 2, 3))
    expected = make_messages(*["yes"] * 6, "no", "yes")
    assert_sessions(case, view, {"s": expected, "resent": make_messages(1, 2, 1, 2, 3)})


@check("transcript.repeats-kept", needs=["any_json"])
def messages_with_one_id_are_all_kept(case: TranscriptCase) -> None:
    def make_version(text: str) -> Message:
        return {"id": "m1", "uuid": "m1", "call_id": "c1", "timestamp": 1, "content": text}

    view = case.open_view()
    view.append("s", [make_version("draft"), make_version("final")])
    view.append("s", [make_version("final")])
    assert_sessions(case, view, {"s": [*map(make_version, ("draft", "final", "final"))]})


@check("transcript.empty-append")
def empty_append_changes_nothing(case: TranscriptCase) -> None:
    view = case.open_view()
    view.append("new", [])
    view.append("s", make_messages("one"))
    view.append("s", [])
    view.append("s", make_messages("two"))
    view.append("s", [])
    assert_json_equal(try_list_ids(view) or ["s"], ["s"])
    view = assert_sessions(case, view, {"s": make_messages("one", "two"), "new": []})
    assert_json_equal(view.read_tail("s", 1), make_messages("two"))

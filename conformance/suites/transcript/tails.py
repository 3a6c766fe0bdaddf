"""Reading the newest messages."""

from sessiontck.conformance import sample_values
from sessiontck.conformance.kit import assert_json_equal, check
from sessiontck.conformance.suites.common.support import (
    make_messages,
    make_numbered_messages,
    select_messages,
)
from sessiontck.conformance.suites.transcript.view import TranscriptCase
from sessiontck.spec.values import deep_copy

_TAILS = {
    "newest": {2: make_messages(4, 5), 1: make_messages(5), 4: make_messages(2, 3, 4, 5)},
    "none": {0: []},
    "all": {count: make_messages(1, 2, 3, 4, 5) for count in (5, 6, 9, 11, 2**31 - 1)},
}


@check("transcript.tail", each=_TAILS)
def tail_is_the_newest_oldest_first(case: TranscriptCase, tails: dict[int, object]) -> None:
    store = case.open()
    store.append("s", make_messages(1, 2))
    store.append("s", make_messages(3, 4, 5))
    store.append("other", make_messages("later"))
    for count, expected in tails.items():
        assert_json_equal(store.read("s", last=count), expected)
    assert_json_equal(store.read("s", last=None), make_messages(1, 2, 3, 4, 5))


@check("transcript.tail")
def tail_follows_appends(case: TranscriptCase) -> None:
    store = case.open()
    store.append("s", make_messages(1, 2))
    for number in range(3, 6):
        store.read("s", last=2)
        store.append("s", make_messages(number))
        assert_json_equal(store.read("s", last=2), make_messages(number - 1, number))


@check("transcript.tail")
def any_message_may_begin_or_end_a_read(case: TranscriptCase) -> None:
    """Stores hide a tool call that awaits its result, and trim or widen a tail that splits them."""
    store, messages = case.open(), select_messages(case, sample_values.ORDINARY["conversation"])
    for count, message in enumerate(messages, 1):
        case.trace.drain()
        store.append("s", [deep_copy(message)])
        assert_json_equal(store.read("s", last=1), [message])
        assert_json_equal(store.read("s"), messages[:count])


@check("transcript.tail")
def tail_crosses_pages(case: TranscriptCase) -> None:
    store = case.open()
    for start in range(0, 1500, 500):
        store.append("s", make_numbered_messages(start, start + 500))
    store = case.reopen(store)
    for count in (1, 51, 100, 101, 501, 1000, 1001, 1499, 1500, 1501):
        assert_json_equal(store.read("s", last=count), make_numbered_messages(0, 1500)[-count:])


@check("transcript.tail")
def tail_crosses_blocks(case: TranscriptCase) -> None:
    """Messages of many sizes, for a store that reads its file backwards in blocks."""
    sizes = [70_000, 3, 9000, 4090, 1, 33_000, 500, 4096, 8192, 2, 17_000, 60]
    texts = [f"{size}" + "\u20ac" * (size // 3) for size in sizes]
    store = case.open()
    store.append("s", make_messages(*texts))
    store = case.reopen(store)
    for count in range(1, len(texts) + 1):
        assert_json_equal(store.read("s", last=count), make_messages(*texts[-count:]))


@check("transcript.tail", profile="standard")
def tail_may_begin_on_the_edge_of_a_block(case: TranscriptCase) -> None:
    """Whatever a store's framing overhead, one of these messages fills exactly 8 KiB."""
    store = case.open()
    for index in case.iterate_within_budget(range(250), "writing 250 batches", 4):
        session_id, batch = f"s{index // 10}", make_messages(index, "x" * (2**13 - index))
        case.trace.drain()
        store.append(session_id, deep_copy(batch))
        assert_json_equal(store.read(session_id, last=2), batch)

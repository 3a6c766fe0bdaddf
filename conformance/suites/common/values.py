"""Each value round-trips exactly, or is refused."""

from collections.abc import Callable, Iterator

from sessiontck.conformance.harness.corpus import read_batches
from sessiontck.conformance.kit import Case, Violation, assert_json_equal, check, try_call
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.sample_values import (
    AWKWARD,
    BIG_INTEGERS,
    LARGE,
    LONE_SURROGATES,
    NUL,
    ORDINARY,
)
from sessiontck.conformance.suites.common.literals import list_literals
from sessiontck.conformance.suites.common.support import (
    append_with_new_handle,
    assert_round_trip,
    assert_sessions,
    assert_tail,
    list_allowed_partial_writes,
    make_messages,
    make_numbered_messages,
    read_one_of,
    read_with_new_handle,
)
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json, deep_copy

_SURROGATES = range(0xD800, 0xE000)


@check("values.ordinary", each=ORDINARY, name="ordinary_values_round_trip")
def _assert_or_bisect(case: Case, messages: list[Message]) -> None:
    """Round-trip `messages` in one batch. On failure, bisect to report the smallest batch."""
    try:
        assert_round_trip(case, messages)
    except Violation as violation:
        if violation.fatal or len(messages) == 1:
            raise
        calls = case.trace.drain()
        for half in (messages[: len(messages) // 2], messages[len(messages) // 2 :]):
            with case.start_trial() as trial:
                _assert_or_bisect(trial, half)
        case.trace.clear()
        case.trace.merge_calls(calls, "")
        raise


@check("values.ordinary")
def every_character_round_trips(case: Case) -> None:
    """The basic plane in the quick profile, and all of Unicode in the others."""
    end = case.select_by_profile(0x10100, 0x110000, 0x110000)
    spans = [range(1, _SURROGATES.start), range(_SURROGATES.stop, 0x10100)]
    spans += [range(start, min(start + 2**16, end)) for start in range(0x10100, end, 2**16)]
    assert_round_trip(case, make_messages(*("".join(map(chr, span)) for span in spans)))


@check("values.ordinary")
def the_stores_own_markers_round_trip(case: Case) -> None:
    """Strings from the store's own code, as keys and as values."""
    store = case.open()
    words = list_literals(case, store, case.select_by_profile(60, 250, 1000))
    case.close(store)
    keys = [word for word in words if not word[0].isalnum()][:8]
    messages: list[Message] = [
        {"content": [{word: value} for value in ("AAAA", 1, True, [1])]} for word in words
    ]
    messages += [{"content": [word, f"{word}AAAA"], "type": word, word: True} for word in words]
    for key in keys:
        blocks = [{key: word, "value": "AAAA", "data": "AAAA"} for word in words]
        messages.append({"content": blocks})
    messages += [{key: value} for key in keys for value in ("s", 1, True)]
    _assert_or_bisect(case, messages or make_messages("no markers"))


@check("values.ordinary", needs=["durable"], profile="standard", in_process=True)
def ordinary_values_reach_another_process(case: Case) -> None:
    """A process-wide cache could mask wrong stored data in the other checks."""
    messages = [message for group in ORDINARY.values() for message in group]
    append_with_new_handle(case, "s", deep_copy(messages))
    with start_child(case) as other:
        assert_json_equal(other.call(read_with_new_handle, "s"), messages)


@check("values.exact-or-refused", needs=["durable"], profile="standard", in_process=True)
def awkward_values_reach_another_process(case: Case) -> None:
    for messages in (NUL[:1], LONE_SURROGATES[:1]):
        with case.start_trial() as trial:
            if try_call(append_with_new_handle, trial, "s", deep_copy(messages)):
                with start_child(trial) as other:
                    assert_json_equal(other.call(read_with_new_handle, "s"), messages)


@check("values.sizes", each=LARGE)
def large_strings_round_trip(case: Case, make_message: Callable[[], Message]) -> None:
    assert_round_trip(case, [*make_messages("before"), make_message()])


@check("values.sizes")
def large_batch_round_trips(case: Case) -> None:
    view = case.open_view()
    count = 1500 if view.batches else 150
    view.append("s", make_numbered_messages(0, count))
    assert_sessions(case, view, {"s": make_numbered_messages(0, count)})


@check("values.sizes")
def batches_of_round_sizes_round_trip(case: Case) -> None:
    """A store that writes in chunks may fail when the batch size is a multiple of the chunk's."""
    view = case.open_view()
    sizes = [10, 16, 25, 64, 100, 256, 499, 500, 999, 1000, 1024] if view.batches else [2]
    for size in sizes:
        case.trace.drain()
        view.append(f"s{size}", make_numbered_messages(0, size))
        assert_json_equal(view.read(f"s{size}"), make_numbered_messages(0, size))


@check("values.sizes", profile="standard")
def long_session_round_trips(case: Case) -> None:
    view = case.open_view()
    step = 1000 if view.batches else 100
    # A store that is given the whole session each time reads and writes 5,000 on average.
    item_count = 10_000 if view.rewrites else step
    starts = range(0, 10_000, step)
    for start in case.iterate_within_budget(starts, "writing 10,000 messages", item_count):
        view.append("s", make_numbered_messages(start, start + step))
    view = assert_sessions(case, view, {"s": make_numbered_messages(0, 10_000)})
    assert_tail(view, "s", make_numbered_messages(0, 10_000), 5001)


@check("values.exact-or-refused", each=AWKWARD, name="awkward_values_are_exact_or_refused")
def _assert_exact_or_refused(case: Case, messages: list[Message]) -> None:
    view = case.open_view()
    stored = {}
    for number, message in enumerate(messages):
        case.trace.drain()
        session_id, batch = f"s{number}", [*make_messages("before"), message]
        view.append(session_id, make_messages("first"))
        if try_call(view.append, session_id, deep_copy(batch)):
            outcomes = [batch]
        else:
            outcomes = list_allowed_partial_writes(case, view, batch, whole=False)
        view.append(session_id, make_messages("last"))
        allowed = (make_messages("first") + outcome + make_messages("last") for outcome in outcomes)
        stored[session_id] = read_one_of(view, session_id, allowed)
    view = case.reopen(view)
    for session_id, expected in stored.items():
        assert_json_equal(view.read(session_id), expected)


@check("values.exact-or-refused", profile="standard")
def huge_strings_are_exact_or_refused(case: Case) -> None:
    sizes = case.select_by_profile([], [2**21 + 1, 2**24 + 1], [2**21 + 1, 2**24 + 1, 2**25 + 1])
    _assert_exact_or_refused(case, make_messages(*(f"{'x' * (size - 3)}end" for size in sizes)))


@check("values.big-integers")
def big_integers_are_exact_or_refused(case: Case) -> None:
    _assert_exact_or_refused(case, BIG_INTEGERS)


@check("values.awkward-accepted", each={"nul": NUL, "lone-surrogates": LONE_SURROGATES})
def awkward_text_is_accepted(case: Case, messages: list[Message]) -> None:
    case.open_view().append("s", deep_copy(messages[:1]))


@check("values.corpus", when=lambda _, settings: bool(settings.corpus))
def corpus_round_trips(case: Case) -> None:
    for file in case.settings.corpus:
        for batch in read_batches(file):
            ordinary = [line.value for line in batch if _is_ordinary(line.value)]
            try:
                with case.start_trial() as trial:
                    _assert_or_bisect(trial, ordinary or make_messages("nothing ordinary"))
                for line in batch:
                    if not _is_ordinary(line.value) and _has_safe_integers(line.value):
                        with case.start_trial() as trial:
                            _assert_exact_or_refused(trial, [line.value])
            except Violation:
                case.add_note(f"from {file}, lines {batch[0].number} to {batch[-1].number}")
                raise


def _is_ordinary(message: Message) -> bool:
    def is_plain(value: Json, depth: int) -> bool:
        if isinstance(value, str):
            encoded = value.encode(errors="replace")
            return len(encoded) <= 2**20 and b"\0" not in encoded and encoded.decode() == value
        return depth <= 32 or not isinstance(value, dict | list)

    return _has_safe_integers(message) and all(is_plain(*node) for node in _walk_values(message))


def _has_safe_integers(message: Message) -> bool:
    """An integer past 2^53 may be rounded without breaking a MUST."""
    return all(abs(value) <= 2**53 for value, _ in _walk_values(message) if isinstance(value, int))


def _walk_values(message: Message) -> Iterator[tuple[Json, int]]:
    pending: list[tuple[Json, int]] = [(message, 1)]
    while pending:
        yield (node := pending.pop())
        value, depth = node
        if isinstance(value, dict | list):
            inner = [*value, *value.values()] if isinstance(value, dict) else value
            pending += [(item, depth + 1) for item in inner]

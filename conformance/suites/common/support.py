"""Message builders and assertions that many checks share."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from sessiontck.conformance.kit import (
    Case,
    Unsupported,
    View,
    assert_json_equal,
    assert_one_of,
    assert_same_items,
)
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json, deep_copy

_T = TypeVar("_T")


def make_messages(*texts: object) -> list[Message]:
    """Return a new message for each text, so that a store cannot mutate an expected value."""
    return [{"content": text} for text in texts]


def make_numbered_messages(start: int, stop: int) -> list[Message]:
    return [{"n": number} for number in range(start, stop)]


def select_messages(case: Case, messages: list[Message]) -> list[Message]:
    """Return `messages` or, without `any_json`, a chat message for each text content among them."""
    if case.has_guarantee("any_json"):
        return messages
    return [
        {"role": "assistant" if message.get("role") == "assistant" else "user", "content": text}
        for message in messages
        if isinstance(text := message.get("content"), str)
    ]


def make_random_text(case: Case, length: int) -> str:
    """Return `length` random hex digits, which compress poorly."""
    return case.random.randbytes(length // 2).hex()


def make_large_messages(case: Case, word: str) -> list[Message]:
    """Return one message that is large enough for a store to keep it out of line."""
    return make_messages(word * (case.select_by_profile(70_000, 300_000, 2**20) // len(word)))


def is_atomic(case: Case, view: View) -> bool:
    return case.has_guarantee("atomic_batch") and view.batches


def list_allowed_partial_writes(
    case: Case, view: View, batch: list[Message], *, whole: bool
) -> list[list[Message]]:
    """Return the prefixes of `batch` that an unfinished write may store, shortest first."""
    counts = [0] if is_atomic(case, view) else list(range(len(batch)))
    return [batch[:count] for count in (*counts, *([len(batch)] if whole else []))]


def assert_sessions(case: Case, view: View[_T], sessions: dict[str, list[Message]]) -> View[_T]:
    """Assert `sessions` through `view` and through a reopened view, which is returned.

    A cache can mask wrong stored data, and reopening can mask a wrong cache.
    """
    for session_id, messages in sessions.items():
        assert_json_equal(view.read(session_id), messages)
    reopened = case.reopen(view)
    for session_id, messages in sessions.items() if reopened is not view else ():
        assert_json_equal(reopened.read(session_id), messages)
    return reopened


def assert_tail(view: View, session_id: str, messages: list[Message], count: int) -> None:
    """Require the newest `count` of `messages`, where the contract has a bounded read."""
    if (tail := view.read_tail(session_id, count)) is not None:
        assert_json_equal(tail, messages[-count:])


def assert_round_trip(case: Case, messages: list[Message]) -> None:
    view = case.open_view()
    view.append("s", deep_copy(messages))
    view.append("s", make_messages("after"))
    view = assert_sessions(case, view, {"s": messages + make_messages("after")})
    assert_tail(view, "s", messages + make_messages("after"), len(messages))


def read_one_of(view: View, session_id: str, allowed: Iterable[list[Message]]) -> list[Message]:
    messages = view.read(session_id)
    assert_one_of(messages, allowed)
    return deep_copy(messages)


def try_list_ids(view: View) -> list[str] | None:
    """Return the session ids, or None if the store lacks that optional operation."""
    with suppress(Unsupported):
        return view.list_ids()
    return None


def assert_listed(view: View, ids: Iterable[str]) -> None:
    """Require that exactly `ids` are listed, where the store has that optional operation."""
    if (listed_ids := try_list_ids(view)) is not None:
        assert_same_items(listed_ids, ids)


def warm_caches(view: View, session_id: str) -> None:
    """Call each read operation, to fill any cache in memory or on disk."""
    view.read(session_id)
    view.read_tail(session_id, 2)
    try_list_ids(view)


def try_delete(view: View, session_id: str) -> bool:
    """Delete the session. Return False if the store lacks that optional operation."""
    with suppress(Unsupported):
        view.delete(session_id)
        return True
    return False


def append_with_new_handle(case: Case, session_id: str, messages: list[Message]) -> None:
    """Open a handle, append and close it. It can run in a child process."""
    view = case.open_view()
    view.append(session_id, messages)
    case.close(view)


def read_with_new_handle(case: Case, session_id: str) -> list[Message]:
    view = case.open_view()
    messages = deep_copy(view.read(session_id))
    case.close(view)
    return messages


def mutate_in_place(value: Json) -> None:
    """Change every list and object in `value`, in place."""
    if isinstance(value, dict):
        for item in value.values():
            mutate_in_place(item)
        value["mutated"] = True
    elif isinstance(value, list):
        for item in value:
            mutate_in_place(item)
        value.append({"mutated": True})

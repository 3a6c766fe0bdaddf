"""Texts, ids and aliasing. The transcript checks reach neither a text nor the async methods."""

from typing import Any

from sessiontck.conformance import sample_values
from sessiontck.conformance.kit import (
    BackendError,
    Case,
    Unsupported,
    assert_one_of,
    assert_same_items,
    try_call,
)
from sessiontck.conformance.suites.common.chat.client import (
    MODES,
    ChatClient,
    assert_round_trip,
    chat_check,
    open_client,
)
from sessiontck.conformance.suites.common.containment import create_nested_case
from sessiontck.conformance.suites.common.support import mutate_in_place
from sessiontck.conformance.suites.common.writes import Unserializable
from sessiontck.spec.contracts.chat_messages import ChatMessage

_AWKWARD_TEXTS = ("a\0b", "cut \ud83d")
_TEXTS = {
    name: [one["content"] for one in messages if isinstance(one.get("content"), str)]
    for name, messages in sample_values.ORDINARY.items()
    if name in ("text", "line-breaks", "spaces", "punctuation", "text-like-data")
} | {"long": ["a\xe9\u20ac " * 70_000]}


@chat_check("chat.fields", each=_TEXTS)
def texts_are_kept(case: Case, texts: list[str]) -> None:
    client = open_client(case)
    assert_round_trip(client, lambda: client.make_messages(*texts))


@chat_check("chat.fields")
def additional_kwargs_are_kept(case: Case) -> None:
    def make_messages() -> list[ChatMessage]:
        call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": '{ "a":1}'}}
        falsy: dict[str, Any] = {"none": None, "zero": 0, "no": False, "string": "", "list": []}
        return [
            client.make_message("", "assistant", tool_calls=[call], usage={"cost": 0.1 + 0.2}),
            client.make_message("a", "system", **falsy, nested=dict(falsy), big=2**53),
            client.make_message("b", id=1, type="x", content="y", key="z", session_id="t"),
        ]

    client = open_client(case)
    assert_round_trip(client, make_messages)


@chat_check("values.exact-or-refused", each=MODES)
def awkward_texts_are_exact_or_refused(case: Case, mode: str) -> None:
    client, expected = open_client(case, mode), {}
    for index, write in enumerate(client.list_writes()):
        for number, text in enumerate(_AWKWARD_TEXTS):
            key = f"s{index}-{number}"
            is_accepted = try_call(write, key, client.make_messages(text))
            expected[key] = client.make_messages(text) if is_accepted else []
    client.assert_stored(expected)


def list_refused_messages(client: ChatClient[Any]) -> list[ChatMessage]:
    """Return messages that the store refuses to add. Not tested if there is none."""
    candidates = [client.make_message("invalid", value=Unserializable())]
    candidates += client.make_messages(*_AWKWARD_TEXTS)
    with client.case.start_trial() as trial:
        add = open_client(trial, client.mode).add
        refused = [one for n, one in enumerate(candidates) if not try_call(add, f"s{n}", [one])]
    if not refused:
        raise Unsupported("the store accepts each invalid value that can be sent")
    return refused


@chat_check("writes.refused", each=MODES)
def refused_add_changes_nothing(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    for index, refused in enumerate(list_refused_messages(client)):
        key, (first, valid, last) = f"s{index}", client.make_messages("first", "valid", "last")
        client.add(key, [first])
        try_call(client.add, key, [valid, refused])
        client.add(key, [last])
        allowed = [[first, last]]
        if not (client.has_batch_add and case.has_guarantee("atomic_batch")):
            allowed.append([first, valid, last])
        assert_one_of(client.encode(client.read(key)), map(client.encode, allowed))


@chat_check("ids.portable", each=MODES)
def portable_keys_stay_apart(case: Case, mode: str) -> None:
    for keys in sample_values.PORTABLE_IDS.values():
        with case.start_trial() as trial:
            _assert_distinct(open_client(trial, mode), keys)


@chat_check("ids.exact-or-refused", each=MODES)
def other_keys_are_exact_or_refused(case: Case, mode: str) -> None:
    for keys in sample_values.OTHER_IDS.values():
        with case.start_trial() as trial, create_nested_case(trial, depth=4) as inner:
            _assert_distinct(open_client(inner, mode), keys)


def _assert_distinct(client: ChatClient[Any], keys: list[str]) -> None:
    expected, writes = {}, client.list_writes()
    for number, key in enumerate(keys):
        try:
            writes[number % len(writes)](key, client.make_messages(number))
            expected[key] = client.make_messages(number)
        except BackendError:
            if sample_values.is_portable(key):
                raise
    for cleared_keys in ([], list(expected)[1::2], list(expected)[::4]):
        for key in cleared_keys:
            client.clear(key)
            expected[key] = []
        client.assert_conversations(expected)
        if (listed_keys := client.list_keys()) is not None:
            # A refused write may have created its key.
            listed_keys = [key for key in listed_keys if key in expected or key not in keys]
            assert_same_items(listed_keys, filter(expected.get, expected), "the listing")


def _make_turn(client: ChatClient[Any]) -> list[ChatMessage]:
    return [client.make_message(" a ", tags=[{"n": 1}]), client.make_message("b", "assistant")]


def _mutate_messages(client: ChatClient[Any], messages: list[ChatMessage]) -> None:
    client.case.add_note("the caller changes that list, and every message in it")
    for message in messages:
        mutate_in_place(message.additional_kwargs)
        message.content = "mutated"
    messages += client.make_messages("mutated")


@chat_check("aliasing.arguments", each=MODES, in_process=True)
def store_shares_nothing_with_arguments(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    for index, write in enumerate(client.list_writes()):
        write(key := f"s{index}", argument := _make_turn(client))
        client.add(key, client.make_messages("after"))
        actual, expected = client.encode(argument), client.encode(_make_turn(client))
        case.assert_equal(actual, expected, "the argument of the write")
        _mutate_messages(client, argument)
        client.assert_conversations({key: _make_turn(client) + client.make_messages("after")})


@chat_check("aliasing.replies", each=MODES, in_process=True)
def store_shares_nothing_with_replies(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    client.add("s", _make_turn(client))
    for _ in range(3):  # A cache may return its own object only on a miss, or only on a hit.
        for key, expected in (("s", _make_turn(client)), ("absent", [])):
            client.assert_messages(reply := client.read(key), expected)
            _mutate_messages(client, reply)

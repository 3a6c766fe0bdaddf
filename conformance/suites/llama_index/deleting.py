"""The methods of `BaseChatStore` that remove or insert one message."""

import inspect
from contextlib import suppress
from typing import Any

from sessiontck.conformance.kit import (
    BackendError,
    Unsupported,
    assert_same_items,
    check,
    get_handle,
)
from sessiontck.conformance.suites.common.chat.client import MODES, ChatClient
from sessiontck.conformance.suites.llama_index.client import LlamaIndexCase, open_base_client
from sessiontck.spec.contracts.chat_messages import ChatMessage
from sessiontck.spec.contracts.llama_index import ASYNC_NAMES

# Each is a prefix, or a LIKE or case-insensitive match, of the key that the checks delete from.
_KEY, _NEIGHBORS = "chat_1", ("chat_10", "chat-1", "CHAT_1", "chat")


def _make_messages(client: ChatClient[Any], *numbers: int) -> list[ChatMessage]:
    """Numbers 5 apart give equal messages. A rewrite of the rest must keep their other fields."""
    roles = ("system", "user", "assistant", "tool", "user")
    return [client.make_message(f"m{n % 5}", roles[n % 5], index=[n % 5]) for n in numbers]


def _add_with_neighbors(client: ChatClient[Any], count: int) -> dict[str, list[ChatMessage]]:
    """Other keys are written before and after, so that no row id is an index, or the newest."""
    for key in (*_NEIGHBORS[:2], _KEY, *_NEIGHBORS[2:]):
        client.add(key, _make_messages(client, *range(count if key == _KEY else 2)))
    client.read(_KEY)
    return {key: _make_messages(client, 0, 1) for key in _NEIGHBORS}


@check("llama_index.delete-message", each=MODES)
def delete_message_removes_that_index(case: LlamaIndexCase, mode: str) -> None:
    client, numbers = open_base_client(case, mode), list(range(13))
    others = _add_with_neighbors(client, len(numbers))
    for index in (11, 6, 0, 9, 2, 2):
        client.call("delete_message", _KEY, index)
        del numbers[index]
        client.assert_conversations({_KEY: _make_messages(client, *numbers)})
    client.add(_KEY, _make_messages(client, 3))
    client.assert_stored({**others, _KEY: _make_messages(client, *numbers, 3)})


@check("llama_index.delete-last", each=MODES)
def delete_last_removes_the_newest(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    others = _add_with_neighbors(client, 12)
    for count in (11, 10, 9):
        client.call("delete_last_message", _KEY)
        client.assert_conversations({_KEY: _make_messages(client, *range(count))})
    client = client.assert_stored({**others, _KEY: _make_messages(client, *range(9))})
    client.add(_KEY, _make_messages(client, 1))
    client.assert_stored({_KEY: _make_messages(client, *range(9), 1)})


@check("llama_index.delete-message", each=MODES)
def only_message_can_be_deleted(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    for name, *arguments in (("delete_message", 0), ("delete_last_message",)):
        client.add("s", client.make_messages("only"))
        client.call(name, "s", *arguments)
        client = client.assert_stored({"s": []})
    client.add("s", client.make_messages("new"))
    client.assert_stored({"s": client.make_messages("new")})


@check("llama_index.delete-reply", each=MODES)
def deletes_return_what_they_removed(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    for key in ("all", "last", "index"):
        client.add(key, _make_messages(client, 0, 1, 2))
    for name, arguments, number in (
        ("delete_last_message", ("last",), 2),
        ("delete_message", ("index", 1), 1),
    ):
        case.assert_equal(client.call(name, *arguments), _make_messages(client, number)[0])
    if (reply := client.call("delete_messages", "all")) is not None:
        case.assert_equal(reply, _make_messages(client, 0, 1, 2))


@check("llama_index.delete-absent", each=MODES)
def absent_message_is_not_deleted(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    client.add("s", client.make_messages(0, 1, 2))
    for key, index in (("absent", 0), ("absent", 1), ("s", 4), ("s", 3), ("s", 2**31 - 1)):
        case.assert_equal(client.call("delete_message", key, index), None)
    case.assert_equal(client.call("delete_last_message", "absent"), None)
    case.assert_equal(client.call("delete_messages", "unknown") or None, None)
    assert_same_items(client.list_keys() or ["s"], ["s"], "the listing")
    client.assert_stored({"s": client.make_messages(0, 1, 2), "absent": []})


@check("llama_index.delete-absent", each=MODES)
def negative_index_counts_from_the_end_or_is_refused(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    for index, rest in ((-1, (0, 1)), (-3, (1, 2)), (-4, (0, 1, 2))):
        client.add(key := f"s{index}", client.make_messages(0, 1, 2))
        reply = None
        with suppress(BackendError):
            reply = client.call("delete_message", key, index)
        client.assert_conversations({key: client.make_messages(*(rest if reply else (0, 1, 2)))})


@check("llama_index.delete-last-empty", each=MODES)
def delete_last_of_an_emptied_conversation(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    client.add("s", client.make_messages("only"))
    client.call("delete_last_message", "s")
    case.assert_equal(client.call("delete_last_message", "s"), None)


@check("llama_index.insert", each=MODES)
def add_message_inserts_at_idx(case: LlamaIndexCase, mode: str) -> None:
    client = open_base_client(case, mode)
    name = "add_message" if mode == "sync" else ASYNC_NAMES["add_message"]
    method = getattr(get_handle(client.store).unwrapped, name)
    if "idx" not in inspect.signature(method).parameters:
        raise Unsupported(f"{name} has no parameter idx")
    client.add("s", client.make_messages("b", "d"))
    for index, text in ((0, "a"), (2, "c"), (4, "e")):
        client.call("add_message", "s", client.make_message(text), idx=index)
    client.assert_stored({"s": client.make_messages(*"abcde")})

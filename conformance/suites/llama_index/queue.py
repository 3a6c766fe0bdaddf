"""`AsyncDBChatStore`: statuses, paging, and removing the oldest messages."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    assert_one_of,
    assert_same_items,
    check,
)
from sessiontck.conformance.suites.common.chat.client import ChatClient
from sessiontck.conformance.suites.common.corruption import damage_and_reopen, require_damage_hook
from sessiontck.conformance.suites.llama_index.client import LlamaIndexCase, open_queue_client
from sessiontck.spec.contracts.llama_index import ChatStore, MessageStatus

_Client = ChatClient[ChatStore]


def _get_statuses() -> tuple[MessageStatus, MessageStatus]:
    status_type = resolve_name("llama_index.core.storage.chat_store.base_db:MessageStatus")
    return status_type.ACTIVE, status_type.ARCHIVED


def _open_filled(case: LlamaIndexCase) -> _Client:
    """The keys "other" and "s" get the texts "AbCdEf", of which the capitals are archived."""
    client, (active, archived) = open_queue_client(case), _get_statuses()
    store = client.store
    for key in ("other", "s"):
        store.set_messages(key, client.make_messages("A"), status=archived)
        store.add_message(key, client.make_message("b"))
        store.add_message(key, client.make_message("C"), status=archived)
        store.add_messages(key, client.make_messages("d"), status=active)
        store.add_messages(key, client.make_messages("E"), status=archived)
        store.add_messages(key, client.make_messages("f"))
        _assert_statuses(client, key, "AbCdEf", "bdf")
    return client


def _assert_statuses(client: _Client, key: str, texts: str, active_texts: str) -> None:
    """Each character of `texts` is a message."""
    active, archived = _get_statuses()
    selections: list[tuple[dict[str, Any], str]] = [
        ({}, active_texts),
        ({"status": active}, active_texts),
        ({"status": archived}, "".join(text for text in texts if text not in active_texts)),
        ({"status": None}, texts),
    ]
    for options, expected in selections:
        reply = client.store.get_messages(key, **options)
        client.assert_messages(reply, client.make_messages(*expected))
        assert_json_equal(client.store.count_messages(key, **options), len(expected))


def _assert_outcome(client: _Client, texts: str, active_texts: str) -> None:
    _assert_statuses(client, "s", texts, active_texts)
    client = client.reopen()
    _assert_statuses(client, "s", texts, active_texts)
    _assert_statuses(client, "other", "AbCdEf", "bdf")
    if texts:
        assert_same_items(client.store.get_keys(), ["other", "s"])


@check(
    "llama_index.status",
    each={"active": (0, "ACE", ""), "archived": (1, "bdf", "bdf"), "all": (2, "", "")},
)
def delete_selects_by_status(case: LlamaIndexCase, variant: tuple[int, str, str]) -> None:
    client, (index, texts, active_texts) = _open_filled(case), variant
    client.store.delete_messages("s", status=(*_get_statuses(), None)[index])
    _assert_outcome(client, texts, active_texts)


@check("llama_index.status")
def defaults_select_by_status(case: LlamaIndexCase) -> None:
    client = _open_filled(case)
    client.store.set_messages("s", client.make_messages("x", "y"))
    client.assert_conversations({"s": client.make_messages("x", "y")})
    client.store.add_message("s", client.make_message("Z"), status=_get_statuses()[1])
    client.store.delete_messages("s")
    case.assert_equal(client.store.delete_message("absent", 1), None)
    _assert_statuses(client, "absent", "", "")
    _assert_outcome(client, "", "")


@check("llama_index.oldest", each={"archive": True, "delete": False})
def oldest_active_messages_are_taken(case: LlamaIndexCase, is_kept: bool) -> None:
    client = _open_filled(case)
    name = "archive_oldest_messages" if is_kept else "delete_oldest_messages"
    client.assert_messages(client.call(name, "absent", 2), [])
    steps = [(0, "", "bdf"), (2, "bd", "f"), (2, "f", ""), (1, "", "")]
    for count, taken, active_texts in steps:
        client.assert_messages(client.call(name, "s", n=count), client.make_messages(*taken))
        texts = "".join(one for one in "AbCdEf" if is_kept or one in f"ACE{active_texts}")
        _assert_statuses(client, "s", texts, active_texts)
    _assert_outcome(client, "AbCdEf" if is_kept else "ACE", "")


@check("llama_index.paging")
def limit_and_offset_select_a_page(case: LlamaIndexCase) -> None:
    client, (active, archived) = _open_filled(case), _get_statuses()
    for status, texts in ((active, "bdf"), (archived, "ACE"), (None, "AbCdEf")):
        for offset in (None, 0, 1, 3, 9):
            for limit in (None, 0, 1, 2, 9):
                reply = client.store.get_messages("s", status=status, limit=limit, offset=offset)
                client.assert_messages(reply, client.make_messages(*texts[offset:][:limit]))


@check("llama_index.paging")
def limit_is_filled_past_an_unreadable_message(case: LlamaIndexCase) -> None:
    require_damage_hook(case)
    client = open_queue_client(case)
    for text in "abcde":
        client.add("s", client.make_messages(text))
    store = damage_and_reopen(case, client.store, "s")
    rests = ["abcde".replace(text, "") for text in "abcde"]
    for limit in (1, 2, 3, 4):
        with suppress(BackendError):
            allowed = [client.encode(client.make_messages(*rest[:limit])) for rest in rests]
            assert_one_of(client.encode(store.get_messages("s", limit=limit)), allowed)

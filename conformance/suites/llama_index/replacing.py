"""`set_messages` and `get_keys`."""

from contextlib import suppress

from sessiontck.conformance.harness.runtime import Cancelled
from sessiontck.conformance.kit import (
    assert_one_of,
    assert_same_items,
    check,
    get_handle,
    try_call,
)
from sessiontck.conformance.suites.common.chat.client import MODES, open_client
from sessiontck.conformance.suites.common.chat.values import list_refused_messages
from sessiontck.conformance.suites.llama_index.client import LlamaIndexCase


@check("llama_index.replace", each=MODES)
def replace_leaves_only_the_new_messages(case: LlamaIndexCase, mode: str) -> None:
    client = open_client(case, mode)
    others = {key: client.make_messages(key) for key in ("s1", "s:1", "S")}
    for key in others:
        client.add(key, client.make_messages(key))
    # New, shorter, the same length, reordered, and longer with the old one as its prefix.
    for texts in (range(12), "abc", "axc", "cxa", "cxay", range(104, 0, -1)):
        client.call("set_messages", "s", client.make_messages(*texts))
        client.assert_conversations({"s": client.make_messages(*texts)})
    client.call("set_messages", "s", client.make_messages("summary"))
    client.add("s", client.make_messages("next"))
    client.assert_stored({**others, "s": client.make_messages("summary", "next")})


@check("llama_index.replace", each=MODES)
def replace_with_nothing_empties(case: LlamaIndexCase, mode: str) -> None:
    client = open_client(case, mode)
    client.add("s", client.make_messages(1, 2))
    client.read("s")
    for key in ("s", "new"):
        client.call("set_messages", key, [])
    client = client.assert_stored({"s": [], "new": []})
    client.add("s", client.make_messages(3))
    client.assert_stored({"s": client.make_messages(3)})


@check("llama_index.replace", each=MODES)
def replace_takes_an_edited_reply(case: LlamaIndexCase, mode: str) -> None:
    """A store that writes only what has changed must compare more than the texts."""
    client = open_client(case, mode)
    client.add("s", client.make_messages(1, 2))
    client.call("set_messages", "s", client.read("s"))
    client.assert_conversations({"s": client.make_messages(1, 2)})
    edited = [client.make_message("1", "system"), client.make_message("2", pinned=True)]
    client.call("set_messages", "s", list(edited))
    client.assert_stored({"s": edited})


@check("llama_index.failed-replace", each=MODES)
def failed_replace_keeps_the_old_conversation(case: LlamaIndexCase, mode: str) -> None:
    client = open_client(case, mode)
    for index, refused in enumerate(list_refused_messages(client)):
        for valid_count in (0, 2):
            key = f"s{index}-{valid_count}"
            client.add(key, client.make_messages("old", "older"))
            batch = [*client.make_messages(*range(valid_count)), refused]
            if not try_call(client.call, "set_messages", key, batch):
                client.add("other", client.make_messages("commits an open transaction"))
                client = client.assert_stored({key: client.make_messages("old", "older")})


@check("llama_index.atomic-replace", needs=["atomic_batch"])
def cancelled_replace_is_whole_or_absent(case: LlamaIndexCase) -> None:
    client = open_client(case, "async")
    old, new = ("old", "older"), range(12)
    allowed = [client.encode(client.make_messages(*texts)) for texts in (old, new)]
    cancel_points = [(1, 0.0), (2, 0.0), (4, 0.0), (12, 0.0), (1, 0.001), (1, 0.004), (1, 0.015)]
    for index, cancel_point in enumerate(cancel_points):
        client.add(key := f"s{index}", client.make_messages(*old))
        get_handle(client.store).cancel_next(*cancel_point, writes=True)
        with suppress(Cancelled):
            client.call("set_messages", key, client.make_messages(*new))
        case.wait(0.05)  # The write may still be running on a worker thread.
        assert_one_of(client.encode(client.read(key)), allowed)


@check("llama_index.keys", each=MODES)
def keys_follow_every_write(case: LlamaIndexCase, mode: str) -> None:
    client, expected = open_client(case, mode), []
    assert_same_items(client.call("get_keys"), [])
    for index, write in enumerate(client.list_writes()):
        write(f"s{index}", client.make_messages(1, 2))
        expected.append(f"s{index}")
        client.read("absent")
        client.clear("unknown")
        assert_same_items(reply := client.call("get_keys"), expected)
        reply.append("appended by the caller")
    client.clear(expected.pop(0))
    assert_same_items(client.call("get_keys"), expected)
    assert_same_items(client.reopen().call("get_keys"), expected)


@check("llama_index.keys", each=MODES, profile="standard")
def many_keys_are_all_listed(case: LlamaIndexCase, mode: str) -> None:
    client, keys = open_client(case, mode), [f"s{number}" for number in range(130)]
    for key in case.iterate_within_budget(keys, "adding"):
        client.add(key, client.make_messages(key))
    assert_same_items(client.call("get_keys"), keys)

"""Adding, reading and clearing."""

import time

from sessiontck.conformance.kit import Case, require
from sessiontck.conformance.suites.common.chat.client import MODES, chat_check, open_client
from sessiontck.conformance.suites.common.support import make_random_text

_ROLES = ("assistant", "user", "system", "user", "user", "assistant", "assistant")


@chat_check("chat.order", each=MODES)
def adds_keep_their_order(case: Case, mode: str) -> None:
    """Past 10 and 100 messages, with texts and roles that sort differently."""
    client = open_client(case, mode)

    def make_messages(start: int, stop: int) -> list[object]:
        numbers = range(start, stop)
        return [client.make_message(f"m{n * 37 % 101}.{n}", _ROLES[n % 7]) for n in numbers]

    start = 0
    for round_, stop in enumerate((1, 2, 9, 12, 13, 104)):
        client.add("s", make_messages(start, stop))
        client.add("other", make_messages(round_, round_ + 1))
        client.assert_conversations({"s": make_messages(0, stop)})
        start = stop
    client = client.assert_stored({"s": make_messages(0, 104), "other": make_messages(0, 6)})
    client.add("s", make_messages(104, 106))
    client.assert_conversations({"s": make_messages(0, 106)})


@chat_check("chat.order", each=MODES)
def order_ignores_sizes_and_freed_space(case: Case, mode: str) -> None:
    """A database puts a small row in an earlier page that has room for it."""
    client = open_client(case, mode)
    # The large rows leave a gap in each 8 KiB page, and the small ones overflow the last page.
    texts = [make_random_text(case, size) for size in [1500] * 10 + [300] * 30]
    client.add("cleared", client.make_messages(*texts[:3]))
    client.add("s", client.make_messages(*texts[:10]))
    client.clear("cleared")
    client.add("s", client.make_messages(*texts[10:]))
    client.assert_stored({"s": client.make_messages(*texts)})


@chat_check("chat.order", each=MODES, profile="standard")
def long_conversation_is_read_whole(case: Case, mode: str) -> None:
    client, batch_size = open_client(case, mode), 110
    for start in case.iterate_within_budget(range(0, 1100, batch_size), "adding", batch_size):
        client.add("s", client.make_messages(*range(start, start + batch_size)))
    client = client.assert_stored({"s": client.make_messages(*range(1100))})
    client.clear("s")
    client.assert_stored({"s": []})


@chat_check("environment.clock", each=MODES, in_process=True)
def writes_ignore_the_clock(case: Case, mode: str) -> None:
    import time_machine

    client, now = open_client(case, mode), time.time()
    for index, write in enumerate(client.list_writes()):
        write(f"s{index}", client.make_messages("f", "e"))
        case.add_note("the clock is set an hour back, and frozen")
        with time_machine.travel(now - 3600, tick=False):
            client.add(f"s{index}", client.make_messages("d", "c"))
            client.add(f"s{index}", client.make_messages("b", "a"))
        client.assert_conversations({f"s{index}": client.make_messages(*"fedcba")})


@chat_check("chat.repeats-kept", each=MODES)
def repeated_messages_are_kept(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    for index, write in enumerate(client.list_writes()):
        write(f"s{index}", client.make_messages("yes", "yes", "no") * 2)
        client.add(f"s{index}", client.make_messages("no"))
        expected = client.make_messages("yes", "yes", "no", "yes", "yes", "no", "no")
        client.assert_conversations({f"s{index}": expected})


@chat_check("chat.empty-batch", each=MODES)
def empty_batch_changes_nothing(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    client.add("s", client.make_messages("one"))
    client.add("s", [])
    client.add("new", [])
    client.assert_stored({"s": client.make_messages("one"), "new": []})


@chat_check("reads.absent", each=MODES)
def unknown_conversation_is_empty(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    client.assert_conversations({"s": []})
    client.add("s", client.make_messages("one"))
    client.assert_stored({"absent": [], "s": client.make_messages("one")})


@chat_check("chat.clear", each=MODES)
def clear_removes_one_whole_conversation(case: Case, mode: str) -> None:
    client = open_client(case, mode)
    client.clear("s")
    others = {key: client.make_messages(key) for key in ("s1", "s:1", "a:s")}
    for key in others:
        client.add(key, client.make_messages(key))
    for count in (28, 1):
        client.add("s", [client.make_message(f"m{n}", _ROLES[n % 7]) for n in range(count)])
        client.read("s")
        client.clear("s")
        client.assert_conversations({"s": []})
        client.clear("s")
        client.add("s", client.make_messages("new"))
        client = client.assert_stored({**others, "s": client.make_messages("new")})
    client.clear("s")
    client.assert_stored({**others, "s": []})


@chat_check("chat.sync-and-async")
def sync_and_async_see_each_other(case: Case) -> None:
    client = open_client(case, "sync")
    clients, texts = [client, client.with_mode("async")], list[int]()
    for number, index in enumerate((0, 1, 0, 1, 0, 1, 0)):
        if number % 3 == 2:
            clients[index].clear("s")
            texts.clear()
        else:
            clients[index].add("s", client.make_messages(number))
            texts.append(number)
        for reader in clients:
            reader.assert_conversations({"s": client.make_messages(*texts)})


@chat_check("handles.shared", each=MODES, needs=["shared"])
def handles_see_each_others_writes(case: Case, mode: str) -> None:
    first = open_client(case, mode)
    first.add("s", first.make_messages(1))
    first.read("s")
    second = open_client(case, mode)
    second.add("s", first.make_messages(2))
    first.add("s", first.make_messages(3))
    for client in (first, second):
        client.assert_conversations({"s": first.make_messages(1, 2, 3)})
    second.clear("s")
    first.assert_conversations({"s": []})
    require("s" not in (first.list_keys() or ()), "the cleared conversation is still listed")
    first.add("s", first.make_messages(4))
    second.assert_stored({"s": first.make_messages(4)})

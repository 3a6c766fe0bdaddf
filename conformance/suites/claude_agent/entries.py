"""Entries are stored whole and in order, and only a repeated `uuid` is a duplicate."""

import asyncio

from sessiontck.conformance.harness.trace import copy_arguments
from sessiontck.conformance.kit import (
    Unsupported,
    assert_json_equal,
    assert_one_of,
    check,
    get_handle,
    try_call,
)
from sessiontck.conformance.sample_values import LONE_SURROGATES, NUL, ORDINARY
from sessiontck.conformance.suites.claude_agent.fixtures import (
    MAIN,
    NEIGHBORS,
    SUBAGENT,
    Key,
    make_conversation,
    make_entries,
    make_uuid,
)
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    append_entries,
    assert_entries,
    assert_persisted,
    assert_state,
    assert_summaries,
    populate_keys,
    skip_if_unimplemented,
)
from sessiontck.conformance.suites.common.retained_memory import assert_reads_retain_no_memory
from sessiontck.spec.contracts.claude_agent import Entry

_KEYS = {"main": MAIN, "subpath": SUBAGENT}


def _assert_round_trip(case: StoreCase, key: Key, *batches: list[Entry]) -> None:
    store = case.open()
    for batch in case.iterate_within_budget(batches, "appending"):
        append_entries(store, key, batch)
    entries = [entry for batch in batches for entry in batch]
    assert_persisted(case, store, {key: entries}, assert_entries)


@check("claude_agent.entries", each=_KEYS)
def load_returns_every_field(case: StoreCase, key: Key) -> None:
    entries = make_conversation()
    _assert_round_trip(case, key, entries[:4], [], entries[4:5], entries[5:], [])


@check("claude_agent.entries", each=_KEYS)
def load_keeps_the_order_of_many_batches(case: StoreCase, key: Key) -> None:
    batches = [make_entries(index) for index in range(case.select_by_profile(12, 105, 1100))]
    # The SDK flushes once it has more than 500 entries.
    _assert_round_trip(case, key, *batches, make_entries(*range(-501, 0)), make_entries("last"))


@check("values.ordinary", each=_KEYS)
def load_returns_any_top_level_field(case: StoreCase, key: Key) -> None:
    """The transcript bridge nests these values in `message`, where no store's column collides."""
    names = ("project_key", "session_id", "subpath", "mtime", "seq", "entry", "data", "id", "_id")
    samples = [dict.fromkeys(names, "own"), *(one for group in ORDINARY.values() for one in group)]
    protocol_fields = ("type", "uuid", "timestamp")
    entries = [
        {"type": "x"} | {name: one[name] for name in one if name not in protocol_fields}
        for one in samples
    ]
    _assert_round_trip(case, key, entries)


@check("values.exact-or-refused", each={"nul": NUL[0], "lone-surrogate": LONE_SURROGATES[0]})
def append_of_an_awkward_title_is_whole_or_absent(case: StoreCase, message: Entry) -> None:
    """The title goes into the summary too, which a store may encode or write separately."""
    store = case.open()
    expected = populate_keys(store, [MAIN, SUBAGENT])
    title = {"type": "custom-title", "customTitle": message["content"]}
    for key, entries in expected.items():
        if try_call(append_entries, store, key, [title]):
            entries.append(title)
        append_entries(store, key, make_entries("after"))
        entries += make_entries("after")
    assert_persisted(case, store, expected)


@check("claude_agent.unknown-key")
def load_of_an_unknown_key_is_none(case: StoreCase) -> None:
    store = case.open()
    expected: dict[Key, list[Entry]] = {key: [] for key in (MAIN, SUBAGENT, *NEIGHBORS)}
    for key in (MAIN, NEIGHBORS[-1]):
        assert_state(store, expected)
        expected[key] = make_entries(1)
        append_entries(store, key, expected[key])
    assert_persisted(case, store, expected)


@check("claude_agent.read-memory", profile="standard", in_process=True)
def reads_of_unknown_keys_retain_no_memory(case: StoreCase) -> None:
    store = case.open()

    def read_key(name: str) -> None:
        store.load(Key(name, name).to_dict())
        with skip_if_unimplemented():
            store.list_subkeys(Key(name, name).to_dict())
        with skip_if_unimplemented():
            store.list_sessions(name)
        with skip_if_unimplemented():
            store.list_session_summaries(name)

    assert_reads_retain_no_memory(case, read_key)


@check("claude_agent.distinct-entries", each=_KEYS)
def append_keeps_equal_entries_without_a_uuid(case: StoreCase, key: Key) -> None:
    first, second = (
        {"type": "tag", "tag": tag, "timestamp": "2024-03-01T10:00:00Z"} for tag in "ab"
    )
    _assert_round_trip(case, key, [first, first], [second], [first], [first])


@check("claude_agent.distinct-entries")
def append_keeps_entries_that_differ_only_in_uuid(case: StoreCase) -> None:
    entries = [make_entries(1)[0] | {"uuid": make_uuid(index)} for index in range(4)]
    _assert_round_trip(case, MAIN, entries[:2], entries[2:3], entries[3:])


@check("claude_agent.distinct-entries")
def append_keeps_one_uuid_under_each_key(case: StoreCase) -> None:
    store = case.open()
    keys = (MAIN, SUBAGENT, MAIN._replace(subpath="subagents/agent-2"), *NEIGHBORS)
    expected = {key: [make_entries(1)[0] | {"index": index}] for index, key in enumerate(keys)}
    for key, entries in expected.items():
        append_entries(store, key, entries)
    assert_persisted(case, store, expected, assert_entries)


@check("claude_agent.retry", each=_KEYS)
def append_of_an_overlapping_batch_loses_nothing(case: StoreCase, key: Key) -> None:
    store, tag = case.open(), {"type": "tag", "tag": "new"}
    append_entries(store, key, make_entries(1, 2, 3))
    append_entries(store, key, [*make_entries(2, 3, 4), tag])
    allowed = [[*make_entries(*labels), tag] for labels in ((1, 2, 3, 4), (1, 2, 3, 2, 3, 4))]
    assert_one_of(store.load(key.to_dict()), allowed)
    assert_one_of(case.reopen(store).load(key.to_dict()), allowed)


@check("claude_agent.idempotent", each=_KEYS)
def append_ignores_a_stored_uuid(case: StoreCase, key: Key) -> None:
    store = case.open()
    append_entries(store, key, make_entries(1, 2))
    append_entries(store, key, make_entries(1, 2, 3))
    store = case.reopen(store)
    append_entries(store, key, make_entries(1))
    assert_state(store, {key: make_entries(1, 2, 3)}, [assert_summaries])


@check("claude_agent.call-order", needs=["threads"])
def overlapping_appends_keep_call_order(case: StoreCase) -> None:
    store = case.open()
    if not (handle := get_handle(store)).is_async:
        raise Unsupported("the store's methods are not coroutines")
    # The first batch takes longest, so that an unserialized later one completes before it.
    batches = [make_entries(*range(50)), *(make_entries(index) for index in range(50, 56))]

    async def append_concurrently() -> None:
        calls = (handle.unwrapped.append(MAIN.to_dict(), batch) for batch in batches)
        for result in await asyncio.gather(*calls, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    case.add_note(f"{len(batches)} appends start in order, and are awaited together")
    call = case.trace.begin_call(
        repr(handle), "append", copy_arguments((MAIN.to_dict(), "..."), {})
    )
    case.runtime.call_hook(call, append_concurrently)
    assert_json_equal(store.load(MAIN.to_dict()), make_entries(*range(56)))

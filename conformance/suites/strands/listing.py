"""The order and the pages of `list_messages`."""

from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    Unsupported,
    assert_json_equal,
    check,
    try_call,
)
from sessiontck.conformance.suites.common.corruption import damage_and_reopen, require_damage_hook
from sessiontck.conformance.suites.strands.records import (
    REDACTED,
    Key,
    Records,
    StrandsCase,
    assert_stored,
    make_record,
)
from sessiontck.spec.values import Json


def _create_messages(case: StrandsCase, records: Records, count: int) -> list[list[Json]]:
    """Return the expected listing. Every fifth message is redacted."""
    records.create_parents(Key("message"))
    expected = [[index, f"{'m' if index % 5 != 2 else REDACTED}{index}"] for index in range(count)]
    for index, value in case.iterate_within_budget(expected, f"creating {count:,} messages", 2):
        records.create_value(("message", "s", "default", index), value)
    return expected


@check("strands.order")
def long_conversation_is_listed_in_order(case: StrandsCase) -> None:
    """Past 10, 100 and 1,000, where ids sort otherwise as text and a server's page ends."""
    records = Records(case.open())
    expected = _create_messages(case, records, case.select_by_profile(103, 1003, 2503))
    assert_json_equal(records.list_values("s", "default"), expected)
    records = Records(case.reopen(records.store))
    assert_json_equal(records.list_values("s", "default", offset=1), expected[1:])
    start = len(expected) - 5
    assert_json_equal(records.list_values("s", "default", limit=4, offset=start), expected[-5:-1])
    assert_json_equal(records.list_values("s", "default", limit=102), expected[:102])


@check("strands.order")
def order_ignores_timestamps(case: StrandsCase) -> None:
    """The clocks of two servers differ, and one clock may give two messages the same time."""
    records = Records(case.open())
    records.create_parents(Key("message"))
    values = {}
    for index, second in enumerate((5, 3, 3, 3, 9, 1)):
        key, time = Key("message", message_id=index), f"2025-01-01T00:00:0{second}+00:00"
        values[key] = f"m{9 - index}"
        record = make_record(key, values[key], created_at=time, updated_at=time)
        records.write_record("create", key, record)
    assert_stored(case, records, values)


@check("strands.order", each={"gaps": (0, 1, 3, 20), "shuffled": (2, 0, 3, 1)})
def order_follows_the_ids(case: StrandsCase, message_ids: tuple[int, ...]) -> None:
    """The session manager skips the id of a write that failed. A store may refuse that."""
    records = Records(case.open())
    records.create_parents(Key("message"))
    values: dict[Key, Json] = {Key("message", message_id=index): None for index in range(5)}
    for index in message_ids:
        if try_call(records.create_value, key := Key("message", message_id=index), f"m{index}"):
            values[key] = f"m{index}"
    assert_stored(case, records, values)


@check("strands.paging")
def limit_and_offset_select_a_page(case: StrandsCase) -> None:
    records = Records(case.open())
    for key in (Key("message", "a"), Key("message", "s", "a")):
        records.create_with_parents(key, "not counted")
    expected = _create_messages(case, records, 12)
    for offset in (0, 1, 2, 9, 11, 12, 13, 1000):
        case.trace.drain()
        assert_json_equal(records.list_values("s", "default", offset=offset), expected[offset:])
        for limit in (1, 3, 0, 12, 1000, None):
            page = records.list_values("s", "default", limit=limit, offset=offset)
            assert_json_equal(page, expected[offset:][:limit])
    records = Records(case.reopen(records.store))
    assert_json_equal(records.list_values("s", "default", limit=2), expected[:2])
    positional = records.store.list_messages("s", "default", 2, 3)
    assert_json_equal([message.message_id for message in positional], [3, 4], "the listed ids")
    assert_json_equal(records.list_values("s", "default"), expected)


@check("strands.damage")
def limit_is_filled_past_an_unreadable_message(case: StrandsCase) -> None:
    require_damage_hook(case)
    records = Records(case.open())
    expected = _create_messages(case, records, 6)
    records = Records(damage_and_reopen(case, records.store, "s"))
    readable = expected
    with suppress(BackendError):
        listed = records.list_values("s", "default")
        if listed == expected:
            raise Unsupported("the damage hook did not damage a message")
        readable = [message for message in expected if message in listed]
    for limit in range(1, 7):
        with suppress(BackendError):
            assert_json_equal(records.list_values("s", "default", limit=limit), readable[:limit])

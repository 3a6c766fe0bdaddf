"""Every field of each record round-trips, and an update replaces it."""

from collections.abc import Callable
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

from sessiontck.conformance.kit import Violation, assert_json_equal, check, require
from sessiontck.conformance.suites.strands import samples
from sessiontck.conformance.suites.strands.records import (
    KINDS,
    REDACTED,
    Key,
    MultiAgentStub,
    Records,
    StrandsCase,
    assert_listed,
    assert_record,
    assert_stored,
    make_dataclass,
    make_record,
    make_session,
)
from sessiontck.spec.values import JsonObject

_CONVERSATIONS = {
    "tools": samples.make_tool_turn,
    "bytes": samples.make_media_messages,
    "metadata": samples.make_annotated_messages,
    "empty": lambda: [{"role": "assistant", "content": []}, samples.make_text_message("")],
}
_TIMESTAMPED_KINDS = {"agent": "agent", "message": "message"}
_FIRST_TIMES = {
    "created_at": "2024-02-29T23:59:58.123000+00:00",
    "updated_at": "2024-03-01T08:00:01.456000+00:00",
}
_LATER_TIMES = dict.fromkeys(_FIRST_TIMES, "2025-06-07T08:09:10.789000+00:00")


@check("strands.session")
def created_session_is_returned_and_read(case: StrandsCase) -> None:
    def assert_session(session: Any, session_id: str) -> None:
        actual = [getattr(session, name, None) for name in ("session_id", "session_type")]
        assert_json_equal(actual, [session_id, "AGENT"], "the session's id and type")

    store = case.open()
    for session_id in "st":
        assert_session(store.create_session(make_session(session_id)), session_id)
        assert_session(store.read_session(session_id), session_id)
    store = case.reopen(store)
    for session_id in "st":
        assert_session(store.read_session(session_id), session_id)


def _assert_each_write_replaces(case: StrandsCase, key: Key, versions: list[Any]) -> None:
    """Create the first of `versions`, and update to each other one."""
    records = Records(case.open())
    records.create_parents(key)
    for index, version in enumerate(versions):
        records.write_record("update" if index else "create", key, deepcopy(version))
        assert_record(records.read_record(key), version)
        records = Records(case.reopen(records.store))
        assert_record(records.read_record(key), version)


@check(
    "strands.agent",
    each={"text": samples.make_tool_turn, "bytes": samples.make_media_messages},
)
def agent_has_the_fields_of_its_latest_write(
    case: StrandsCase, make_messages: Callable[[], list[JsonObject]]
) -> None:
    """Each field also changes alone, loses keys and becomes empty."""
    first, second = map(samples.make_agent_fields, make_messages()[:2])
    versions = [first, second | {"state": {"cart": [], "done": 0}}]
    empty: JsonObject = {name: {} for name in first}
    for values in (empty, first):
        for name in first:
            versions.append(versions[-1] | {name: values[name]})
    agents = [make_dataclass("SessionAgent", agent_id="default", **one) for one in versions]
    _assert_each_write_replaces(case, Key("agent"), agents)


@check("strands.multi-agent")
def multi_agent_has_the_state_of_its_latest_write(case: StrandsCase) -> None:
    first = samples.make_graph_state()
    completed = first | {"status": "completed", "node_results": {}, "next_nodes_to_execute": []}
    swarm = {"type": "swarm", "id": "default", "node_history": ["a"], "context": None}
    # A custom orchestrator chooses its own keys, which need not include its id.
    states = [first, completed, swarm, {"step": 1}, {}, first]
    stubs = [MultiAgentStub("default", state) for state in states]
    _assert_each_write_replaces(case, Key("multi_agent"), stubs)


@check("strands.message", each=_CONVERSATIONS)
def messages_round_trip(case: StrandsCase, make_messages: Callable[[], list[JsonObject]]) -> None:
    """Each is stored as a message, and then as the redaction of one."""
    original = samples.make_text_message("original")
    pairs = [(one, None) for one in make_messages()] + [(original, one) for one in make_messages()]
    expected = [
        make_dataclass("SessionMessage", message=message, message_id=index, redact_message=redact)
        for index, (message, redact) in enumerate(pairs)
    ]
    store = case.open()
    Records(store).create_parents(Key("message"))
    for record in expected:
        store.create_message("s", "default", deepcopy(record))
    for _ in range(2):
        for index, record in enumerate(expected):
            assert_record(store.read_message("s", "default", index), record)
        assert_listed(store.list_messages("s", "default"), expected)
        assert_listed(store.list_messages("s", "default", limit=2, offset=1), expected[1:3])
        store = case.reopen(store)


@check("strands.message-update")
def message_has_the_fields_of_its_latest_write(case: StrandsCase) -> None:
    original, text = samples.make_annotated_messages()[-1], samples.make_text_message("[redacted]")
    media = samples.make_media_messages()[0]
    pairs = [(original, None), (original, text), (original, media), (media, text), (text, None)]
    messages = [
        make_dataclass("SessionMessage", message=message, message_id=0, redact_message=redaction)
        for message, redaction in pairs
    ]
    _assert_each_write_replaces(case, Key("message"), messages)


@check("strands.message-update")
def updated_message_keeps_its_position(case: StrandsCase) -> None:
    records = Records(case.open())
    values = {Key("message", message_id=index): "same" for index in range(12)}
    for key, value in values.items():
        records.create_with_parents(key, value)
    records.assert_values(values)
    for index in (11, 1, 0):
        key = Key("message", message_id=index)
        values[key] = f"{REDACTED} {index}"
        records.update_value(key, values[key])
        records = assert_stored(case, records, values)
    values[Key("message", message_id=12)] = "next"
    records.create_value(Key("message", message_id=12), "next")
    records.assert_values(values)


@check("handles.shared", each=KINDS, needs=["shared"])
def each_handle_sees_the_others_writes(case: StrandsCase, kind: str) -> None:
    """Each read fills any cache, with an absent record first."""
    first, second, key = Records(case.open()), Records(case.open()), Key(kind)
    require(not second.has_session("s"), "read_session returned a session that was not created")
    first.create_parents(key)
    require(second.has_session("s"), "read_session does not find another handle's session")
    second.assert_values({key: None})
    first.create_value(key, "v0")
    for number, writer in enumerate([first, second, second, first]):
        for reader in (second, first):
            reader.assert_values({key: f"v{number % 2}"})
        writer.update_value(key, f"v{(number + 1) % 2}")
    # This equals the last write of `second`, but not what is stored.
    second.update_value(key, "v1")
    first.assert_values({key: "v1"})


def _parse_time(record: Any, name: str) -> str:
    """Return the timestamp in UTC, which a time without a zone is taken to be."""
    require(record is not None, "the record that was written is absent")
    try:
        time = datetime.fromisoformat(getattr(record, name))
    except (TypeError, ValueError):
        raise Violation(f"{name} is {getattr(record, name)!r}, which is no ISO time") from None
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()


@check("strands.created-at", each=_TIMESTAMPED_KINDS)
def created_at_never_changes(case: StrandsCase, kind: str) -> None:
    def read_times() -> list[str]:
        stored = [records.store.read_session("s"), records.read_record(key)]
        return [_parse_time(record, "created_at") for record in stored]

    records, key = Records(case.open()), Key(kind)
    records.create_with_parents(key, "first")
    expected = read_times()
    records.write_record("update", key, make_record(key, "second", **_LATER_TIMES))
    for _ in range(2):
        assert_json_equal(read_times(), expected, f"created_at of the session and the {kind}")
        records = Records(case.reopen(records.store))


@check("strands.timestamps", each=_TIMESTAMPED_KINDS)
def timestamps_are_those_given(case: StrandsCase, kind: str) -> None:
    def assert_first_times(record: Any) -> None:
        assert_json_equal({name: _parse_time(record, name) for name in _FIRST_TIMES}, _FIRST_TIMES)

    records, key = Records(case.open()), Key(kind)
    records.store.create_session(make_session("s", **_FIRST_TIMES))
    assert_first_times(records.store.read_session("s"))
    records.create_parents(key)
    records.write_record("create", key, make_record(key, "first", **_FIRST_TIMES))
    records = Records(case.reopen(records.store))
    assert_first_times(records.read_record(key))
    for message in records.store.list_messages("s", "default"):
        assert_first_times(message)
    records.write_record("update", key, make_record(key, "second", **_LATER_TIMES))
    updated_at = _parse_time(records.read_record(key), "updated_at")
    require(updated_at >= _LATER_TIMES["updated_at"], f"updated_at is still {updated_at}")

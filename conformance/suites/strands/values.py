"""The common rules on values, aliasing and refused writes, for each kind of record."""

from typing import Any

from sessiontck.conformance import sample_values
from sessiontck.conformance.kit import Unsupported, check, try_call
from sessiontck.conformance.suites.common.support import mutate_in_place
from sessiontck.conformance.suites.common.writes import Unserializable
from sessiontck.conformance.suites.strands.records import (
    KINDS,
    REDACTED,
    Key,
    MultiAgentStub,
    Records,
    StrandsCase,
    assert_record,
    assert_stored,
    list_supported_kinds,
    make_record,
)
from sessiontck.spec.values import Json

# A state nests its value 2 levels down and a message 6, which would exceed the ordinary depth.
_ORDINARY = sample_values.ORDINARY | {
    "deep-and-wide": [sample_values.make_nested(24), *sample_values.ORDINARY["deep-and-wide"][2:]]
}


def _assert_round_trip(case: StrandsCase, value: Json) -> None:
    """As the value of a create, and of an update."""
    kinds = list_supported_kinds(case)
    records = Records(case.open())
    for kind in kinds:
        records.create_with_parents(Key(kind, "created"), value)
        records.create_with_parents(Key(kind, "updated"), "first")
        records.update_value(Key(kind, "updated"), value)
    values = {Key(kind, id): value for kind in kinds for id in ("created", "updated")}
    assert_stored(case, records, values)


@check("values.ordinary", each=_ORDINARY)
def ordinary_states_round_trip(case: StrandsCase, values: list[Json]) -> None:
    _assert_round_trip(case, values)


@check("values.sizes")
def large_state_round_trips(case: StrandsCase) -> None:
    """An agent has the text three times, and so stays under 1 MiB."""
    _assert_round_trip(case, "".join(map("{:07x} ".format, range(40_000))))


@check("values.exact-or-refused", each=KINDS)
def awkward_update_is_exact_or_refused(case: StrandsCase, kind: str) -> None:
    records, key = Records(case.open()), Key(kind)
    records.create_with_parents(key, expected := "first")
    for value in ("a\0b", "cut \ud83d"):
        if try_call(records.update_value, key, value):
            expected = value
        records = assert_stored(case, records, {key: expected})


@check("writes.refused", each=KINDS, in_process=True)
def refused_write_keeps_the_record(case: StrandsCase, kind: str) -> None:
    """The invalid value comes last, after the part that a store may have written."""

    def fail_write(verb: str) -> None:
        record = make_record(key, "refused")
        if isinstance(record, MultiAgentStub):
            record.state["invalid"] = Unserializable()
            record.serialize_state = record.state.copy  # type: ignore[method-assign]
        else:
            field = record.message if kind == "message" else record.conversation_manager_state
            field["invalid"] = Unserializable()
        if try_call(records.write_record, verb, key, record):
            raise Unsupported("the store accepts a value that cannot be serialized")

    records, key = Records(case.open()), Key(kind)
    records.create_parents(key)
    fail_write("create")
    records.assert_values({key: None})
    records.create_value(key, "first")
    fail_write("update")
    # A transaction that was left open would be committed with this write.
    records.create_with_parents(Key(kind, "other"), "next")
    records = assert_stored(case, records, {key: "first", Key(kind, "other"): "next"})
    records.update_value(key, "second")
    records.assert_values({key: "second"})


def _mutate_record(record: Any) -> None:
    for value in [record] if isinstance(record, dict) else vars(record).values():
        mutate_in_place(value)


@check("aliasing.arguments", each=KINDS, in_process=True)
def written_record_is_not_shared(case: StrandsCase, kind: str) -> None:
    """An agent goes on editing the messages that it has saved, to truncate a tool result say."""
    records, key = Records(case.open()), Key(kind)
    records.create_parents(key)
    for verb, value in (("create", {"data": [1]}), ("update", REDACTED)):
        record = make_record(key, value)
        if isinstance(record, MultiAgentStub):  # A graph's state has the graph's own lists in it.
            record.serialize_state = record.state.copy  # type: ignore[method-assign]
        records.write_record(verb, key, record)
        assert_record(record, make_record(key, value), "the argument")
        _mutate_record(record)
        case.add_note("the caller changes everything in the record that it passed")
        records.assert_values({key: value})


@check("aliasing.replies", each=KINDS, in_process=True)
def read_record_is_not_shared(case: StrandsCase, kind: str) -> None:
    """The session manager repairs restored messages in place."""
    records, key = Records(case.open()), Key(kind)
    records.create_with_parents(key, REDACTED)
    for _ in range(2):
        listed = records.store.list_messages("s", "default") if kind == "message" else []
        for record in filter(None, (records.read_record(key), *listed)):
            _mutate_record(record)
        listed.clear()
        case.add_note("the caller changes those replies, and everything in them")
        records.assert_values({key: REDACTED})
        records = Records(case.reopen(records.store))

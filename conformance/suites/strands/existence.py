"""Records that are absent, that exist already, or that are deleted."""

from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    assert_raises,
    check,
    require,
    try_call,
)
from sessiontck.conformance.suites.common.retained_memory import assert_reads_retain_no_memory
from sessiontck.conformance.suites.strands.records import (
    KINDS,
    Key,
    Records,
    StrandsCase,
    assert_stored,
    list_supported_kinds,
)
from sessiontck.spec.values import Json


def _assert_orphan_is_absent(records: Records, key: Key) -> None:
    """The session manager reads below no absent parent, so a store may raise there."""
    with suppress(BackendError):
        assert_json_equal(records.read_value(key), None)
    with suppress(BackendError):
        assert_json_equal(records.list_values(key.session_id, key.owner_id), [])


@check("strands.absent", each=KINDS)
def absent_record_reads_as_none(case: StrandsCase, kind: str) -> None:
    records, key = Records(case.open()), Key(kind)
    for _ in range(2):
        assert_json_equal(records.store.read_session("s"), None)
        _assert_orphan_is_absent(records, key)
    records.create_session("s")
    _assert_orphan_is_absent(records, Key("message"))
    records.assert_values({Key("agent"): None})
    records.create_parents(key)
    records = assert_stored(case, records, {key: None})
    records.create_value(key, "first")
    other = key._replace(message_id=1) if kind == "message" else key._replace(owner_id="other")
    assert_stored(case, records, {key: "first", other: None})


@check("strands.read-memory", profile="standard", in_process=True)
def reads_of_absent_records_retain_no_memory(case: StrandsCase) -> None:
    def read_absent(id: str) -> None:
        store.read_session(id)
        store.read_agent("s", id)

    Records(store := case.open()).create_session("s")
    assert_reads_retain_no_memory(case, read_absent)


@check("strands.update-absent", each=KINDS)
def update_of_an_absent_record_raises(case: StrandsCase, kind: str) -> None:
    records, key = Records(case.open()), Key(kind)
    records.create_parents(key)
    records.assert_values({key: None})
    with assert_raises():
        records.update_value(key, "updated")
    assert_stored(case, records, {key: None})


@check("strands.repeated-create")
def session_created_again_keeps_its_records(case: StrandsCase) -> None:
    values = {Key(kind): kind for kind in list_supported_kinds(case)}
    records = Records(case.open())
    for key, value in values.items():
        records.create_with_parents(key, value)
    try_call(records.create_session, "s")
    records = assert_stored(case, records, values)
    require(records.has_session("s"), "the session is absent after a second create_session")


@check("strands.repeated-create")
def message_created_again_is_listed_once(case: StrandsCase) -> None:
    records = Records(case.open())
    values = {Key("message", message_id=index): f"m{index}" for index in range(3)}
    for key, value in values.items():
        records.create_with_parents(key, value)
    if try_call(records.create_value, Key("message", message_id=1), "again"):
        values[Key("message", message_id=1)] = "again"
    assert_stored(case, records, values)


@check("strands.no-overwrite", each={"session": "session", "message": "message"})
def second_create_raises(case: StrandsCase, kind: str) -> None:
    records = Records(case.open())
    records.create_with_parents(Key("message"), "first")
    with assert_raises():
        if kind == "session":
            records.create_session("s")
        else:
            records.create_value(Key("message"), "second")


@check("strands.delete")
def delete_removes_one_whole_session(case: StrandsCase) -> None:
    """The other sessions' ids begin with the deleted one, or match it as a pattern."""
    kinds, session_ids = list_supported_kinds(case), ("s_1", "s_10", "s_1:a", "sx1", "S_1", "s")
    keys = [Key(kind, id, owner) for id in session_ids for owner in ("a", "s_1") for kind in kinds]
    keys += [Key("message", "s_1", "a", index) for index in range(1, 12)]
    values: dict[Key, Json] = {key: f"v{index}" for index, key in enumerate(keys)}
    records = Records(case.open())
    for key, value in values.items():
        records.create_with_parents(key, value)
    records.assert_values(values)
    readers = [records, *([Records(case.open())] if case.has_guarantee("shared") else [])]
    readers[-1].assert_values(values)
    case.trace.drain()
    records.delete_session("s_1")
    deleted = [key for key in keys if key.session_id == "s_1"]
    for reader in readers:
        assert_json_equal([id for id in session_ids if not reader.has_session(id)], ["s_1"])
        for key in deleted:
            _assert_orphan_is_absent(reader, key)
    try_call(records.delete_session, "s_1")
    records.create_session("s_1")
    records.assert_values({key: None for key in deleted if key.kind != "message"})
    values |= dict.fromkeys(deleted)
    for key in (key for key in deleted if key.kind == "agent"):
        values[key] = "new"
        records.create_value(key, "new")
    assert_stored(case, records, values)

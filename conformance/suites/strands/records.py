"""Agents, messages and multi-agents as keyed values, so that a check is written once for all."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any, NamedTuple

from sessiontck.conformance.kit import Case, Unsupported, Violation, assert_json_equal
from sessiontck.spec.codec import encode_object
from sessiontck.spec.contracts.strands import SessionRepository
from sessiontck.spec.values import Json, JsonObject

StrandsCase = Case[SessionRepository]

KINDS = {"agent": "agent", "message": "message", "multi-agent": "multi_agent"}
"""By the name of a check's variant: the suffix of the operations on that kind of record."""
REDACTED = "redacted"
"""A message whose value begins with this text has a redaction."""
_FIELDS = (
    *("agent_id", "state", "conversation_manager_state", "_internal_state"),
    *("message_id", "message", "redact_message"),
)


class Key(NamedTuple):
    kind: str
    session_id: str = "s"
    owner_id: str = "default"
    """The id of the agent or the multi-agent."""
    message_id: int = 0


@dataclass
class MultiAgentStub:
    id: str
    state: JsonObject

    def serialize_state(self) -> JsonObject:
        return deepcopy(self.state)


def make_dataclass(name: str, **values: Any) -> Any:
    """Return the framework's dataclass, without the fields that the installed release lacks."""
    record_type = getattr(import_module("strands.types.session"), name)
    known = {field.name for field in fields(record_type)}
    return record_type(**{key: value for key, value in values.items() if key in known})


def make_session(session_id: str, **timestamps: str) -> Any:
    session_type = import_module("strands.types.session").SessionType.AGENT
    return make_dataclass("Session", session_id=session_id, session_type=session_type, **timestamps)


def make_record(key: Key, value: Json, **timestamps: str) -> Any:
    """Return a record with a copy of `value` in each field that can hold one."""

    def make_message() -> JsonObject:
        result = {"toolUseId": "t1", "status": "success", "content": [{"json": deepcopy(value)}]}
        return {"role": "user", "content": [{"toolResult": result}]}

    if key.kind == "multi_agent":
        state = {"type": "graph", "id": key.owner_id, "status": "executing", "current_task": value}
        return MultiAgentStub(key.owner_id, deepcopy(state))
    if key.kind == "agent":
        return make_dataclass(
            "SessionAgent",
            agent_id=key.owner_id,
            state={"value": deepcopy(value)},
            conversation_manager_state={"removed_message_count": 0, "value": deepcopy(value)},
            _internal_state={"model_state": {"value": deepcopy(value)}},
            **timestamps,
        )
    is_redacted = isinstance(value, str) and value.startswith(REDACTED)
    return make_dataclass(
        "SessionMessage",
        message=make_message(),
        message_id=key.message_id,
        redact_message=make_message() if is_redacted else None,
        **timestamps,
    )


def encode_record(record: Any) -> Json:
    """Return what must round-trip: not the timestamps, nor the fields that a subclass adds."""
    if record is None or isinstance(record, Mapping):
        return encode_object(record)
    if isinstance(record, MultiAgentStub):
        return encode_record(record.state)
    return encode_object({name: getattr(record, name) for name in _FIELDS if hasattr(record, name)})


def assert_record(actual: Any, expected: Any, what: str = "the reply") -> None:
    assert_json_equal(encode_record(actual), encode_record(expected), what)


def assert_listed(actual: list[Any], expected: list[Any]) -> None:
    assert_json_equal(list(map(encode_record, actual)), list(map(encode_record, expected)))


class Records:
    """Translates between values and records. A key may be any sequence of its fields."""

    def __init__(self, store: SessionRepository) -> None:
        self.store = store

    def create_session(self, session_id: str) -> None:
        self.store.create_session(make_session(session_id))

    def has_session(self, session_id: str) -> bool:
        if (session := self.store.read_session(session_id)) is not None:
            assert_json_equal(session.session_id, session_id, "the session's id")
        return session is not None

    def delete_session(self, session_id: str) -> None:
        self.store.delete_session(session_id)

    def write_record(self, verb: str, key: Key, record: Any) -> None:
        parent_ids = key[1:3] if key.kind == "message" else key[1:2]
        getattr(self.store, f"{verb}_{key.kind}")(*parent_ids, record)

    def read_record(self, key: Key) -> Any:
        ids = key[1:] if key.kind == "message" else key[1:3]
        return getattr(self.store, f"read_{key.kind}")(*ids)

    def create_parents(self, key: Key) -> None:
        """Create those that are absent, as the session manager does."""
        if not self.has_session(key.session_id):
            self.create_session(key.session_id)
        agent_key = Key("agent", *key[1:3])
        if key.kind == "message" and self.read_record(agent_key) is None:
            self.create_value(agent_key, "parent")

    def create_with_parents(self, key: Key, value: Json) -> None:
        self.create_parents(key)
        self.create_value(key, value)

    def create_value(self, key: Any, value: Json) -> None:
        self.write_record("create", Key(*key), make_record(Key(*key), value))

    def update_value(self, key: Any, value: Json) -> None:
        self.write_record("update", Key(*key), make_record(Key(*key), value))

    def read_value(self, key: Any) -> Json:
        record = self.read_record(Key(*key))
        return None if record is None else _extract_value(Key(*key), record)

    def list_values(self, session_id: str, agent_id: str, **paging: Any) -> list[Json]:
        """Return the id and the value of each listed message."""
        return [
            [one.message_id, _extract_value(Key("message", "", "", one.message_id), one)]
            for one in self.store.list_messages(session_id, agent_id, **paging)
        ]

    def assert_values(self, values: Mapping[Key, Json]) -> None:
        """A value of None is an absent record. `values` has each message of the agents in it."""
        listings: dict[tuple[str, str], list[Any]] = {}
        for key in sorted(values):
            expected = None if values[key] is None else make_record(key, values[key])
            assert_record(self.read_record(key), expected)
            if key.kind == "message":
                listings.setdefault(key[1:3], []).extend([expected] if expected else [])
        for ids, messages in listings.items():
            assert_listed(self.store.list_messages(*ids), messages)


def _extract_value(key: Key, record: Any) -> Json:
    """Also require that the other fields belong to that value, and so to the same write."""
    match encode_record(record):
        case (
            {"state": {"value": value}}
            | {"current_task": value}
            | {"message": {"content": [{"toolResult": {"content": [{"json": value}]}}]}}
        ):
            assert_record(record, make_record(key, value))
            return value
    raise Violation(f"the {key.kind} in the reply lacks the value that was written")


def assert_stored(case: StrandsCase, records: Records, values: Mapping[Key, Json]) -> Records:
    """Assert `values` through `records`, and through a reopened handle, which is returned."""
    records.assert_values(values)
    if (store := case.reopen(records.store)) is not records.store:
        records = Records(store)
        records.assert_values(values)
    return records


def list_supported_kinds(case: StrandsCase) -> list[str]:
    """Probe on another location, since an inherited stub shows only when it is called."""
    kinds = ["agent", "message"]
    with case.start_trial() as trial, suppress(Unsupported):
        Records(trial.open()).create_with_parents(Key("multi_agent"), "probe")
        kinds.append("multi_agent")
    case.trace.clear()
    return kinds

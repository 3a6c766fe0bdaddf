"""The storage interfaces of `Lifecycle`, and the encoded values that they receive."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, Self

from sessiontck.reference import codec
from sessiontck.reference.lifecycle.families import list_family_ids
from sessiontck.reference.limits import check_schema, decode_valid
from sessiontck.spec.contracts.lifecycle import Archive, Event, Reason, Record
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.values import Json

_MAX_UNHASHED_LENGTH = 64


class StoredRecord(NamedTuple):
    """A validated and encoded record, so that no write fails validation midway."""

    data: bytes
    family: list[str]

    @classmethod
    def from_json(cls, record: Json) -> Self:
        data = codec.encode(record)
        check_schema("record", record)
        return cls(data, [codec.check_id(id, "session id") for id in list_family_ids(record)])


class StoredEvent(NamedTuple):
    """An encoded event, and its identity in a form that is short enough to index."""

    data: bytes
    identity: str | None

    @classmethod
    def from_json(cls, event: Json) -> Self:
        if not isinstance(event, dict):
            raise InvalidInput(f"an event must be a JSON object, not {type(event).__name__}")
        return cls(codec.encode(event), get_identity(event))


def get_identity(event: Event) -> str | None:
    id = event.get("id")
    if not (id and isinstance(id, str)):
        return None
    key = codec.to_key(id)
    if len(key) <= _MAX_UNHASHED_LENGTH:
        return key
    return f"#{hashlib.sha256(key.encode()).hexdigest()}"  # Longer than any unhashed identity.


def decode_record(key: str, data: bytes) -> Record:
    record: Record = decode_valid("record", data, f"the record of {key!r}")
    return record


def decode_event(data: bytes) -> Event:
    if not isinstance(event := codec.decode(data), dict):
        raise Corrupt("a stored event is not a JSON object")
    return event


AddEvent = Callable[[StoredEvent], bool]


class Tables(Protocol):
    """Records and transcripts within one transaction. Reads need not see its own writes."""

    def get_record(self, key: str) -> bytes | None: ...

    def list_records(self) -> Iterable[tuple[str, bytes]]: ...

    def is_referenced(self, session_id: str, ignoring: Collection[str]) -> bool:
        """Whether a record, even a corrupt one, references the id under a key not in `ignoring`."""

    def put_record(self, key: str, record: StoredRecord) -> None: ...

    def remove_record(self, key: str) -> None: ...

    def list_transcripts(self) -> list[str]: ...

    def has_events(self, session_id: str) -> bool: ...

    def iter_events(self, session_id: str) -> Iterator[bytes]:
        """Stream the events in order, including the remaining bytes of corrupt ones."""

    def open_appender(self, session_id: str) -> AbstractContextManager[AddEvent]:
        """Yield a function that appends an event, or returns False for a duplicate identity."""

    def remove_transcript(self, session_id: str) -> None: ...


class Archives(Protocol):
    """Storage for removed transcripts. It is modified only within a write transaction."""

    def write(self, session_id: str, reason: Reason, time: int, events: Iterable[bytes]) -> Archive:
        """Write an archive atomically and durably, incrementing `time` on a name collision."""

    def discard_archive(self, name: str) -> None: ...

    def list_archives(self) -> list[Archive]: ...

    def read(self, name: str) -> list[Event] | None: ...

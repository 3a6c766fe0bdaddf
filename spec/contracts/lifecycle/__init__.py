"""The lifecycle contract: records, the transcripts that they hold, and archives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NotRequired, Protocol, TypedDict

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.validation import STRING, make_array, make_ref, or_null
from sessiontck.spec.values import JsonObject

# Both are open to any field, so `schemas/` describes them better than a TypedDict could.
Record = JsonObject
Event = JsonObject

Reason = Literal["deleted", "reset", "bak"]


class KeyedRecord(TypedDict):
    key: str
    record: Record


class Route(TypedDict):
    sessionId: str
    deliveryContext: NotRequired[JsonObject]


class Archive(TypedDict):
    name: str
    sessionId: str
    reason: Reason
    archivedAt: int


class LifecycleStore(Protocol):
    """Records by session key, events by session id. Each method may be a coroutine instead."""

    def put_record(self, key: str, record: Record) -> None:
        """Replace the record of `key` with `record`. No transcript is removed."""

    def get_record(self, key: str) -> Record | None:
        """The key's record, if it has one."""

    def list_records(self) -> list[KeyedRecord]:
        """Every readable record with its key, in any order."""

    def resolve_route(self, key: str) -> Route | None:
        """The session and the delivery context of the key's record, if it has one."""

    def append_event(self, session_id: str, event: Event) -> None:
        """Add `event` at the end, unless the transcript has an event with the same `id`."""

    def load_events(self, session_id: str) -> list[Event]:
        """The transcript, in append order."""

    def list_transcripts(self) -> list[str]:
        """The id of each session that has events, in any order."""

    def delete_record(self, key: str) -> list[Archive]:
        """Remove the record, and archive each transcript that only it held."""

    def reset_record(self, key: str, next: Record) -> list[Archive]:
        """Replace the record with `next`, and archive each transcript that only it held."""

    def maintain(
        self,
        now: int,
        max_age_ms: int | None = None,
        max_records: int | None = None,
        keep: Sequence[str] = (),
    ) -> list[Archive]:
        """Delete, as one batch, the records beyond either limit whose keys are not in `keep`."""

    def list_archives(self) -> list[Archive]:
        """Every archive, in any order."""

    def read_archive(self, name: str) -> list[Event] | None:
        """The events of the archive, if there is one of that name."""


_ARCHIVES = make_array(make_ref("archive"))
_EVENTS = make_array(make_ref("event"))

OPERATIONS = {
    "put_record": Operation(writes=True),
    "get_record": Operation(or_null(make_ref("record"))),
    "list_records": Operation(make_array(make_ref("keyed-record")), row=KeyedRecord),
    "resolve_route": Operation(or_null(make_ref("route")), row=Route),
    "append_event": Operation(writes=True),
    "load_events": Operation(_EVENTS),
    "list_transcripts": Operation(make_array(STRING)),
    "delete_record": Operation(_ARCHIVES, writes=True),
    "reset_record": Operation(_ARCHIVES, writes=True),
    "maintain": Operation(_ARCHIVES, writes=True),
    "list_archives": Operation(_ARCHIVES),
    "read_archive": Operation(or_null(_EVENTS)),
}

CONTRACT = Contract(
    "lifecycle",
    LifecycleStore,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    routes_module=f"{__name__}.routes",
)

"""Records and transcripts to remove, and an oracle for the effects of a removal.

A check states which ids must be archived. The oracle tracks what was written, and computes families
only for failure messages and to know which ids may be listed without events.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sessiontck.conformance.kit import (
    Case,
    Violation,
    assert_json_equal,
    assert_same_items,
    require,
)
from sessiontck.spec.contracts.lifecycle import Archive, Event, LifecycleStore, Record

LifecycleCase = Case[LifecycleStore]

DAY = 86_400_000
_DAY_ZERO = 1_767_225_600_000

ROLES = {
    "as-current": "sessionId",
    "as-pre-compaction": "preCompaction",
    "as-post-compaction": "postCompaction",
    "as-usage": "usageFamilySessionIds",
}


def make_record(
    session_id: str,
    *,
    day: int = 1,
    compactions: Iterable[tuple[str, str]] = (),
    usage: Sequence[str] = (),
    **fields: Any,
) -> Record:
    result = {"sessionId": session_id, "updatedAt": day_to_ms(day), **fields}
    if compactions:
        result["compactionCheckpoints"] = [
            {
                "preCompaction": {"sessionId": before},
                "postCompaction": {"sessionId": after},
                "checkpointId": f"c{index}",
                "sessionId": session_id,
            }
            for index, (before, after) in enumerate(compactions, 1)
        ]
    if usage:
        result["usageFamilySessionIds"] = list(usage)
    return result


def make_holder(role: str, held: str, *, day: int = 10) -> Record:
    """A record that holds `held` in that role alone, and neither first nor last in a list."""
    if role == "sessionId":
        return make_record(held, day=day)
    if role == "usageFamilySessionIds":
        return make_record("own", day=day, usage=["u1", held, "u3"])
    middle = (held, "own") if role == "preCompaction" else ("own", held)
    return make_record("own", day=day, compactions=[("a1", "b1"), middle, ("a3", "b3")])


def day_to_ms(day: int) -> int:
    return _DAY_ZERO + day * DAY


def make_events(session_id: str, count: int = 2) -> list[Event]:
    """The event ids descend, and are the same in every transcript, as after a fork."""
    return [{"id": f"e{count - n}", "text": f"{session_id} {n + 1}"} for n in range(count)]


class Removal(NamedTuple):
    """One of the three ways to remove a record."""

    operation: str
    reason: str

    def apply(self, store: LifecycleStore, key: str, old: Record, next: Record) -> list[Archive]:
        """For maintenance, `old` must be older than every record that is to stay."""
        if self.operation == "delete_record":
            return store.delete_record(key)
        if self.operation == "reset_record":
            return store.reset_record(key, next)
        return store.maintain(old["updatedAt"] + DAY + 1, max_age_ms=DAY)


DELETE = Removal("delete_record", "deleted")
RESET = Removal("reset_record", "reset")
MAINTAIN = Removal("maintain", "deleted")
REMOVALS = {"delete": DELETE, "reset": RESET, "maintain": MAINTAIN}
REMOVALS_BY_ROLE = {
    f"{how}-{held}": (removal, role)
    for how, removal in REMOVALS.items()
    for held, role in ROLES.items()
}
NEXT_RECORD = make_record("fresh", day=1000)
"""The next record of a reset, unless a check has its own."""


class RemovalOracle:
    """The expected state of `store`, starting with a transcript for each of `ids`."""

    def __init__(self, case: LifecycleCase, *ids: str, store: LifecycleStore | None = None) -> None:
        self.case = case
        self.store = store or case.open()
        self.records: dict[str, Record] = {}
        self.live: dict[str, list[Event]] = {}
        self.archived: list[tuple[Archive, list[Event]]] = []
        self.held_ids: set[str] = set()
        """The ids that a record has held and no removal has released. They may be listed."""
        self.add_events(*ids)

    def add_events(self, *session_ids: str) -> None:
        for id in session_ids:
            self.append_events(id, make_events(id))

    def append_events(self, session_id: str, events: list[Event]) -> None:
        for event in events:
            self.store.append_event(session_id, event)
        self.live.setdefault(session_id, []).extend(events)

    def put_record(self, key: str, record: Record) -> None:
        self.store.put_record(key, record)
        self.records[key] = record
        self.held_ids |= _collect_held_ids([record])

    def remove_record(
        self, removal: Removal, key: str, *, archives: Sequence[str], next: Record = NEXT_RECORD
    ) -> None:
        """Remove `key`, and require that exactly the transcripts in `archives` are archived."""
        returned = removal.apply(self.store, key, self.records[key], next)
        self.check_removal(removal, returned, removed=[key], archives=archives, next=next)

    def check_removal(
        self,
        removal: Removal,
        returned: list[Archive],
        *,
        removed: Sequence[str],
        archives: Sequence[str],
        next: Record = NEXT_RECORD,
    ) -> None:
        """Require that exactly the keys `removed` are gone and the ids `archives` are archived."""
        old_records = {key: self.records.pop(key) for key in removed if key in self.records}
        if removal == RESET:
            self.records[removed[0]] = next
        self.held_ids -= _collect_held_ids(old_records.values())
        self.held_ids |= _collect_held_ids(self.records.values())
        keys = " and ".join(f'"{key}"' for key in removed) or "no record"
        action = f"{removal.operation}, removing {keys},"
        ids = [archive["sessionId"] for archive in returned]
        for id in ids:
            prefix = f'{action} archived "{id}"'
            _require(id in archives, f"{prefix}, {self._explain_retention(id)}", "too many")
            _require(ids.count(id) == 1, f"{prefix} {ids.count(id)} times", "twice")
        for id in archives:
            last = f'"{id}", though its last holder is gone: {_describe_holder(old_records, id)}'
            _require(id in ids, f"{action} returned no archive of {last}", "too few")
            _require(not self.store.load_events(id), f"{action} left the events of {last}", "left")
        for archive in returned:
            id = archive["sessionId"]
            assert_json_equal(archive["reason"], removal.reason, f'the reason for archiving "{id}"')
            self.archived.append((archive, self.live.pop(id)))
        self.check_state(action)

    def check_state(self, action: str = "the store") -> None:
        """Require that the store holds exactly the tracked records, transcripts and archives."""
        for id, events in self.live.items():
            actual = self.store.load_events(id)
            lost = f'{action} removed the events of "{id}", {self._explain_retention(id)}'
            _require(bool(actual), lost, "lost")
            assert_json_equal(actual, events, f'the transcript "{id}"')
        for archive, events in self.archived:
            actual = self.store.read_archive(archive["name"]) or []
            what = f'the archive of "{archive["sessionId"]}"'
            require(actual, f"{what} is missing or empty, and its {len(events)} events are gone")
            assert_json_equal(actual, events, what)
        expected = [_get_fields(archive) for archive, _ in self.archived]
        assert_same_items(map(_get_fields, self.store.list_archives()), expected, "list_archives")
        ids = self.store.list_transcripts()
        assert_same_items(ids, self.live.keys() | (self.held_ids & {*ids}), "list_transcripts")
        assert_records(self.store, self.records)

    def _explain_retention(self, id: str) -> str:
        if id not in self.live:
            return "which has no events"
        if description := _describe_holder(self.records, id):
            return f"which is still needed: {description}"
        return "which is in the family of no removed record"


def assert_records(store: LifecycleStore, records: dict[str, Record]) -> None:
    listed = store.list_records()
    assert_same_items([item["key"] for item in listed], records, "the list of keys")
    assert_json_equal({row["key"]: row["record"] for row in listed}, records, "the listed records")


def _require(condition: bool, message: str, cause: str) -> None:
    if not condition:
        raise Violation(message, cause=f"archives: {cause}")


def _get_fields(archive: Archive) -> list[object]:
    return [archive["name"], archive["sessionId"], archive["reason"], archive["archivedAt"]]


def _get_ids_by_field(held: Record) -> dict[str, list[str]]:
    ids_by_field = {"sessionId": [held["sessionId"]]}
    for index, checkpoint in enumerate(held.get("compactionCheckpoints", ())):
        for side in ("preCompaction", "postCompaction"):
            side_id = checkpoint.get(side, {}).get("sessionId", "")
            ids_by_field[f"compactionCheckpoints[{index}].{side}"] = [side_id]
    return ids_by_field | {"usageFamilySessionIds": held.get("usageFamilySessionIds", [])}


def _collect_held_ids(records: Iterable[Record]) -> set[str]:
    return {id for held in records for ids in _get_ids_by_field(held).values() for id in ids if id}


def _describe_holder(records: dict[str, Record], id: str) -> str | None:
    for key, held in records.items():
        for field, ids in _get_ids_by_field(held).items():
            if id in ids:
                return f'"{key}" names it in {field}'
    return None

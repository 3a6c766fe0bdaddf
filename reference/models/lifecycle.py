"""The lifecycle. It finds a record's family by itself, not as the reference store does."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from sessiontck.reference.lifecycle.base import get_route
from sessiontck.reference.lifecycle.families import find_expired_keys
from sessiontck.reference.models.base import UNKNOWN, Model, Operation, expect, expect_same_items
from sessiontck.spec.contracts.lifecycle import OPERATIONS, Event, Record
from sessiontck.spec.errors import StoreError
from sessiontck.spec.values import Json


class Lifecycle(NamedTuple):
    records: Mapping[str, Record] = {}
    events: Mapping[str, list[Event]] = {}
    archives: tuple[tuple[Json, list[Event]], ...] = ()
    """What a removal returned for each archive, and its events."""
    named_ids: frozenset[str] = frozenset()
    """The ids that a record has held and no removal has released. They may be listed."""


class LifecycleModel(Model[Lifecycle]):
    initial_state = Lifecycle()
    read_only = ("read_archives", *(name for name, one in OPERATIONS.items() if not one.writes))

    def put_record(self, state: Lifecycle, _: Operation, key: str, record: Record) -> Lifecycle:
        named_ids = state.named_ids.union(iterate_session_ids(record))
        return state._replace(records={**state.records, key: record}, named_ids=named_ids)

    def append_event(self, state: Lifecycle, _: Operation, id: str, event: Event) -> Lifecycle:
        events = state.events.get(id, [])
        if "id" in event and any(one.get("id") == event["id"] for one in events):
            return state
        return state._replace(events={**state.events, id: [*events, event]})

    def delete_record(self, state: Lifecycle, call: Operation, key: str) -> Lifecycle:
        return _remove_records(state, call.result, [key], "deleted")

    def reset_record(self, state: Lifecycle, call: Operation, key: str, next: Record) -> Lifecycle:
        if key not in state.records and call.status == "failed":
            raise StoreError
        return _remove_records(state, call.result, [key], "reset", {key: next})

    def maintain(
        self,
        state: Lifecycle,
        call: Operation,
        now: int,
        max_age_ms: int | None,
        max_records: int | None = None,
        keep: Collection[str] = (),
    ) -> Lifecycle:
        """With `max_records`, the result is a pair: the archives, and the keys that are left.

        The store chooses among equally old records, and whether kept keys use up the count.
        """
        times = {key: record["updatedAt"] for key, record in state.records.items()}
        keys = find_expired_keys(times, now, max_age_ms, max_records, keep)
        if max_records is None:
            return _remove_records(state, call.result, keys, "deleted")
        archives, remaining = call.result
        removable = {key: time for key, time in times.items() if key not in keep}
        chosen = [key for key in removable if key not in remaining]
        keys = keys[
            : max(len(find_expired_keys(removable, now, max_age_ms, max_records, ())), len(chosen))
        ]
        if sorted(times[key] for key in chosen) == [times[key] for key in keys]:
            keys = chosen
        expect_same_items(remaining, times.keys() - keys, "the keys that are left")
        return _remove_records(state, archives, keys, "deleted")

    def get_record(self, state: Lifecycle, call: Operation, key: str) -> None:
        expect(call.result, state.records.get(key))

    def resolve_route(self, state: Lifecycle, call: Operation, key: str) -> None:
        expect(call.result, get_route(state.records[key]) if key in state.records else None)

    def list_records(self, state: Lifecycle, call: Operation) -> None:
        expected = [{"key": key, "record": state.records[key]} for key in sorted(state.records)]
        expect(sorted(call.result, key=lambda one: one["key"]), expected, "the reply, sorted,")

    def load_events(self, state: Lifecycle, call: Operation, id: str) -> None:
        expect(call.result, state.events.get(id, []))

    def list_transcripts(self, state: Lifecycle, call: Operation) -> None:
        expected = state.named_ids.intersection(call.result).union(state.events)
        expect_same_items(call.result, expected, "the reply")

    def list_archives(self, state: Lifecycle, call: Operation) -> None:
        expected = sorted((archive for archive, _ in state.archives), key=lambda one: one["name"])
        expect(sorted(call.result, key=lambda one: one["name"]), expected, "the reply, sorted,")

    def read_archives(self, state: Lifecycle, call: Operation, id: str, exact: bool = True) -> None:
        """The events of each archive of `id`. A removal that raised may leave extra archives."""
        expected = [events for archive, events in state.archives if archive["sessionId"] == id]
        if exact or not all(events in call.result for events in expected):
            expect(call.result, expected, f"the list of the archives of {id!r}")


def iterate_session_ids(value: Json) -> Iterator[str]:
    """Each session id in `value`, at any depth."""
    if isinstance(value, dict):
        yield from value.get("usageFamilySessionIds", ())
        yield from filter(None, [value.get("sessionId")])
        value = list(value.values())
    for item in value:
        if isinstance(item, dict | list):
            yield from iterate_session_ids(item)


def _remove_records(
    state: Lifecycle, archives: Json, keys: list[str], reason: str, added: Mapping[str, Record] = {}
) -> Lifecycle:
    records = {key: record for key, record in state.records.items() if key not in keys}
    records.update(added)
    held = frozenset(iterate_session_ids(records.values()))
    released = set(iterate_session_ids([state.records.get(key) for key in keys])) - held
    expected = [{"sessionId": id, "reason": reason} for id in sorted(released & {*state.events})]
    archives = expected if archives is UNKNOWN else archives
    actual_pairs, expected_pairs = (
        [[one["sessionId"], one["reason"]] for one in side] for side in (archives, expected)
    )
    expect_same_items(actual_pairs, expected_pairs, "the ids and reasons of the archives")
    return Lifecycle(
        records,
        {id: events for id, events in state.events.items() if id not in released},
        (*state.archives, *((one, state.events[one["sessionId"]]) for one in archives)),
        state.named_ids - released | held,
    )

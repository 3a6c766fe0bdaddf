"""The lifecycle."""

from typing import Any

from sessiontck.conformance.fuzz.arguments import (
    ID,
    NAME,
    PORTABLE_ID,
    TIME,
    Argument,
    list_of,
    object_of,
    one_of,
)
from sessiontck.conformance.fuzz.choices import Choices
from sessiontck.conformance.fuzz.workload import Call, Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.reference.models.lifecycle import Lifecycle, LifecycleModel, iterate_session_ids
from sessiontck.spec.contracts.lifecycle import Event, Record
from sessiontck.spec.values import Json

_SIDE = object_of({"sessionId": PORTABLE_ID})
_RECORD = object_of(
    {"sessionId": PORTABLE_ID, "updatedAt": TIME},
    compactionCheckpoints=list_of(
        object_of({"preCompaction": _SIDE, "postCompaction": _SIDE}), (1, 2)
    ),
    usageFamilySessionIds=list_of(PORTABLE_ID, (1, 0, 2)),
    deliveryContext=one_of({"threadId": 7}, {}),
)


def _draw_event(choices: Choices) -> Event:
    id = choices.choose_from((None, None, "e1", "e2", "E1"))
    return {"id": id, **choices.draw_message()} if id else choices.draw_message()


_EVENT = Argument(_draw_event, {"type": "object", "properties": {"id": NAME}})


class LifecycleWorkload(Workload[Lifecycle]):
    STATES = (
        *("a shared family", "an archive", "a second archive of one id"),
        *("a repeated event id", "a batch of removals", "tied times"),
    )

    put_record = action(8, ID, _RECORD, essential=True)
    get_record = action(2, ID)
    resolve_route = action(2, ID)
    list_records = action(2, essential=True)
    load_events = action(3, PORTABLE_ID, essential=True)
    list_transcripts = action(1)
    list_archives = action(1)
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> LifecycleModel:
        return LifecycleModel()

    def is_stored(self, id: str) -> bool:
        return id in self.state.records

    @action(10, PORTABLE_ID, _EVENT, essential=True)
    def append_event(self, id: str, event: Event) -> Calls:
        before = self.state
        yield make_call("append_event", id, event)
        self.count_state("a repeated event id", self.status == "ok" and self.state is before)

    @action(4, ID)
    def delete_record(self, key: str) -> Calls:
        return self._count_removal(make_call("delete_record", key, id=key))

    @action(3, ID, _RECORD)
    def reset_record(self, key: str, next: Record) -> Calls:
        return self._count_removal(make_call("reset_record", key, next, id=key))

    @action(3, TIME, one_of(None, 1, 190), one_of(None, 1, 2), list_of(ID, (0, 0, 1)))
    def maintain(self, now: int, age: int | None, count: int | None, keep: list[str]) -> Calls:
        keep = list(filter(self.is_stored, keep))
        options: Json = {"max_age_ms": age, "max_records": count, "keep": keep}

        def maintain_and_list(store: Any) -> Json:
            archives = store.maintain(now, **options | {"keep": list(keep)})
            return archives, [one["key"] for one in store.list_records()]

        times = [record["updatedAt"] for record in self.state.records.values()]
        self.count_state("tied times", count and len(set(times)) < len(times) > count)
        via = maintain_and_list if count else None
        return self._count_removal(make_call("maintain", now, via=via, **options))

    @action(2, PORTABLE_ID, essential=True)
    def read_history(self, id: str) -> Calls:
        """Each event that was acknowledged is in an archive or live, once and in order."""
        names = [one["name"] for one, _ in self.state.archives if one["sessionId"] == id]
        yield make_call("read_archives", id, via=lambda store: [*map(store.read_archive, names)])
        yield make_call("load_events", id)

    def _count_removal(self, call: Call) -> Calls:
        old = self.state
        yield call
        removed = [
            one for key, one in old.records.items() if self.state.records.get(key) is not one
        ]
        self.count_state("a batch of removals", len(removed) > 1)
        self.count_state("a shared family", self.state.named_ids & {*iterate_session_ids(removed)})
        for archive, _ in self.state.archives[len(old.archives) :]:
            self.count_state("an archive")
            is_repeat = any(one["sessionId"] == archive["sessionId"] for one, _ in old.archives)
            self.count_state("a second archive of one id", is_repeat)


WORKLOAD = LifecycleWorkload

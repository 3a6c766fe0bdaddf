"""Faults in appending and reading events."""

from contextlib import suppress

from google.adk.errors import StaleSessionError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService

from tests.frameworks.google_adk.faults import table_fault
from tests.frameworks.google_adk.services import TableService, select_events


@table_fault("append_event_updates_the_session_object")
class LeavesSessionObject(TableService):
    async def append_event(self, session, event):
        await super().append_event(session.model_copy(deep=True), event)
        session.version += 1
        return event


@table_fault("event_ids_are_kept_and_local_to_a_session")
class RegeneratesEventIds(TableService):
    def encode_event(self, event):
        return super().encode_event(event.model_copy(update={"id": ""}))


@table_fault("event_field_is_stored")
class DropsContent(TableService):
    def encode_event(self, event):
        return event.model_dump_json(exclude={"content"})


@table_fault("event_field_is_stored")
class DropsThoughtSignature(TableService):
    def encode_event(self, event):
        return event.model_dump_json(
            exclude={"content": {"parts": {"__all__": {"thought_signature"}}}}
        )


@table_fault("event_timestamp_is_stored")
class RoundsTimestamps(TableService):
    def encode_event(self, event):
        timestamp = round(event.timestamp, 3)
        return super().encode_event(event.model_copy(update={"timestamp": timestamp}))


@table_fault("long_session_keeps_its_order")
class LoadsHundredEvents(TableService):
    def read_events(self, row, config):
        return super().read_events(row, config)[-100:]


@table_fault("order_ignores_timestamps")
class BreaksTiesById(TableService):
    def read_events(self, row, config):
        return sorted(super().read_events(row, config), key=lambda one: (one.timestamp, one.id))


@table_fault("partial_event_changes_nothing")
class PartialWritesState(TableService):
    async def append_event(self, session, event):
        self.write_state((session.app_name, session.user_id, session.id), event.actions.state_delta)
        return await super().append_event(session, event)


@table_fault("refused_event_changes_nothing")
class StateBeforeEncoding(PartialWritesState):
    pass


@table_fault("refused_session_changes_nothing")
class WritesKeysOneByOne(TableService):
    def write_state(self, key, delta):
        for name, value in delta.items():
            super().write_state(key, {name: value})


@table_fault("flushed_events_reach_another_handle", "current_session_object_is_accepted")
class CachesSessions(TableService):
    def __init__(self, location):
        super().__init__(location)
        self.cache = {}

    async def get_session(self, *, config=None, **ids):
        if (key := tuple(ids.values())) not in self.cache:
            self.cache[key] = await super().get_session(**ids)
        return self.cache[key]


@table_fault("append_events_acts_as_single_appends")
class BatchStoresPartials(TableService):
    async def append_events(self, session, events):
        events = [event.model_copy(update={"partial": None}) for event in events]
        return await super().append_events(session, events)


@table_fault("refused_batch_changes_nothing")
class BatchLoops(TableService):
    async def append_events(self, session, events):
        return await BaseSessionService.append_events(self, session, events)


@table_fault("stale_batch_is_whole_or_absent")
class BatchChecksVersionLast(TableService):
    async def append_events(self, session, events):
        version = session.version
        session.version = len(self.rows[session.app_name, session.user_id, session.id]["events"])
        await super().append_events(session, events)
        if version + len(events) < session.version:
            raise StaleSessionError
        return events


@table_fault("stale_append_is_refused")
class AcceptsStaleSessions(TableService):
    def check_session(self, key, session):
        with suppress(StaleSessionError):
            super().check_session(key, session)


@table_fault("stale_append_loses_nothing", "append_to_a_window_keeps_older_events")
class SavesTheSessionObject(TableService):
    def check_session(self, key, session):
        self.rows[key]["events"] = list(map(self.encode_event, session.events))


@table_fault("stale_append_loses_nothing")
class WrongErrorForStale(TableService):
    def check_session(self, key, session):
        if session.version != len(self.rows[key]["events"]):
            raise RuntimeError("version conflict")


def change_options(name, change, *caught_by):
    """Register a service that reads with the options `change(count, timestamp)`."""

    def read_events(self, row, config):
        if config:
            config = config.model_copy()
            options = change(config.num_recent_events, config.after_timestamp)
            config.num_recent_events, config.after_timestamp = options
        return TableService.read_events(self, row, config)

    members = {"read_events": read_events, "__module__": __name__}
    return table_fault(*caught_by)(type(name, (TableService,), members))


CountOffByOne = change_options(
    "CountOffByOne",
    lambda count, after: (count and count + 1, after),
    "num_recent_events_selects_the_newest",
)
ZeroMeansAll = change_options(
    "ZeroMeansAll",
    lambda count, after: (count or None, after),
    "num_recent_events_of_zero_selects_none",
)
ExclusiveBound = change_options(
    "ExclusiveBound",
    lambda count, after: (count, after and after + 1e-6),
    "after_timestamp_is_an_inclusive_bound",
)
CountOverridesTimestamp = change_options(
    "CountOverridesTimestamp",
    lambda count, after: (count, None if count else after),
    "both_options_apply_together",
)


@table_fault("after_timestamp_tests_every_event")
class StopsAtFirstOldEvent(TableService):
    def read_events(self, row, config):
        events = super().read_events(row, None)
        after = (config and config.after_timestamp) or 0
        old = [index for index, event in enumerate(events) if event.timestamp < after]
        return select_events(events[max(old, default=-1) + 1 :], config)


@table_fault("window_over_damage_is_full_or_raises")
class SkipsDamageAfterLimit(TableService):
    def read_events(self, row, config):
        texts = row["events"][-((config and config.num_recent_events) or 0) :]
        return [Event.model_validate_json(text) for text in texts if text != "{"]

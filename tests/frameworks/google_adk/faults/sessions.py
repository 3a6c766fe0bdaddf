"""Faults in creating, listing and deleting sessions, and in their ids."""

import time

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError

from tests.frameworks.google_adk.faults import file_fault, table_fault
from tests.frameworks.google_adk.services import LogService, TableService


@table_fault("create_session_stores_ids_and_state")
class DropsInitialState(TableService):
    def insert_session(self, key, ids, state):
        super().insert_session(key, ids, {})


@table_fault("create_session_generates_unique_ids")
class GeneratesIdFromCount(TableService):
    async def create_session(self, *, session_id=None, **arguments):
        session_id = session_id or f"s{len(self.rows)}"
        return await super().create_session(session_id=session_id, **arguments)


@table_fault("create_session_refuses_an_existing_id")
class RefusedCreateWritesState(TableService):
    async def create_session(self, *, app_name, user_id, state=None, session_id=None):
        self.write_state((app_name, user_id, session_id), state or {})
        ids = {"app_name": app_name, "user_id": user_id, "session_id": session_id}
        return await super().create_session(**ids, state=state)


@table_fault("create_session_refuses_an_existing_id")
class CreateReplaces(TableService):
    async def create_session(self, *, state=None, **ids):
        await self.delete_session(**ids)
        return await super().create_session(**ids, state=state)


@table_fault("get_session_returns_none_if_absent")
class GetCreates(TableService):
    async def get_session(self, *, config=None, **ids):
        return await super().get_session(**ids, config=config) or await self.create_session(**ids)


@table_fault("reads_of_absent_sessions_retain_no_memory")
class GetInsertsEmptyState(TableService):
    async def get_session(self, *, config=None, **ids):
        self.states.setdefault(tuple(ids.values()), {})
        return await super().get_session(**ids, config=config)


@table_fault("delete_session_spares_other_sessions_and_shared_state", "user_ids_stay_apart")
class DeleteIgnoresUser(TableService):
    async def delete_session(self, *, app_name, user_id, session_id):
        for user in {key[1] for key in self.rows}:
            await super().delete_session(app_name=app_name, user_id=user, session_id=session_id)


@table_fault("delete_session_spares_other_sessions_and_shared_state", "random_programs")
class DeleteRemovesUserState(TableService):
    async def delete_session(self, **ids):
        self.states.pop((ids["app_name"], ids["user_id"]), None)
        await super().delete_session(**ids)


@table_fault("recreated_session_has_only_shared_state", "plain_programs")
class DeleteKeepsState(TableService):
    async def delete_session(self, *, app_name, user_id, session_id):
        self.rows.pop((app_name, user_id, session_id), None)


@table_fault(
    "append_event_does_not_restore_a_deleted_session", "append_event_raises_for_a_deleted_session"
)
class AppendCreates(TableService):
    def check_session(self, key, session):
        if key not in self.rows:
            self.insert_session(key, dict(zip(("app_name", "user_id", "id"), key, strict=True)), {})


@table_fault("append_event_raises_for_a_deleted_session")
class AppendIgnoresAbsence(TableService):
    async def append_event(self, session, event):
        try:
            return await super().append_event(session, event)
        except SessionNotFoundError:
            return event


@table_fault("list_sessions_returns_exactly_its_scope")
class ListingIgnoresUser(TableService):
    async def list_sessions(self, *, app_name, user_id=None):
        return await super().list_sessions(app_name=app_name)


@table_fault("user_ids_stay_apart")
class EmptyUserListsEveryone(TableService):
    async def list_sessions(self, *, app_name, user_id=None):
        return await super().list_sessions(app_name=app_name, user_id=user_id or None)


def change_listing(name, change, *caught_by):
    """Register a service whose listing is `change(sessions)`."""

    async def list_sessions(self, **owner):
        listing = await TableService.list_sessions(self, **owner)
        listing.sessions = change(listing.sessions)
        return listing

    members = {"list_sessions": list_sessions, "__module__": __name__}
    return table_fault(*caught_by)(type(name, (TableService,), members))


FirstPageOnly = change_listing(
    "FirstPageOnly", lambda sessions: sessions[:100], "list_sessions_returns_every_page"
)
NewestFirst = change_listing(
    "NewestFirst", lambda sessions: sessions[::-1], "list_sessions_puts_the_latest_last"
)
ListsEmptyState = change_listing(
    "ListsEmptyState",
    lambda sessions: [one.model_copy(update={"state": {}}) for one in sessions],
    "listed_session_has_state_and_no_events",
)
ListsOneState = change_listing(
    "ListsOneState",
    lambda sessions: [one.model_copy(update={"state": sessions[0].state}) for one in sessions],
    "listed_state_is_current",
)


@table_fault("append_event_advances_last_update_time", "list_sessions_puts_the_latest_last")
class OnlyDeltasAdvanceTime(TableService):
    async def append_event(self, session, event):
        row = self.rows[session.app_name, session.user_id, session.id]
        update_time = event.timestamp if event.actions.state_delta else row["time"]
        await super().append_event(session, event)
        row["time"] = update_time
        return event


@table_fault("append_event_advances_last_update_time")
class ReadAdvancesTime(TableService):
    def read_events(self, row, config):
        row["time"] = time.time()
        return super().read_events(row, config)


@table_fault("user_ids_stay_apart")
class LowersUserId(TableService):
    def make_key(self, app_name, user_id, session_id):
        return app_name, user_id.lower(), session_id


@table_fault("app_names_stay_apart")
class LowersAppScope(TableService):
    def get_scope(self, key, name):
        return (key[0].lower(),) if name.startswith("app:") else super().get_scope(key, name)


@table_fault("id_boundaries_stay_apart")
class JoinsUserScope(TableService):
    def get_scope(self, key, name):
        return "/".join(key[:2]) if name.startswith("user:") else super().get_scope(key, name)


@table_fault("created_id_loads_and_deletes_its_session")
class OnlyCreateStrips(TableService):
    async def create_session(self, *, session_id=None, **arguments):
        return await super().create_session(session_id=(session_id or "").strip(), **arguments)


@file_fault("owner_ids_do_not_leave_the_location")
class UserIdIsAPath(LogService):
    def __init__(self, location):
        super().__init__(location)
        self.location = location

    async def create_session(self, **arguments):
        (self.location / f"{arguments['user_id']}.user").touch()
        return await super().create_session(**arguments)


@table_fault("create_session_refuses_an_existing_id")
class WrongErrorForExisting(TableService):
    async def create_session(self, **arguments):
        try:
            return await super().create_session(**arguments)
        except AlreadyExistsError:
            raise KeyError("duplicate key") from None

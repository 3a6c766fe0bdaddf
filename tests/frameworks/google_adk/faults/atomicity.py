"""Faults that only a race or a kill shows."""

import asyncio
from contextlib import nullcontext

from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.sessions import BaseSessionService

from tests.frameworks.google_adk.faults import file_fault, table_fault
from tests.frameworks.google_adk.services import LogService, TableService

_WINDOW_SECONDS = 0.02


@table_fault("racing_first_sessions_all_succeed", racy=True)
class InsertsAppRowAfterCheck(TableService):
    async def create_session(self, *, app_name, **arguments):
        if (app_name,) not in self.states:
            await asyncio.sleep(_WINDOW_SECONDS)
            if (app_name,) in self.states:
                raise KeyError("duplicate primary key")
            self.states[app_name,] = {}
        return await super().create_session(app_name=app_name, **arguments)


@table_fault("racing_creations_of_one_id_have_one_winner", racy=True)
class InsertsSessionAfterCheck(TableService):
    async def create_session(self, *, state=None, **ids):
        if await self.get_session(**ids):
            raise AlreadyExistsError
        await asyncio.sleep(_WINDOW_SECONDS)
        await self.delete_session(**ids)
        return await super().create_session(**ids, state=state)


@table_fault("racing_creations_keep_shared_state", "racing_appends_keep_shared_state", racy=True)
class RewritesAppState(TableService):
    async def restore_after_delay(self, app_name):
        state = dict(self.states[app_name,])
        await asyncio.sleep(_WINDOW_SECONDS)
        self.states[app_name,] = state

    async def create_session(self, **arguments):
        await self.restore_after_delay(arguments["app_name"])
        return await super().create_session(**arguments)

    async def append_event(self, session, event):
        await self.restore_after_delay(session.app_name)
        return await super().append_event(session, event)


@table_fault("racing_appends_to_one_session_lose_nothing", racy=True)
class RewritesEventList(TableService):
    async def append_event(self, session, event):
        row = self.rows[session.app_name, session.user_id, session.id]
        events = list(row["events"])
        await asyncio.sleep(_WINDOW_SECONDS)
        row["events"] = events
        return await super().append_event(session, event)


@file_fault(
    "killed_append_keeps_event_and_state_together", "killed_append_keeps_all_scopes_together"
)
class NoTransaction(LogService):
    begin_transaction = nullcontext


@file_fault("killed_batch_is_whole_or_absent")
class TransactionPerEvent(LogService):
    async def append_events(self, session, events):
        return await BaseSessionService.append_events(self, session, events)

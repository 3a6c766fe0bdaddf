"""Google ADK's SqliteSessionService, without the kit. Each test passes while its fault is there."""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")

from asyncio import run
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from google.adk.events import Event
from google.adk.sessions.sqlite_session_service import SqliteSessionService

OWNER = {"app_name": "app", "user_id": "user"}


@pytest.fixture
def service(tmp_path):
    return SqliteSessionService(str(tmp_path / "adk.db"))


def test_ids_that_differ_by_a_space_are_one_session(service):
    session = run(service.create_session(**OWNER, session_id="a"))
    run(service.append_event(session, Event(author="private to a")))
    assert run(service.get_session(**OWNER, session_id="a ")).events[0].author == "private to a"


def test_events_are_reordered_when_the_clock_steps_back(service):
    session = run(service.create_session(**OWNER, session_id="s"))
    run(service.append_event(session, Event(author="first")))
    with time_machine.travel(datetime.now(UTC) - timedelta(minutes=1)):
        run(service.append_event(session, Event(author="second")))
    events = run(service.get_session(**OWNER, session_id="s")).events
    assert [event.author for event in events] == ["second", "first"]


def test_a_deep_value_is_accepted_and_the_session_never_loads_again(service):
    deep = {}
    for _ in range(210):
        deep = {"in": deep}
    session = run(service.create_session(**OWNER, session_id="s"))
    run(service.append_event(session, Event(author="user", custom_metadata=deep)))
    with pytest.raises(ValueError, match="recursion limit exceeded"):
        run(service.get_session(**OWNER, session_id="s"))

"""Google ADK's other session services, without the kit. Each test passes while its fault is there.

The servers are at POSTGRES_DSN and REDIS_URL. Use empty ones: the tests leave data behind.
"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")

import asyncio
import time
from uuid import uuid4

import pytest
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.events import Event
from google.adk.integrations.redis import RedisSessionService
from google.adk.sessions import DatabaseSessionService, InMemorySessionService
from redis.asyncio import Redis


def get_address(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def open_service(run, tmp_path):
    close_functions = []

    def open_backend(backend):
        if backend == "memory":
            return InMemorySessionService()
        if backend == "redis":
            client = Redis.from_url(get_address("REDIS_URL"), decode_responses=True)
            close_functions.append(client.aclose)
            return RedisSessionService(redis_client=client)
        url = f"sqlite+aiosqlite:///{tmp_path / 'adk.db'}"
        if backend == "postgres":
            url = get_address("POSTGRES_DSN").replace("postgresql:", "postgresql+psycopg:", 1)
        close_functions.append((service := DatabaseSessionService(url)).close)
        return service

    yield open_backend
    for close in close_functions:
        run(close())


@pytest.fixture
def ids():
    return {"app_name": f"app_{uuid4().hex}", "user_id": "u", "session_id": "s"}


def test_ids_that_differ_by_a_space_are_one_session(run, open_service, ids):
    service = open_service("memory")
    run(service.create_session(**ids, state={"owner": "s"}))
    assert run(service.get_session(**ids | {"session_id": "s "})).state == {"owner": "s"}


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
@pytest.mark.parametrize("step", [0, -1], ids=["equal", "decreasing"])
def test_events_are_sorted_by_timestamp_and_id(run, open_service, ids, backend, step):
    service, now = open_service(backend), time.time()
    session = run(service.create_session(**ids))
    run(service.append_event(session, Event(id="b", author="first", timestamp=now)))
    run(service.append_event(session, Event(id="a", author="second", timestamp=now + step)))
    assert [one.author for one in run(service.get_session(**ids)).events] == ["second", "first"]


def test_redis_keys_of_different_users_collide(run, open_service, ids):
    service = open_service("redis")
    run(service.create_session(**ids | {"user_id": "a:b", "session_id": "c"}))
    other = ids | {"user_id": "a", "session_id": "b:c"}
    assert run(service.get_session(**other)).user_id == "a:b"
    with pytest.raises(AlreadyExistsError):
        run(service.create_session(**other))


def test_redis_keeps_the_shared_state_of_a_refused_event(run, open_service, ids):
    service = open_service("redis")
    event = Event(state={"user:k": 1}, custom_metadata={"k": object()})
    with pytest.raises(ValueError, match="serialize"):
        run(service.append_event(run(service.create_session(**ids)), event))
    session = run(service.get_session(**ids))
    assert (session.events, session.state) == ([], {"user:k": 1})

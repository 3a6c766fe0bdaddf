"""The bridges, tested on fakes that need no framework."""

import asyncio
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import psutil
import pytest

from sessiontck.adapters.frameworks import claude_agent, openai_agents


class Session:
    """The OpenAI Agents SDK's protocol, in memory."""

    def __init__(self, *_):
        self.items, self.limits, self.closed = [], [], 0

    async def add_items(self, items):
        self.items.extend(items)

    async def get_items(self, limit=None):
        self.limits.append(limit)
        return self.items

    def close(self):
        self.closed += 1


class FakeClaudeStore:
    """The required part of the Claude Agent SDK's protocol. It deduplicates entries by uuid."""

    def __init__(self, _location):
        self.entries = {}

    async def append(self, key, entries):
        for entry in entries:
            self.entries.setdefault(key["session_id"], {})[entry["uuid"]] = entry

    async def load(self, key):
        entries = self.entries.get(key["session_id"])
        return entries and list(entries.values())


def run_scenario(open_session, use_store):
    async def run():
        async with asynccontextmanager(open_session)(None) as store:
            return await use_store(store)

    return asyncio.run(run())


def return_session(session):
    return session


async def await_session(session):
    return session


def yield_session(session):
    yield session
    session.close()


async def yield_session_async(session):
    yield session
    session.close()


SHAPES = {
    "returned": return_session,
    "awaited": await_session,
    "generator": yield_session,
    "async generator": yield_session_async,
    "context manager": contextmanager(yield_session),
    "async context manager": asynccontextmanager(yield_session_async),
}


def test_importing_the_bridges_imports_no_framework():
    program = "import sys, sessiontck.adapters.frameworks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"agents", "claude_agent_sdk", "google.adk", "langgraph"}.isdisjoint(loaded)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_native_store_is_opened_and_closed_once(shape):
    session = Session()

    async def use_store(store):
        await store.append("s", [{"n": 1}])
        assert (await store.read("s"), session.closed) == ([{"n": 1}], 0)

    run_scenario(openai_agents(lambda *_: shape(session)), use_store)
    assert session.closed == 1


def test_factory_of_the_wrong_type_raises():
    with pytest.raises(TypeError, match=r"NoneType object, which has no add_items\(\)"):
        run_scenario(openai_agents(lambda *_: None), lambda store: store.read("s"))


def test_bridge_preserves_aliasing_and_a_wrong_tail():
    session, message = Session(), {"n": 1}

    async def use_store(store):
        await store.append("s", [message])
        return await store.read("s", 0)

    assert run_scenario(openai_agents(lambda *_: session), use_store) is session.items
    assert session.items[0] is message
    assert session.limits == [0]


def test_simultaneous_callers_share_one_session_and_are_not_serialised():
    sessions, barrier = [], asyncio.Barrier(2)

    class BarrierSession(Session):
        async def add_items(self, items):
            await asyncio.wait_for(barrier.wait(), 10)

    async def open_session(*_):
        await asyncio.sleep(0)
        sessions.append(BarrierSession())
        return sessions[-1]

    run_scenario(
        openai_agents(open_session),
        lambda store: asyncio.gather(*[store.append("s", []) for _ in "ab"]),
    )
    assert len(sessions) == 1


async def write_many_sessions(store):
    for number in range(300):
        await store.append(str(number), [{"n": number}])
    return await store.read("0"), psutil.Process().num_fds()


def test_sessions_in_memory_are_never_dropped():
    assert run_scenario(openai_agents(Session), write_many_sessions)[0] == [{"n": 0}]


def test_open_file_descriptors_are_bounded():
    def open_session(*_):
        with open(os.devnull):  # noqa: PTH123
            yield Session()

    before = psutil.Process().num_fds()
    assert run_scenario(openai_agents(open_session), write_many_sessions)[1] < before + 100
    assert psutil.Process().num_fds() <= before


def test_equal_messages_survive_a_store_that_drops_repeated_entries():
    message = {"uuid": "same", "type": "user"}

    async def use_store(store):
        await store.append("s", [message, message, {"n": 3}])
        return [await store.read("s", last) for last in (None, 0, 1, 9)], await store.read("absent")

    whole = [message, message, {"n": 3}]
    assert run_scenario(claude_agent(FakeClaudeStore), use_store) == (
        [whole, [], [{"n": 3}], whole],
        [],
    )


@pytest.mark.parametrize("call", [lambda store: store.delete("s"), lambda store: store.list_ids()])
def test_an_optional_operation_that_the_store_lacks_is_not_implemented(call):
    with pytest.raises(NotImplementedError):
        run_scenario(claude_agent(FakeClaudeStore), call)

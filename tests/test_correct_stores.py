"""Correct stores that differ from the built-in ones, and from each other, pass."""

import asyncio
import subprocess
import sys
from contextvars import ContextVar
from pathlib import Path

import pytest

from sessiontck import Adapter
from sessiontck.adapters.builtin import memory
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.runner.execute import execute_check
from tests.faults import IN_MEMORY
from tests.faults.transcript_bases import DictStore

SLOW_STORE_OPTIONS = [
    "--only=races.handles",
    "--only=crashes.acknowledged",
    "--only=growth.resources",
]


@pytest.mark.parametrize(
    ("store", "options"),
    [
        ("append_only", []),
        ("async_sqlite", []),
        ("chat_only", []),
        ("javascript", []),
        ("sequenced", []),
        ("strict", []),
        ("high_latency", SLOW_STORE_OPTIONS),
    ],
)
def test_conforms(store, options):
    target = f"tests.correct.{store}:adapter"
    command = [sys.executable, "-m", "sessiontck", "run", target, "-n1", *options]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


class ExtraFieldStore:
    """A correct store that returns tuples for lists, and adds a field to its rows."""

    ROWS = ("get_session", "list_sessions", "load_entries", "list_records", "resolve_route")

    def __init__(self, store):
        self._store = store

    def __getattr__(self, name):
        method = getattr(self._store, name)

        def add_field(item):
            return item | {"rowid": 7} if item and name in self.ROWS else item

        def call_method(*arguments, **keywords):
            reply = method(*arguments, **keywords)
            return tuple(map(add_field, reply)) if isinstance(reply, list) else add_field(reply)

        return call_method


@pytest.mark.parametrize("contract", ["rows", "lifecycle"])
def test_a_reply_may_have_any_shape_that_the_spec_leaves_free(contract):
    factory = {contract: lambda location: ExtraFieldStore(getattr(memory, contract)(location))}
    adapter = Adapter("liberal", lacks=memory.lacks, cleanup=memory.cleanup, **factory)
    quick = [
        check for check in list_checks(contract) if check.profile == "quick" and not check.when
    ]
    with create_scratch_directory() as directory:
        results = [
            execute_check(c, Target("liberal", adapter), Settings("quick"), directory)
            for c in quick
        ]
    assert {result["check"]: error for result, error in results if error} == {}


class StreamingStore:
    """An async store that returns lists as async generators."""

    def __init__(self, location):
        self._store = DictStore(location)

    async def append(self, session_id, messages):
        self._store.append(session_id, messages)

    async def read(self, session_id, last=None):
        for message in self._store.read(session_id, last):
            await asyncio.sleep(0)
            yield message

    async def list_ids(self):
        for session_id in self._store.list_ids():
            yield session_id


class MixedAsyncStore(StreamingStore):
    def read(self, session_id, last=None):
        return self._store.read(session_id, last)


class ContextVarStore(StreamingStore):
    """Relies on a context variable that its factory has set."""

    def __init__(self, location):
        super().__init__(location)
        self._setting = ContextVar("setting")
        self._setting.set("made")

    async def append(self, session_id, messages):
        self._setting.get()
        await super().append(session_id, messages)


async def open_by_coroutine(location):
    return ContextVarStore(location)


def open_by_generator(location):
    yield ContextVarStore(location)


@pytest.mark.parametrize(
    "factory", [StreamingStore, MixedAsyncStore, open_by_coroutine, open_by_generator]
)
def test_an_async_store_may_have_any_shape(factory):
    adapter = Adapter(factory.__name__, transcript=factory, lacks=IN_MEMORY)
    names = (
        "append_is_done_when_it_returns",
        "cancelled_read_answers_no_later_call",
        "each_session_is_listed_once",
        "first_calls_race_on_one_handle",
        "handles_come_and_go_during_writes",
    )
    checks = [check for check in list_checks("transcript") if check.name in names]
    assert len(checks) == len(names)
    with create_scratch_directory() as directory:
        results = [
            execute_check(c, Target(adapter.name, adapter), Settings(), directory) for c in checks
        ]
    assert {result["check"]: error for result, error in results if error} == {}

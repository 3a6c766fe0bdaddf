"""Correct stores that behave unlike the built-in ones pass the checks of rows and snapshots."""

import asyncio
import json
from functools import cache, partial

import pytest

from sessiontck import Adapter
from sessiontck.adapters import builtin, memory
from sessiontck.adapters.memory import delete_location
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.reference.snapshots.blobs import hash_message_content
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.reference.snapshots.leaf_guard import LeafGuard
from sessiontck.spec.registry import load_contract
from tests.faults import IN_MEMORY
from tests.faults.rows_support import Rows
from tests.faults.snapshots_support import Whole
from tests.timeouts import make_settings

UNORDERED = {"list", "list_sessions", "list_workspaces", "list_all_session_ids"}


class MinimalStore:
    """Only the required operations."""

    def __init__(self, contract, store):
        for name, operation in load_contract(contract).operations.items():
            if not operation.optional:
                setattr(self, name, self.wrap_method(name, getattr(store, name)))

    def wrap_method(self, name, method):
        return method


class StrictAsyncStore(MinimalStore):
    """Async, with keys sorted, listings reversed, and NUL and lone surrogates refused."""

    def wrap_method(self, name, method):
        async def call_async(*arguments, **keywords):
            text = json.dumps([arguments, keywords], sort_keys=True)
            if "\\u0000" in text or '\\ud83d"' in text:
                raise ValueError("unsupported character")
            await asyncio.sleep(0)
            arguments, keywords = json.loads(text)
            reply = method(*arguments, **keywords)
            return reply[::-1] if name in UNORDERED else reply

        return call_async


class VerifiesHashes(Rows):
    def put_blobs(self, blobs):
        if any(blob["hash"] != hash_message_content(blob["content"]) for blob in blobs):
            raise ValueError("not the hash of that content")
        self.inner.put_blobs(blobs)


def open_last_writer_wins(location):
    store = memory.open_snapshots(location)
    wrapper = StrictAsyncStore("snapshots", store)
    wrapper.turn_flush = "snapshot"

    def overwrite_session(saved):
        writer = memory.open_snapshots(location)
        writer.load(saved["id"])
        writer.save(saved)

    wrapper.save = wrapper.wrap_method("save", overwrite_session)
    return wrapper


class WithoutLeafGuard(Whole):
    """It never raises the optional `Conflict` for a dropped leaf."""

    def _get_guard(self, key):
        return LeafGuard()


class StrictestLeafGuard(Whole):
    """It raises that `Conflict` after a delete too, and for a leaf that was only stored again."""

    class Guard(LeafGuard):
        def record_save(self, revision, snapshot):
            super().record_save(revision, snapshot)
            self.shared_leaf_id = None

        def reset(self):
            self.revision, self.load_count = None, 0

    def __init__(self, location, **options):
        super().__init__(location, **options)
        self._get_absent_guard = cache(lambda _: self.Guard())


in_memory = partial(Adapter, lacks=IN_MEMORY, cleanup=delete_location)
async_rows = in_memory(
    "async_rows",
    rows=lambda location: StrictAsyncStore("rows", memory.open_rows(location)),
    damage=builtin.memory.get_damage_hook("rows"),
)
verifying = in_memory("verifying", rows=VerifiesHashes)
undeclared = in_memory(
    "undeclared",
    snapshots=lambda location: StrictAsyncStore(
        "snapshots", IncrementalSnapshots(memory.open_rows(location))
    ),
    damage=builtin.memory.get_damage_hook("rows"),
)
no_conflicts = in_memory(
    "no_conflicts", snapshots=open_last_writer_wins, lacks=[*IN_MEMORY, "conflicts"]
)
unguarded = in_memory("unguarded", snapshots=WithoutLeafGuard)
strictest = in_memory("strictest", snapshots=StrictestLeafGuard)
bridge_on_minimal_rows = in_memory(
    "bridge_on_minimal_rows",
    snapshots=lambda location, **options: IncrementalSnapshots(
        MinimalStore("rows", memory.open_rows(location)), **options
    ),
    lacks=[*IN_MEMORY, "atomic_batch"],
    damage=builtin.memory.get_damage_hook("rows"),
)


def assert_conforms(name, min_passed):
    target = load_target(f"tests.snapshots.test_no_false_alarm:{name}")
    (contract,) = target.adapter.contracts
    checks = [c for c in list_checks(contract) if c.requirement.startswith(f"{contract}.")]
    with create_scratch_directory() as directory:
        results = [
            execute_check(c, target, make_settings(profile="quick"), directory)[0] for c in checks
        ]
    assert [r for r in results if r["outcome"] not in ("passed", "unsupported")] == []
    assert [r for r in results if r.get("inconclusive")] == []
    assert sum(result["outcome"] == "passed" for result in results) >= min_passed


@pytest.mark.parametrize(
    "name", ["async_rows", "verifying", "undeclared", "no_conflicts", "unguarded", "strictest"]
)
def test_correct_store_passes(name):
    assert_conforms(name, min_passed=35)


@pytest.mark.requirement("bridge.any-rows")
def test_bridge_needs_no_optional_operation():
    assert_conforms("bridge_on_minimal_rows", min_passed=70)

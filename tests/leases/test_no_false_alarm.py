"""Correct managers that are unlike the built-in one pass, also on a machine that stalls."""

import asyncio
import time

import pytest

from sessiontck import Adapter
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.leases import fixtures
from sessiontck.spec.contracts.leases import OPERATIONS
from tests.faults.leases_support import FlockLeases, corrupt_lock


class Expiring(FlockLeases):
    """A stale lock expires, as a key with an expiry does, and unportable ids are refused."""

    def read(self, session_id):
        if not session_id.isascii() or "/" in session_id:
            raise ValueError("not a portable id")
        lock = super().read(session_id)
        return lock if lock and self.is_fresh(lock) and self.is_alive(lock) else None


class HighLatency:
    """Async, with a delay before every call."""

    delay = 0.002

    def __init__(self, location, **options):
        self.manager = Expiring(location, **options)

    def __getattr__(self, name):
        if name not in OPERATIONS:
            raise AttributeError(name)

        async def call_operation(*arguments):
            await asyncio.sleep(self.delay)
            return getattr(self.manager, name)(*arguments)

        return call_operation


class Stalling(FlockLeases):
    """Under the shortest timings, its refusals come only after the lease has gone stale."""

    def acquire(self, session_id):
        if self.stale_ms < 1000 and self.peek_locked_by_other(session_id):
            time.sleep(self.stale_ms / 1000 * 1.1)
        return super().acquire(session_id)


high_latency = Adapter("high_latency", leases=HighLatency, damage=corrupt_lock)
stalling = Adapter("stalling", leases=Stalling)
untimed = Adapter("untimed", leases=lambda location: FlockLeases(location))


def run_checks(name, only="leases"):
    target = load_target(f"tests.leases.test_no_false_alarm:{name}")
    with create_scratch_directory() as directory:
        checks = [check for check in list_checks("leases") if check.matches(only)]
        results = [execute_check(check, target, Settings(), directory)[0] for check in checks]
    return {result["check"]: result for result in results}


def test_an_async_manager_with_expiring_locks_passes():
    results = run_checks("high_latency")
    assert results.pop("leases:woken_holder_cannot_save")["outcome"] == "unsupported"
    assert [item for item in results.values() if item["outcome"] != "passed"] == []


def test_a_stall_leads_to_longer_timings_and_not_to_a_failure():
    (result,) = run_checks("stalling", "leases.stale-takeover").values()
    assert result["outcome"] == "passed"


def test_a_stall_at_the_longest_timings_is_inconclusive(monkeypatch):
    monkeypatch.setattr(fixtures, "_STALE_MS", (300,))
    (result,) = run_checks("stalling", "leases.stale-takeover").values()
    assert result["inconclusive"]
    assert "too slow" in result["reason"]


@pytest.mark.parametrize(
    "only", ["leases:idle_holder_keeps_its_leases", "leases:stale_lease_has_one_winner:threads"]
)
def test_a_factory_without_timings_is_not_tested(only):
    (result,) = run_checks("untimed", only).values()
    assert result["reason"] == "the factory does not take stale_ms"

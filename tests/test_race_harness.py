"""What a race guarantees, whatever the scheduler does."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from sessiontck import Adapter
from sessiontck.conformance.concurrency import barrier
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from tests.faults.transcript_bases import JsonLinesStore

LONG = 60


def test_the_others_run_while_the_leader_yields_and_only_then(monkeypatch):
    monkeypatch.setattr(barrier, "_MAX_LEAD_SECONDS", LONG)
    round_barrier, events = barrier.RoundBarrier(3, lambda _: 0.0), []

    def run_follower():
        round_barrier.wait_for_round(leads=False)
        events.append("follower")
        round_barrier.remove_client(failed=False)

    with ThreadPoolExecutor(2) as pool:
        pool.submit(run_follower), pool.submit(run_follower)
        round_barrier.wait_for_round(leads=True)
        events.append("checked")
        assert round_barrier.yield_to_others(LONG)
        events.append("acted")
        round_barrier.remove_client(failed=False)
    assert events == ["checked", "follower", "follower", "acted"]


def test_a_leader_learns_that_its_lock_stops_the_others():
    round_barrier, lock = barrier.RoundBarrier(2, lambda _: 0.0), threading.Lock()

    def run_follower():
        round_barrier.wait_for_round(leads=False)
        with lock:
            round_barrier.remove_client(failed=False)

    with ThreadPoolExecutor(1) as pool:
        with lock:
            pool.submit(run_follower)
            round_barrier.wait_for_round(leads=True)
            assert not round_barrier.yield_to_others(0.01)
        assert round_barrier.yield_to_others(LONG)


class LeavesJobsRunning:
    """Right, but each append starts work on other threads that outlasts it and takes the lock."""

    def __init__(self, location):
        self.lines, self.jobs = JsonLinesStore(location), []

    async def append(self, session_id, messages):
        self.jobs += [asyncio.create_task(self.read(session_id)) for _ in range(3)]
        await asyncio.to_thread(self.lines.append, session_id, messages)

    async def read(self, session_id, last=None):
        return await asyncio.to_thread(self.lines.read, session_id, last)

    async def aclose(self):
        await asyncio.gather(*self.jobs)


adapter = Adapter("leaves-jobs-running", transcript=LeavesJobsRunning)


def test_jobs_that_outlast_a_call_do_not_break_a_race_of_processes():
    name = "processes_race_to_begin_sessions"
    (check,) = [check for check in list_checks("transcript") if check.name == name]
    with create_scratch_directory() as directory:
        result, error = execute_check(
            check, load_target(f"{__name__}:adapter"), Settings(), directory
        )
    assert (result["outcome"], error) == ("passed", None)

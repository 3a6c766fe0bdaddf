"""Checks accuse no correct store, and report what they cannot reach as not tested."""

import json
import threading
import tracemalloc
from contextlib import suppress

import pytest

from sessiontck import Adapter
from sessiontck.adapters import builtin
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.common import leaks
from tests.faults import IN_MEMORY
from tests.faults.lifecycle_transcripts import TranscriptFiles
from tests.faults.transcript_bases import DictStore, JsonLinesStore


def run_checks(adapter, selector, **settings):
    checks = [one for name in adapter.contracts for one in list_checks(name)]
    target, settings = Target(adapter.name, adapter), Settings(**settings)
    with create_scratch_directory() as directory:
        selected = [one for one in checks if one.matches(selector)]
        return [execute_check(one, target, settings, directory)[0] for one in selected]


def get_outcomes(adapter, selector, **settings):
    return {result["outcome"] for result in run_checks(adapter, selector, **settings)}


@pytest.mark.parametrize(
    ("pool_size", "expected"), [(0, "passed"), (10, "passed"), (1000, "failed")]
)
def test_a_thread_that_exits_after_close_is_no_leak_and_hides_none(
    monkeypatch, pool_size, expected
):
    pool, exiting = [], []

    def start_thread(threads):
        stop = threading.Event()
        threads.append((stop, thread := threading.Thread(target=stop.wait, daemon=True)))
        thread.start()

    def stop_threads(threads):
        while threads:
            stop, thread = threads.pop()
            stop.set()
            thread.join()

    def open_store(location):
        start_thread(exiting)
        if len(pool) < pool_size:
            start_thread(pool)
        return DictStore(location)

    def stop_and_wait(*arguments):
        """The threads outlive every round, however slow the machine is."""
        stop_threads(exiting)
        return wait_for_release(*arguments)

    wait_for_release = leaks._wait_for_release
    monkeypatch.setattr(leaks, "_wait_for_release", stop_and_wait)
    monkeypatch.setattr(leaks, "_THREAD_EXIT_TIMEOUT_SECONDS", 0.5)
    adapter = Adapter("threads", transcript=open_store, lacks=IN_MEMORY)
    try:
        assert get_outcomes(adapter, "transcript:closed_handles_leak_nothing") == {expected}
    finally:
        stop_threads(pool)
        stop_threads(exiting)


def test_a_corpus_is_sent_whole_in_batches_of_bounded_size(tmp_path):
    indexes = []

    class LimitsBatchSize(JsonLinesStore):
        def append(self, session_id, messages):
            if len(json.dumps(messages)) > 2 * 2**20:
                raise ValueError("the batch is too large")
            indexes.extend(message["index"] for message in messages if "index" in message)
            super().append(session_id, messages)

    with (corpus := tmp_path / "corpus.jsonl").open("w") as file:
        for index in range(150):
            print(json.dumps({"index": index, "content": "x" * 300_000}), "\nbad line", file=file)
    adapter = Adapter("limited", transcript=LimitsBatchSize)
    list_checks("transcript")  # Its imports are not part of the peak.
    tracemalloc.start()
    try:
        assert get_outcomes(adapter, "values.corpus", corpus=(str(corpus),)) == {"passed"}
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert indexes == list(range(150))
    assert peak_bytes < corpus.stat().st_size / 2


@pytest.mark.parametrize(
    "requirement",
    [
        *("transcript.damage", "snapshots.damage", "rows.damage", "leases.malformed-lock"),
        *("lifecycle.unreadable-protects", "lifecycle.unreadable-record"),
    ],
)
def test_without_a_damage_hook_the_store_is_not_even_opened(requirement):
    def refuse_to_open(location, **options):
        raise ConnectionError

    adapter = Adapter("down", **{requirement.partition(".")[0]: refuse_to_open})
    reasons = {result.get("reason") for result in run_checks(adapter, requirement)}
    assert reasons == {"the adapter has no damage hook"}


def test_a_damage_hook_without_effect_is_inconclusive():
    adapter = Adapter("idle", transcript=JsonLinesStore, damage=lambda location, id: None)
    assert {one.get("inconclusive") for one in run_checks(adapter, "transcript.damage")} == {True}


class SkipsBadLines(TranscriptFiles):
    def load_events(self, session_id):
        events, path = [], self.get_path(session_id)
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):
                events.append(self.decode(line))
        return events


class SetsDamageAside(TranscriptFiles):
    def read_for_archive(self, session_id, reason):
        try:
            return self.load_events(session_id)
        except (ValueError, OSError):
            self.get_path(session_id).rename(self.location / f"{session_id}.corrupt")
            self.get_path(session_id).touch()
            return []


@pytest.mark.parametrize(
    "factory", [TranscriptFiles, SkipsBadLines, SetsDamageAside, builtin.sqlite.lifecycle]
)
def test_an_unreadable_transcript_may_be_kept_in_any_way(factory):
    adapter = Adapter("keeps", lifecycle=factory)
    assert get_outcomes(adapter, "lifecycle.unreadable-transcript") == {"passed"}

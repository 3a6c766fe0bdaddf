"""Stores that still access the legacy directory, each in its own way."""

import json
import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from os import stat
from pathlib import Path

from tests.faults import IN_MEMORY
from tests.faults.lifecycle_support import JsonFileStore, lifecycle_fault

DECOYS = "topic_key_ignores_decoy_files"
WATCH = "topic_key_touches_no_legacy_file"


def make_store(name, probe, **options):
    """A store that calls `probe(directory, id)` before it archives, and ignores the result."""

    def archive(self, id, reason, events):
        with suppress(OSError):
            probe(self.location / "sessions", id)
        return JsonFileStore.archive_transcript(self, id, reason, events)

    store = type(name, (JsonFileStore,), {"archive_transcript": archive, "__module__": __name__})
    return lifecycle_fault(WATCH, **options)(store)


def _stat_on_thread(directory, id):
    with ThreadPoolExecutor() as pool:
        pool.submit(os.lstat, directory / "absent").result()


def _open_outside_python(directory, id):
    with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.Error):
        database.execute("ATTACH ? AS legacy", [f"{directory}/{id}.trajectory.jsonl"])


def _stat_by_early_binding(directory, id, probe=os.stat):
    probe(directory / f"{id}-topic-7.jsonl")


# The files that these name do not exist, so only the watcher detects the access.
Opens = make_store("Opens", lambda path, id: (path / "absent").read_bytes())
Lists = make_store("Lists", lambda path, id: os.listdir(path))  # noqa: PTH208
Globs = make_store("Globs", lambda path, id: list(path.glob("absent*")))
Walks = make_store("Walks", lambda path, id: list(os.walk(path.parent)))
StatsTheDirectory = make_store("StatsTheDirectory", lambda path, id: path.is_dir())
CallsOsPath = make_store(
    "CallsOsPath",
    lambda path, id: os.path.exists(f"{path}/absent"),  # noqa: PTH110
)
CallsAccess = make_store("CallsAccess", lambda path, id: os.access(bytes(path / "absent"), os.R_OK))
ImportedStat = make_store("ImportedStat", lambda path, id: stat(path / "absent"))  # noqa: PTH116
StatsOnAThread = make_store("StatsOnAThread", _stat_on_thread)
SeeksSidecarsElsewhere = make_store(
    "SeeksSidecarsElsewhere", lambda path, id: (path.parent / f"{id}.trajectory.jsonl").exists()
)
ClaimsToHaveNoFiles = make_store("ClaimsToHaveNoFiles", lambda f, id: f.exists(), lacks=IN_MEMORY)

if sys.platform == "linux":
    OpensOutsidePython = make_store("OpensOutsidePython", _open_outside_python)
    StatsByAnEarlyBinding = make_store("StatsByAnEarlyBinding", _stat_by_early_binding)


@lifecycle_fault(WATCH)
class TakesTheMarkerForAPath(JsonFileStore):
    def list_family(self, record):
        if record.get("sessionFile", "").startswith("sqlite:"):
            Path(record["sessionFile"]).exists()
        return super().list_family(record)


@lifecycle_fault(WATCH)
class ScansWhenOpened(JsonFileStore):
    def __init__(self, location):
        super().__init__(location)
        self.legacy = list((location / "sessions").glob("*.jsonl"))


@lifecycle_fault(DECOYS, WATCH)
class FallsBackToJsonl(JsonFileStore):
    def load_events(self, session_id):
        legacy = self.location / "sessions" / f"{session_id}.jsonl"
        if (events := super().load_events(session_id)) or not legacy.exists():
            return events
        return [json.loads(line) for line in legacy.read_text().splitlines()]


@lifecycle_fault(DECOYS)
class FallsBackToTheIndex(JsonFileStore):
    def get_record(self, key):
        index = self.location / "sessions" / "sessions.json"
        return super().get_record(key) or json.loads(index.read_text()).get(key)


@lifecycle_fault(DECOYS)
class RemovesSidecars(JsonFileStore):
    def drop_transcript(self, state, id):
        (self.location / "sessions" / f"{id}.trajectory.jsonl").unlink(missing_ok=True)
        super().drop_transcript(state, id)

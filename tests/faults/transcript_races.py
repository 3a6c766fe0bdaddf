"""Stores with a window, of 100 microseconds or less, in which another caller does harm."""

import asyncio
import json
import sqlite3
import threading
import time
from collections import defaultdict
from contextlib import nullcontext
from functools import partial

from tests.faults import IN_MEMORY, fault
from tests.faults.transcript_bases import DictStore, JsonLinesStore, SqliteStore, take_last
from tests.faults.transcript_crashes import Compacting
from tests.faults.transcript_state import AsyncStore

in_memory = partial(fault, "transcript", lacks=IN_MEMORY, racy=True)
on_disk = partial(fault, "transcript", racy=True)


def a_moment():
    """Busy for 100 microseconds, without giving up the interpreter as a sleep would."""
    until = time.perf_counter() + 0.0001
    while time.perf_counter() < until:
        pass


@in_memory(caught_by=["callers_race_on_one_handle"])
class HasNoLock(DictStore):
    def __init__(self, location):
        super().__init__(location)
        self.lock = nullcontext()

    def add_records(self, stored, records):
        both = stored + records
        a_moment()
        stored[:] = both


@in_memory(caught_by=["callers_race_on_one_handle"])
class LocksEachMessage(DictStore):
    def append(self, session_id, messages):
        for record in [self.encode(message) for message in messages]:
            with self.lock:
                self.sessions.setdefault(session_id, []).append(record)


@in_memory(caught_by=["callers_race_to_begin_sessions"])
class CreatesWithoutTheLock(DictStore):
    def append(self, session_id, messages):
        if messages and session_id not in self.sessions:
            a_moment()
            self.sessions[session_id] = []
        super().append(session_id, messages)


@in_memory(caught_by=["callers_race_on_one_handle"])
class AwaitsBetweenReadAndWrite(AsyncStore):
    async def append(self, session_id, messages):
        both = self.plain.sessions.get(session_id, []) + [json.dumps(m) for m in messages]
        await asyncio.sleep(0)
        self.plain.sessions[session_id] = both


@on_disk(caught_by=["callers_race_on_one_handle"])
class BoundToItsThread(SqliteStore):
    def __init__(self, location):
        super().__init__(location)
        self.db = sqlite3.connect(self.file)

    def read(self, session_id, last=None):
        self.db.execute("SELECT 1")
        return super().read(session_id, last)


@in_memory(caught_by=["handles_race_on_threads"])
class LocksItsOwnHandle(HasNoLock):
    def __init__(self, location):
        super().__init__(location)
        self.lock = threading.Lock()


_PROCESS_LOCKS = defaultdict(threading.Lock)


class Rewriting(JsonLinesStore):
    def write(self, path, data):
        draft = path.with_suffix(f".{threading.get_native_id()}")
        draft.write_bytes(path.read_bytes() + data)
        draft.replace(path)


@on_disk(caught_by=["handles_race_in_processes"])
class LocksItsOwnProcess(Rewriting):
    def hold_lock(self):
        return _PROCESS_LOCKS[self.directory]


@on_disk(caught_by=["read_races_a_delete"])
class LooksForTheFileAndThenReadsIt(JsonLinesStore):
    def read(self, session_id, last=None):
        batches = self.read_batches(self.get_path(session_id))
        return take_last([message for _, batch in batches for message in batch], last)


@on_disk(caught_by=["handles_race_on_threads", "handles_race_in_processes"])
class ReadsWithoutTheLock(LooksForTheFileAndThenReadsIt):
    def write(self, path, data):
        both = path.read_bytes() + data
        with path.open("wb") as file:
            a_moment()
            file.write(both)


@on_disk(caught_by=["processes_race_to_begin_sessions"])
class IndexHasNoLock(JsonLinesStore):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        draft = self.directory / f"index.{threading.get_native_id()}"
        draft.write_text(json.dumps(list({*self.list_ids(), session_id})))
        draft.replace(self.directory / "index")

    def list_ids(self):
        index = self.directory / "index"
        return json.loads(index.read_text()) if index.exists() else []


@on_disk(caught_by=["handles_come_and_go_during_writes"])
class TidiesUpWithoutTheLock(JsonLinesStore):
    def __init__(self, location):
        super().__init__(location)
        for path in sorted(self.directory.glob("*.jsonl"), key=lambda path: -path.stat().st_mtime)[
            :1
        ]:
            self.truncate_torn_line(path)

    def write(self, path, data):
        super().write(path, data[:-1])
        super().write(path, data[-1:])


@in_memory(caught_by=["readers_of_one_handle_get_their_own_replies"])
class SharesOneCursor(DictStore):
    def read(self, session_id, last=None):
        self.cursor = super().read(session_id, last)
        a_moment()
        return self.cursor


@in_memory(caught_by=["read_and_write_overtake_each_other"])
class CountsAndThenSkips(DictStore):
    def read(self, session_id, last=None):
        skipped = 0 if last is None else max(len(super().read(session_id)) - last, 0)
        a_moment()
        return super().read(session_id)[skipped:]


@on_disk(
    caught_by=["delete_races_an_append_on_one_handle", "delete_races_an_append_in_another_process"]
)
class ListsInASecondStep(JsonLinesStore):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        (self.directory / f"{session_id}.listed").touch()

    def delete(self, session_id):
        super().delete(session_id)
        (self.directory / f"{session_id}.listed").unlink(missing_ok=True)

    def list_ids(self):
        return [path.stem for path in self.directory.glob("*.listed")]


@in_memory(caught_by=["session_begun_again_races_appends"])
class DeleteDropsTheSessionsLock(AsyncStore):
    def __init__(self, location):
        super().__init__(location)
        self.locks = defaultdict(asyncio.Lock)

    async def append(self, session_id, messages):
        async with self.locks[session_id]:
            both = self.plain.sessions.get(session_id, []) + [json.dumps(m) for m in messages]
            for _ in range(2):
                await asyncio.sleep(0)
            self.plain.sessions[session_id] = both

    async def delete(self, session_id):
        async with self.locks[session_id]:
            await asyncio.sleep(0)
            self.plain.delete(session_id)
            self.locks.pop(session_id, None)


@on_disk(caught_by=["racing_callers_read_their_own_writes"])
class ReadJoinsAnEarlierOne:
    def __init__(self, location):
        self.lines, self.loading = JsonLinesStore(location), {}

    async def append(self, session_id, messages):
        await asyncio.to_thread(self.lines.append, session_id, messages)

    async def read(self, session_id, last=None):
        if (load := self.loading.get(session_id)) is None or load.done():
            load = asyncio.create_task(asyncio.to_thread(self.lines.read, session_id))
            self.loading[session_id] = load
        return take_last(await load, last)


@in_memory(caught_by=["read_and_write_overtake_each_other"])
class ReadsABatchAsItGoesIn(DictStore):
    def add_records(self, stored, records):
        for record in records:
            stored.append(record)

    def read(self, session_id, last=None):
        return take_last(
            [json.loads(text) for text in list(self.sessions.get(session_id, ()))], last
        )


@on_disk(caught_by=["listing_outlasts_racing_deletes"])
class ListsWithoutTheLock(JsonLinesStore):
    def list_ids(self):
        paths = list(self.directory.glob("*.jsonl"))
        return [json.loads(path.read_bytes().partition(b"\n")[0])[0] for path in paths]


@on_disk(caught_by=["callers_race_through_a_long_session", "processes_race_through_a_long_session"])
class CompactsWithoutTheLock(Compacting):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        if (path := self.get_path(session_id)).read_bytes().count(b"\n") >= 100:
            draft = path.with_suffix(f".{threading.get_native_id()}")
            draft.write_bytes(self.compacted(path))
            draft.replace(path)


@on_disk(caught_by=["first_opens_race"])
class LooksBeforeItCreatesAtFirstUse(SqliteStore):
    """Its lock covers the threads of one process, and its racing writes merely raise."""

    lock = threading.Lock()

    def __init__(self, location):
        self.file = location / "messages.db"

    def connect(self):
        db = super().connect()
        with self.lock:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.executescript(self.schema.replace("IF NOT EXISTS", ""))
        return db


@on_disk(caught_by=["first_opens_race"])
class SwitchesToWalWithoutRetrying(SqliteStore):
    """SQLite waits for no lock in that switch, and the window is inside its own code."""

    def __init__(self, location):
        self.file = location / "messages.db"
        with self.connection() as db:
            db.executescript(f"PRAGMA journal_mode = WAL; {self.schema}")


@in_memory(caught_by=["first_calls_race_on_one_handle"])
class MakesItsTableAtFirstUse:
    def __init__(self, location):
        self.location, self.table = location, None

    async def connected(self):
        if self.table is None:
            await asyncio.sleep(0)
            self.table = DictStore(self.location)
            self.table.sessions.clear()
        return self.table

    async def append(self, session_id, messages):
        (await self.connected()).append(session_id, messages)

    async def read(self, session_id, last=None):
        return (await self.connected()).read(session_id, last)


@on_disk(caught_by=["first_opens_race"])
class LooksBeforeItCreates(SqliteStore):
    def __init__(self, location):
        self.file = location / "messages.db"
        with self.connection() as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.executescript(self.schema.replace("IF NOT EXISTS", ""))


@on_disk(caught_by=["reader_meets_a_large_write"])
class ReaderMendsAWriteUnderWay(JsonLinesStore):
    def write(self, path, data):
        # In slow pieces, so that the window is there on a machine with no free core too.
        for start in range(0, len(data), 2**17):
            super().write(path, data[start : start + 2**17])
            time.sleep(0.003)

    def read(self, session_id, last=None):
        if (path := self.get_path(session_id)).exists():
            self.truncate_torn_line(path)
        return take_last(
            [message for _, batch in self.read_batches(path) for message in batch], last
        )


@on_disk(caught_by=["read_and_write_overtake_each_other"], lacks=["shared"])
class CachesAnOvertakenRead:
    """The window is on the threads of `asyncio.to_thread`, not on the event loop."""

    def __init__(self, location):
        self.lines, self.cache = JsonLinesStore(location), {}

    async def append(self, session_id, messages):
        await asyncio.to_thread(self.lines.append, session_id, messages)
        self.cache.pop(session_id, None)

    async def read(self, session_id, last=None):
        if (messages := self.cache.get(session_id)) is None:
            messages = self.cache[session_id] = await asyncio.to_thread(self.lines.read, session_id)
        return take_last(messages, last)

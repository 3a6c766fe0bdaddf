"""Stores whose reads, failed writes, caches or environment change what is stored."""

import asyncio
import json
import os
import re
import threading
import time
from collections import defaultdict
from datetime import datetime
from functools import partial
from pathlib import Path

from tests.faults import IN_MEMORY, fault
from tests.faults.transcript_bases import DictStore, JsonLinesStore, SqliteStore, take_last

in_memory = partial(fault, "transcript", lacks=IN_MEMORY)
on_disk = partial(fault, "transcript")


@in_memory(caught_by=["absent_session_reads_as_empty"])
class AbsentRaises(DictStore):
    def read(self, session_id, last=None):
        return [json.loads(record) for record in take_last(self.sessions[session_id], last)]


@in_memory(caught_by=["reading_creates_no_session"])
class ReadCreates(DictStore):
    def read(self, session_id, last=None):
        self.sessions.setdefault(session_id, [])
        return super().read(session_id, last)


@in_memory(caught_by=["reading_leaves_the_session_whole"])
class TailTrims(DictStore):
    def select_records(self, records, last):
        records[:] = take_last(records, last)
        return records


@in_memory(caught_by=["refused_write_changes_nothing"])
class WritesOneByOne(DictStore):
    def append(self, session_id, messages):
        for message in messages:
            super().append(session_id, [message])


@on_disk(caught_by=["refused_write_changes_nothing", "handles_race_on_threads"], racy=True)
class CommitsInChunks(SqliteStore):
    def append(self, session_id, messages):
        for start in range(0, len(messages), 100):
            super().append(session_id, messages[start : start + 100])


@on_disk(
    caught_by=["next_write_carries_nothing_of_a_refused_one", "refused_write_leaves_no_lock_held"]
)
class NeverRollsBack(SqliteStore):
    def __init__(self, location):
        super().__init__(location)
        self.db = self.connect()
        self.db.execute("PRAGMA busy_timeout = 50")

    def append(self, session_id, messages):
        self.insert(self.db, session_id, messages)
        self.db.commit()

    def close(self):
        self.db.close()


class AsyncStore:
    """`DictStore`, as coroutines."""

    def __init__(self, location):
        self.inner = DictStore(location)

    async def read(self, session_id, last=None):
        return self.inner.read(session_id, last)


@in_memory(caught_by=["cancelled_write_is_whole_or_absent"], racy=True)
class CancelledMidBatch(AsyncStore):
    async def append(self, session_id, messages):
        for start in range(0, len(messages), 100):
            self.inner.append(session_id, messages[start : start + 100])
            await asyncio.sleep(0)


@in_memory(caught_by=["cancelled_write_is_whole_or_absent"], racy=True)
class CancelledWhileBusy(AsyncStore):
    busy = False

    async def append(self, session_id, messages):
        if self.busy:
            raise RuntimeError("a write is under way")
        self.busy = True
        await asyncio.sleep(0.001)
        self.inner.append(session_id, messages)
        self.busy = False


@in_memory(caught_by=["cancelled_read_answers_no_later_call"])
class KeepsAnUnreadReply(AsyncStore):
    async def append(self, session_id, messages):
        self.inner.append(session_id, messages)

    async def read(self, session_id, last=None):
        replies = vars(self).setdefault("replies", [])
        replies.append(self.inner.read(session_id, last))
        await asyncio.sleep(0.001)
        return replies.pop(0)


@in_memory(caught_by=["refused_write_changes_nothing"])
class DriverRefusesALateChunk(DictStore):
    def add_records(self, stored, records):
        for start in range(0, len(records), 1000):
            json.dumps(list(map(json.loads, records[start:][:1000])), ensure_ascii=False).encode()
            stored.extend(records[start:][:1000])


@in_memory(caught_by=["append_is_done_when_it_returns"])
class WritesInTheBackground(AsyncStore):
    async def append(self, session_id, messages):
        asyncio.get_running_loop().call_soon(self.inner.append, session_id, messages)


@in_memory(caught_by=["refused_write_changes_nothing"])
class FailedWriteLeavesSequenceGap(DictStore):
    gap = 0

    def append(self, session_id, messages):
        self.gap += len(messages)
        super().append(session_id, messages)
        self.gap -= len(messages)

    def select_records(self, records, last):
        return take_last(records, last and max(last - self.gap, 1))


@on_disk(caught_by=["idle_calls_shut_nobody_out"])
class ReturnsEarlyInATransaction(NeverRollsBack):
    def append(self, session_id, messages):
        self.db.execute("BEGIN IMMEDIATE")
        if messages:
            super().append(session_id, messages)


@in_memory(caught_by=["locations_share_nothing"])
class IgnoresItsLocation(DictStore):
    def __init__(self, location):
        super().__init__(location.parent)


@on_disk(caught_by=["second_handle_sees_each_write"])
class CachesWhatItRead(JsonLinesStore):
    def read_batches(self, path):
        return vars(self).setdefault(path.name, super().read_batches(path))

    def write(self, path, data):
        vars(self).pop(path.name, None)
        super().write(path, data)


@on_disk(caught_by=["handles_take_turns_without_reading"])
class KeepsSequencePerHandle(SqliteStore):
    def insert(self, db, session_id, messages):
        if not hasattr(self, "seq"):
            self.seq = db.execute("SELECT count(*) FROM messages").fetchone()[0]
        for message in messages:
            self.seq += 1
            row = self.seq, session_id, json.dumps(message)
            db.execute("INSERT OR REPLACE INTO messages VALUES (?, ?, ?)", row)


@in_memory(caught_by=["closing_an_old_handle_undoes_nothing"])
class SavesAgainOnClose(DictStore):
    def append(self, session_id, messages):
        super().append(session_id, messages)
        self.written = {session_id: list(self.sessions[session_id])}

    def close(self):
        self.sessions.update(getattr(self, "written", {}))


@on_disk(caught_by=["write_in_the_same_clock_tick_is_seen"])
class TrustsTheModificationTime(JsonLinesStore):
    def get_cache_key(self, status):
        return status.st_mtime_ns

    def read_batches(self, path):
        key = f"{path.name} {path.exists() and self.get_cache_key(path.stat())}"
        return vars(self).setdefault(key, super().read_batches(path))


@on_disk(caught_by=["session_made_anew_is_seen"])
class TrustsTimeAndSize(TrustsTheModificationTime):
    def get_cache_key(self, status):
        return status.st_mtime_ns, status.st_size


_PROCESS_CACHE = {}


@on_disk(caught_by=["write_of_another_process_is_seen"])
class CachesForTheProcess(JsonLinesStore):
    def read_batches(self, path):
        return _PROCESS_CACHE.setdefault(path, super().read_batches(path))

    def write(self, path, data):
        _PROCESS_CACHE.pop(path, None)
        super().write(path, data)


@on_disk(
    caught_by=["ordinary_values_reach_another_process", "awkward_values_reach_another_process"]
)
class CacheHidesALossyFile(JsonLinesStore):
    def append(self, session_id, messages):
        lossy = re.sub(r"\\u\w{4}", r"\\u003f", json.dumps(messages))
        super().append(session_id, json.loads(lossy))
        _PROCESS_CACHE.setdefault(self.get_path(session_id), []).append(json.dumps([0, messages]))

    def read_batches(self, path):
        return list(map(json.loads, _PROCESS_CACHE.get(path, ()))) or super().read_batches(path)


@on_disk(caught_by=["sessions_outlive_their_handles"])
class EmptiesOnOpen(SqliteStore):
    schema = f"DROP TABLE IF EXISTS messages; {SqliteStore.schema}"


@on_disk(caught_by=["session_left_in_mid_turn_is_resumed_as_it_was"])
class DropsUnansweredCallsOnOpen(SqliteStore):
    schema = f"""{SqliteStore.schema}
        DELETE FROM messages WHERE body LIKE '%"tool_calls": [{{%'
        AND seq IN (SELECT max(seq) FROM messages GROUP BY session);
    """


@on_disk(caught_by=["sessions_outlive_their_process", "acknowledged_write_survives_a_kill"])
class OnlyInMemory(DictStore):
    """It claims every guarantee."""


@in_memory(caught_by=["order_ignores_the_clock"])
class OrdersByTheClock(DictStore):
    def add_records(self, stored, records):
        stored.extend((time.time(), record) for record in records)

    def select_records(self, records, last):
        return take_last([text for _, text in sorted(records, key=lambda pair: pair[0])], last)


@in_memory(caught_by=["order_ignores_the_clock"])
class ExpiresSilently(OrdersByTheClock):
    def select_records(self, records, last):
        return take_last([text for at, text in records if at > time.time() - 30 * 86400], last)


@on_disk(caught_by=["foreign_process_gives_the_same_results"])
class UsesTheLocalesEncoding(JsonLinesStore):
    def write(self, path, data):
        with path.open("a") as file:
            file.write(json.dumps(json.loads(data), ensure_ascii=False) + "\n")


@on_disk(caught_by=["foreign_process_gives_the_same_results"])
class OrdersByLocalTime(JsonLinesStore):
    def encode(self, session_id, messages):
        return super().encode(datetime.now().isoformat(), messages)

    def read_batches(self, path):
        return sorted(super().read_batches(path), key=lambda batch: batch[0])


@on_disk(caught_by=["foreign_process_gives_the_same_results"])
class KeysByWorkingDirectory(JsonLinesStore):
    def get_path(self, session_id):
        return super().get_path(f"{Path.cwd()}/{session_id}")


@on_disk(caught_by=["working_folder_may_change_under_a_handle"])
class KeepsARelativePath(JsonLinesStore):
    def __init__(self, location):
        super().__init__(Path(os.path.relpath(location)))


@on_disk(caught_by=["files_are_private"])
class ReadableByAll(JsonLinesStore):
    def __init__(self, location):
        self.directory = location


@on_disk(caught_by=["deleted_text_is_gone"])
class LeavesFreePages(SqliteStore):
    secure_delete = "OFF"


@on_disk(caught_by=["deleted_text_is_gone"])
class RenamesInsteadOfDeleting(JsonLinesStore):
    def delete(self, session_id):
        self.get_path(session_id).rename(self.directory / "bin")


@on_disk(caught_by=["files_are_private", "deleted_text_is_gone"])
class CachesPreviewsWhenListing(JsonLinesStore):
    def list_ids(self):
        previews = {session_id: self.read(session_id, 1) for session_id in super().list_ids()}
        self.directory.with_name("previews.json").write_text(json.dumps(previews))
        return list(previews)


@on_disk(caught_by=["files_are_private", "deleted_text_is_gone"])
class DuplicatesLargeWrites(JsonLinesStore):
    def write(self, path, data):
        super().write(path, data)
        if len(data) > 2**16:
            self.directory.with_name(path.name).write_bytes(data)


_LEAKED = defaultdict(list)


class LeakingStore(JsonLinesStore):
    def leak_descriptor(self):
        _LEAKED[self.directory.parent].append(os.open(self.directory, os.O_RDONLY))


def close_leaked(location):
    for descriptor in _LEAKED.pop(location, ()):
        os.close(descriptor)


@on_disk(caught_by=["calls_leak_nothing"], cleanup=close_leaked)
class LeaksOnEachTail(LeakingStore):
    def read(self, session_id, last=None):
        if last:
            self.leak_descriptor()
        return super().read(session_id, last)


@on_disk(caught_by=["refused_writes_leak_nothing"], cleanup=close_leaked)
class LeaksWhenItRaises(LeakingStore):
    def append(self, session_id, messages):
        self.leak_descriptor()
        super().append(session_id, messages)
        os.close(_LEAKED[self.directory.parent].pop())


@on_disk(caught_by=["closed_handles_leak_nothing"], cleanup=close_leaked)
class LeaksOnEachOpen(LeakingStore):
    def __init__(self, location):
        super().__init__(location)
        self.leak_descriptor()


@on_disk(caught_by=["short_lived_callers_leak_nothing"], cleanup=close_leaked)
class LeaksForEachThread(LeakingStore):
    def __init__(self, location):
        super().__init__(location)
        self.local = threading.local()

    def get_path(self, session_id):
        if not vars(self.local):
            self.local.has_connection = True
            self.leak_descriptor()
        return super().get_path(session_id)


@on_disk(caught_by=["cost_ignores_the_sessions_length"])
class TailReadsEverything(JsonLinesStore):
    """The base class already has this fault."""


@in_memory(caught_by=["cost_ignores_the_sessions_length"])
class CopiesTheSessionToAppend(DictStore):
    def add_records(self, stored, records):
        stored[:] = stored + records


@on_disk(caught_by=["cost_ignores_the_sessions_length"])
class CountsItsRows(SqliteStore):
    def insert(self, db, session_id, messages):
        db.execute("SELECT count(*) FROM messages WHERE session = ?", (session_id,)).fetchone()
        super().insert(db, session_id, messages)


@on_disk(caught_by=["cost_ignores_other_sessions"])
class HasNoIndex(SqliteStore):
    schema = SqliteStore.schema.partition(";")[0]


@in_memory(caught_by=["cost_ignores_other_sessions"])
class ScansForItsSession(DictStore):
    def make_key(self, session_id):
        return next((key for key in self.sessions if key == session_id), session_id)


@on_disk(caught_by=["stored_bytes_grow_linearly"])
class KeepsEveryVersion(JsonLinesStore):
    def write(self, path, data):
        super().write(path, data)
        super().write(path.with_suffix(".versions"), path.read_bytes())


@in_memory(caught_by=["cancelled_delete_leaves_the_handle_usable"])
class StaysBusyAfterACancelledDelete(AsyncStore):
    busy = False

    async def append(self, session_id, messages):
        self.inner.append(session_id, messages)

    async def delete(self, session_id):
        if self.busy:
            raise RuntimeError("a delete is under way")
        self.busy = True
        await asyncio.sleep(0.001)
        self.inner.delete(session_id)
        self.busy = False


@in_memory(caught_by=["cancelled_write_is_whole_or_absent"])
class CancelledWriteBypassesCache(AsyncStore):
    async def append(self, session_id, messages):
        self.inner.append(session_id, messages)
        await asyncio.sleep(0.001)
        vars(self).get(session_id, []).extend(messages)

    async def read(self, session_id, last=None):
        return take_last(vars(self).setdefault(session_id, self.inner.read(session_id)), last)

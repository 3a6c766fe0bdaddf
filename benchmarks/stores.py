"""Our transcript stores beside OpenAI's `SQLiteSession` and Strands' file sessions.

Needs `pip install openai-agents strands-agents`. A ratio is our time over theirs.

Both SQLite stores use WAL with `synchronous=FULL`. `SQLiteSession` is async, so its times include
a hop to a thread. Strands never calls `fsync`, and we call it on every append. A bare store with
the standard JSON codec and no validation runs alongside, to show what the disk allows just then.
"""

import asyncio
import json
import os
import sqlite3
import statistics
import warnings
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from itertools import count, cycle

from benchmarks.support.inputs import make_messages, temp_directory
from benchmarks.support.timing import Ratio, time_interleaved
from sessiontck.adapters.file.transcripts import FileTranscripts
from sessiontck.adapters.sqlite.stores import SqliteTranscripts

BASE_SIZE, TAIL = 10_000, 50
REPEATS = 10  # Of a quick operation, in each timed round.

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1", OTEL_SDK_DISABLED="true", AWS_EC2_METADATA_DISABLED="true"
)


class OpenAI:
    def __init__(self, directory):
        from agents import SQLiteSession

        self.open = partial(SQLiteSession, db_path=directory / "agents.db")
        self.sessions = {}

    def append(self, id, messages):
        return self._get_session(id).add_items(messages)

    def read(self, id, last=None):
        return self._get_session(id).get_items(last)

    def close(self):
        for session in self.sessions.values():
            session.close()

    def _get_session(self, id):
        if id not in self.sessions:
            self.sessions[id] = self.open(id)
        return self.sessions[id]


class Strands:
    """Keeps each session's length in memory, as Strands' own session manager does."""

    def __init__(self, directory, *, lengths):
        from strands.session.file_session_manager import FileSessionManager
        from strands.types import session

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.files = FileSessionManager("all", str(directory))
        self.types = session
        self.lengths = lengths

    def append(self, id, messages):
        if not self.lengths[id]:
            self.files.create_agent("all", self.types.SessionAgent(id, {}, {}))
        for number, message in enumerate(messages, self.lengths[id]):
            self.files.create_message("all", id, self.types.SessionMessage(message, number))
        self.lengths[id] += len(messages)

    def read(self, id, last=None):
        offset = 0 if last is None else self.lengths[id] - last
        return [stored.message for stored in self.files.list_messages("all", id, offset=offset)]

    def close(self):
        pass


class BareSqlite:
    def __init__(self, directory):
        self.database = sqlite3.connect(directory / "bare.db")
        self.database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE IF NOT EXISTS m (n INTEGER PRIMARY KEY, id, message);
            CREATE INDEX IF NOT EXISTS by_id ON m (id)"""
        )

    def append(self, id, messages):
        with self.database:
            rows = ((id, json.dumps(message)) for message in messages)
            self.database.executemany("INSERT INTO m (id, message) VALUES (?, ?)", rows)

    def read(self, id, last=None):
        query = "SELECT message FROM m WHERE id = ? ORDER BY n DESC LIMIT ?"
        rows = self.database.execute(query, (id, last or -1)).fetchall()
        return [json.loads(text) for (text,) in reversed(rows)]

    def close(self):
        self.database.close()


class BareFiles:
    def __init__(self, directory):
        self.directory = directory

    def append(self, id, messages):
        with (self.directory / id).open("a") as file:
            file.writelines(json.dumps(message) + "\n" for message in messages)
            file.flush()
            os.fsync(file.fileno())

    def read(self, id, last=None):
        with (self.directory / id).open() as file:
            return [json.loads(line) for line in deque(file, last)]

    def close(self):
        pass


def call_sync(times, operation, *arguments):
    return [operation(*arguments) for _ in range(times)][-1]


def call_async(loop, times, operation, *arguments):
    async def repeat_calls():  # In one coroutine: an application does not start its loop per call.
        return [await operation(*arguments) for _ in range(times)][-1]

    return loop.run_until_complete(repeat_calls())


class StoreWorkload:
    """A store and its five workloads. The first batch is the long session of the other four."""

    def __init__(self, make, call, messages, stack):
        self.open = partial(make, stack.enter_context(temp_directory()))
        self.store = stack.enter_context(closing(self.open()))
        self.call = call
        self.messages = messages
        self.batches = count()
        self.next = cycle(messages).__next__
        call(1, self.store.append, "short", messages[: len(messages) // 10])

    def append_batch(self):
        self.call(1, self.store.append, f"batch{next(self.batches)}", self.messages)

    def open_and_read(self):
        with closing(self.open()) as store:
            read = self.call(1, store.read, "batch0")
        assert (len(read), read[-TAIL:]) == (len(self.messages), self.messages[-TAIL:])

    def read_tail(self):
        assert self.call(REPEATS, self.store.read, "batch0", TAIL)[0] == self.messages[-TAIL]

    def append_to(self, id):
        self.call(REPEATS, lambda: self.store.append(id, [self.next()]))


def time_stores(stores, size, rounds):
    """Return each store's milliseconds by workload, and each store's geometric mean."""
    jobs = {
        f"a batch of {size:,}": (StoreWorkload.append_batch, 1, rounds),
        f"opening and reading {size:,}": (StoreWorkload.open_and_read, 1, rounds),
        f"the last {TAIL} of {size:,}": (StoreWorkload.read_tail, REPEATS, rounds),
        f"one append at {size // 10:,}": (
            partial(StoreWorkload.append_to, id="short"),
            REPEATS,
            15,
        ),
        f"one append at {size:,}": (partial(StoreWorkload.append_to, id="batch0"), REPEATS, 15),
    }
    times = {}
    with ExitStack() as stack:
        workloads = [StoreWorkload(*store, make_messages(size), stack) for store in stores]
        for name, (job, calls, round_count) in jobs.items():
            seconds = time_interleaved(
                *(partial(job, workload) for workload in workloads), rounds=round_count
            )
            times[name] = [1000 * elapsed / calls for elapsed in seconds]
    means = [statistics.geometric_mean(column) for column in zip(*times.values(), strict=True)]
    return times, means


def make_ratios(title, size, times, means, other, *, each=None, mean=None):
    for name, elapsed in times.items():
        yield Ratio(f"API, {title}: {name}", elapsed[0], elapsed[other], "ms", at_most=each)
    yield Ratio(f"API, {title}: geometric mean at {size:,}", means[0], means[other], "ms", mean)


def measure_sqlite(size: int, rounds: int) -> Iterable[Ratio]:
    with closing(asyncio.new_event_loop()) as loop:
        peer = OpenAI, partial(call_async, loop)
        result = time_stores(
            [(SqliteTranscripts, call_sync), peer, (BareSqlite, call_sync)], size, rounds
        )
    yield from make_ratios("SQLite beside SQLiteSession", size, *result, 1, each=1, mean=1 / 2)
    yield from make_ratios("SQLite beside bare sqlite3", size, *result, 2)


def measure_files(size: int, rounds: int) -> Iterable[Ratio]:
    peer = partial(Strands, lengths=Counter()), call_sync
    result = time_stores([(FileTranscripts, call_sync), peer, (BareFiles, call_sync)], size, rounds)
    yield from make_ratios("files beside Strands", size, *result, 1, mean=1 / 5)
    yield from make_ratios("files beside bare JSON Lines with fsync", size, *result, 2)


def measure_ratios() -> Iterable[Ratio]:
    yield from measure_sqlite(BASE_SIZE, rounds=11)
    yield from measure_sqlite(10 * BASE_SIZE, rounds=3)
    yield from measure_files(BASE_SIZE, rounds=3)
    yield from measure_files(10 * BASE_SIZE, rounds=1)  # One round takes Strands 20 s.

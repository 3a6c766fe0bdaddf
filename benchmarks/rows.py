"""The SQLite row store beside bare `sqlite3`: the same keys and syncs, and no validation."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.support.inputs import make_snapshot, temp_directory
from benchmarks.support.timing import Ratio, measure_ratio
from sessiontck.adapters.sqlite.stores import SqliteRows
from sessiontck.reference.snapshots.bridge import entry_to_input

SIZES = (1_000, 10_000)
BATCH_SIZE = 50


class BareRows:
    def __init__(self, directory: Path) -> None:
        self.database = sqlite3.connect(directory / "bare.db")
        self.database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE sessions (id PRIMARY KEY, body);
            CREATE TABLE blobs (hash PRIMARY KEY, content);
            CREATE TABLE entries (
                session, seq, id, body, PRIMARY KEY (session, seq), UNIQUE (session, id)
            )"""
        )

    def create_session(self, row):
        self._write("INSERT INTO sessions VALUES (?, ?)", [(row["id"], json.dumps(row))])

    def touch_session(self, id, leaf_id, last_active_at):
        change = json.dumps({"leafId": leaf_id, "lastActiveAt": last_active_at})
        self._write("UPDATE sessions SET body = json_patch(body, ?) WHERE id = ?", [(change, id)])

    def append_entries(self, id, entries):
        query = "SELECT coalesce(max(seq) + 1, 0) FROM entries WHERE session = ?"
        numbered = enumerate(entries, *self.database.execute(query, (id,)).fetchone())
        rows = ((id, seq, entry["entryId"], json.dumps(entry)) for seq, entry in numbered)
        self._write("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)

    def append_entry(self, id, entry):
        self.append_entries(id, [entry])

    def load_entries(self, id):
        return self._read("ORDER BY seq", id)

    def load_tail_entries(self, id, count):
        return self._read("ORDER BY seq DESC LIMIT ?", id, count)[::-1]

    def load_entries_by_ids(self, id, ids):
        return self._read(f"AND id IN ({','.join('?' * len(ids))})", id, *ids)

    def put_blobs(self, blobs):
        self._write("INSERT OR IGNORE INTO blobs VALUES (:hash, :content)", blobs)

    def get_blobs(self, hashes):
        query = f"SELECT * FROM blobs WHERE hash IN ({','.join('?' * len(hashes))})"
        return dict(self.database.execute(query, hashes))

    def close(self):
        self.database.close()

    def _write(self, statement, rows):
        with self.database:
            self.database.executemany(statement, rows)

    def _read(self, rest, *parameters):
        query = f"SELECT body FROM entries WHERE session = ? {rest}"
        return [json.loads(body) for (body,) in self.database.execute(query, parameters)]


def make_workloads(store, entries: list) -> dict:
    """Return (callable, rounds) by name. The first creates the session that the others use."""
    batches, numbers, random = count(), count(1), Random(0)
    ids = [entry["entryId"] for entry in entries]
    contents = [json.dumps(entry["data"]) for entry in entries[:BATCH_SIZE]]

    def append_all():
        id = f"s{next(batches)}"
        store.create_session({"id": id, "tags": [], "createdAt": 1, "lastActiveAt": 1})
        store.append_entries(id, entries)

    def append_one():
        store.append_entry("s0", random.choice(entries) | {"entryId": f"new{next(numbers)}"})

    def put_and_get_blobs():
        blobs = [{"hash": f"{random.getrandbits(256):x}", "content": text} for text in contents]
        store.put_blobs(blobs)
        assert len(store.get_blobs([blob["hash"] for blob in blobs])) == BATCH_SIZE

    return {
        "append all": (append_all, 3),
        "load all": (partial(store.load_entries, "s0"), 3),
        f"load the last {BATCH_SIZE}": (partial(store.load_tail_entries, "s0", BATCH_SIZE), 31),
        f"load {BATCH_SIZE} by id": (
            lambda: store.load_entries_by_ids("s0", random.sample(ids, BATCH_SIZE)),
            31,
        ),
        "append one": (append_one, 31),
        "move the leaf": (lambda: store.touch_session("s0", random.choice(ids), next(numbers)), 31),
        f"put and get {BATCH_SIZE} blobs": (put_and_get_blobs, 15),
    }


def measure_ratios() -> Iterable[Ratio]:
    for size in SIZES:
        entries = [entry_to_input(entry) for entry in make_snapshot(size)["entries"]]
        with (
            temp_directory() as directory,
            SqliteRows(directory) as ours,
            closing(BareRows(directory)) as bare,
        ):
            baselines = make_workloads(bare, entries)
            for name, (job, rounds) in make_workloads(ours, entries).items():
                title = f"API, SQLite beside bare sqlite3: {name}, at {size:,} entries"
                yield measure_ratio(title, job, baselines[name][0], rounds=rounds)

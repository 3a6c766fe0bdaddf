"""Whole snapshots beside a bare JSON file, and how incremental ones scale."""

import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.support.inputs import add_entry, make_snapshot, temp_directory
from benchmarks.support.timing import Ratio, measure_growth, measure_ratio
from sessiontck.adapters.file.snapshots import FileSnapshots
from sessiontck.adapters.sqlite.stores import SqliteSnapshots

SIZES = (1_000, 10_000)
SESSIONS = (50, 500)
WINDOW = 200


def measure_ratios() -> Iterable[Ratio]:
    for topic in (measure_whole, measure_incremental, measure_listings):
        with temp_directory() as directory, ExitStack() as stack:
            yield from topic(directory, stack)


def save_one_more(store, saved: dict) -> None:
    add_entry(saved, type="message", message=saved["entries"][-WINDOW // 2]["message"])
    store.save(saved)


class BareFile:
    """As durable as ours, with no validation, checksum or revision."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def save(self, saved: dict) -> None:
        with (draft := self.directory / "draft").open("w") as file:
            file.write(json.dumps(saved))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.directory / saved["id"])
        os.fsync(descriptor := os.open(self.directory, os.O_RDONLY))
        os.close(descriptor)

    def load(self, id: str) -> dict:
        return json.loads((self.directory / id).read_bytes())


def measure_whole(directory: Path, stack: ExitStack) -> Iterable[Ratio]:
    stores = FileSnapshots(directory), BareFile(directory)
    for size in SIZES:
        id, title = f"s{size}", f"{size:,} entries, beside a bare JSON file"
        saves = (partial(save_one_more, store, make_snapshot(size, id)) for store in stores)
        yield measure_ratio(f"API, files: save {title}", *saves, rounds=5)
        loads = (partial(store.load, id) for store in stores)
        yield measure_ratio(f"API, files: load {title}", *loads, rounds=5)


class Conversation:
    """One stored session, and the workloads on it."""

    def __init__(self, directory: Path, size: int, stack: ExitStack) -> None:
        self.store = stack.enter_context(SqliteSnapshots(directory))
        self.windows = stack.enter_context(SqliteSnapshots(directory, max_load_entries=WINDOW))
        self.store.rows.database.vacuum_on_close = False
        self.saved = make_snapshot(size)
        self.copies = count()
        self.store.save(self.saved)

    def save_new(self) -> None:
        self.store.save(self.saved | {"id": f"copy{next(self.copies)}"})

    def load(self) -> None:
        assert len(self.store.load("s")["entries"]) == len(self.saved["entries"])

    def archive_and_restore(self) -> None:
        self.store.archive_session("copy0")
        self.store.delete("copy0")
        assert self.store.restore_archived_session("copy0") == len(self.saved["entries"])

    def load_window(self) -> None:
        assert len(self.windows.load("s")["entries"]) == WINDOW

    def save_one_more(self) -> None:
        save_one_more(self.store, self.saved)


def measure_incremental(directory: Path, stack: ExitStack) -> Iterable[Ratio]:
    stored = {size: Conversation(directory / str(size), size, stack) for size in SIZES}
    for name, job, each, rounds in [
        ("a first save", Conversation.save_new, True, 3),
        ("a full load", Conversation.load, True, 3),
        ("archive, delete and restore", Conversation.archive_and_restore, True, 1),
        (f"load a window of {WINDOW}", Conversation.load_window, False, 31),
        ("save one new entry", Conversation.save_one_more, False, 31),
    ]:
        jobs = {size: partial(job, conversation) for size, conversation in stored.items()}
        yield measure_growth(f"API, SQLite: {name}", "entries", jobs, each=each, rounds=rounds)


def measure_listings(directory: Path, stack: ExitStack) -> Iterable[Ratio]:
    for name, make in {"files": FileSnapshots, "SQLite": SqliteSnapshots}.items():
        stores = {size: stack.enter_context(make(directory / str(size))) for size in SESSIONS}
        for size, store in stores.items():
            for number in range(size):
                store.save(make_snapshot(1 + number % 7, f"s{number}"))
        pages = {n: partial(store.list_paginated, {"page": 1}) for n, store in stores.items()}
        yield measure_growth(f"API, {name}: list a page", "sessions", pages, each=True)

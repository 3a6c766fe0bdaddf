"""The lifecycle stores and the importer, as the number of records and a transcript's size grow."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.support.inputs import make_messages, temp_directory
from benchmarks.support.timing import Ratio, measure_growth
from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.legacy.importer import import_legacy
from sessiontck.adapters.sqlite.stores import SqliteLifecycle

STORES = {"sqlite": SqliteLifecycle, "file": FileLifecycle}
RECORDS = (100, 1_000)
EVENTS = (50_000, 5_000)  # Of about 1 KB each.


def measure_ratios() -> Iterable[Ratio]:
    with temp_directory() as directory:
        many = {size: write_legacy_directory(directory / f"many{size}", size) for size in RECORDS}
        long = {size: write_legacy_directory(directory / f"long{size}", 1, size) for size in EVENTS}
        for backend in STORES:
            yield from measure_record_scaling(backend, many)
            yield from measure_peak_memory(backend, long)


def write_legacy_directory(directory: Path, records: int, events: int | None = None) -> Path:
    """Each record has a transcript of its own, and shares one with all the others."""
    directory.mkdir()
    random, index = Random(records), {}
    for n in range(records):
        index[f"k{n}"] = {"sessionId": f"s{n}", "updatedAt": n, "usageFamilySessionIds": ["s0"]}
        with (directory / f"s{n}.jsonl").open("w") as file:
            for number, message in enumerate(make_messages(events or random.randint(1, 20))):
                print(json.dumps({"id": f"e{number}", "message": message}), file=file)
    (directory / "sessions.json").write_text(json.dumps(index))
    return directory


class LifecycleWorkload:
    """A store that is imported from a legacy directory, then updated and pruned."""

    def __init__(self, backend: str, source: Path, size: int, stack: ExitStack) -> None:
        self.backend, self.source, self.size = backend, source, size
        self.directory = stack.enter_context(temp_directory())
        self.store = stack.enter_context(STORES[backend](self.directory / "api"))
        self.numbers, self.delete_indexes = count(), count(1)
        self.random = Random(size)

    def run_command(self) -> None:
        command = [sys.executable, "-m", "sessiontck", "import-legacy", "--strict"]
        arguments = [self.source, self.directory / "cli", "--backend", self.backend]
        subprocess.run([*command, *arguments], check=True, capture_output=True)

    def import_all(self) -> None:
        assert not import_legacy(self.source, self.directory / "api", backend=self.backend).skipped

    def append(self) -> None:
        event = {"id": f"new{next(self.numbers)}", "message": self.random.choice(make_messages(20))}
        self.store.append_event(f"s{self.random.randrange(self.size)}", event)

    def put_and_resolve(self) -> None:
        key = f"k{self.random.randrange(self.size)}"
        self.store.put_record(key, self.store.get_record(key) | {"turn": next(self.numbers)})
        assert self.store.resolve_route(key)

    def delete(self) -> None:
        assert len(self.store.delete_record(f"k{next(self.delete_indexes)}")) == 1

    def maintain(self) -> None:
        assert self.store.maintain(self.size, max_records=self.size // 2)


def measure_record_scaling(backend: str, sources: dict[int, Path]) -> Iterable[Ratio]:
    with ExitStack() as stack:
        workloads = {
            size: LifecycleWorkload(backend, source, size, stack)
            for size, source in sources.items()
        }
        for name, job, each, rounds in [
            ("CLI, {}: import-legacy", LifecycleWorkload.run_command, True, 1),
            ("API, {}: import", LifecycleWorkload.import_all, True, 1),
            ("API, {}: import again", LifecycleWorkload.import_all, True, 3),
            ("API, {}: append_event", LifecycleWorkload.append, False, 31),
            (
                "API, {}: get, put and resolve a record",
                LifecycleWorkload.put_and_resolve,
                False,
                31,
            ),
            ("API, {}: delete_record", LifecycleWorkload.delete, False, 15),
            ("API, {}: maintain, down to half", LifecycleWorkload.maintain, True, 1),
        ]:
            jobs = {size: partial(job, workload) for size, workload in workloads.items()}
            yield measure_growth(name.format(backend), "records", jobs, each=each, rounds=rounds)


def measure_peak_memory(backend: str, sources: dict[int, Path]) -> Iterable[Ratio]:
    peaks = []
    for source in sources.values():
        with temp_directory() as directory:
            code = f"from {__name__} import *; import_and_archive(*sys.argv[1:])"
            command = [sys.executable, "-c", code, backend, source, directory]
            peaks.append(float(subprocess.check_output(command)))
    job = f"peak memory to import and archive {EVENTS[0]:,} events, beside {EVENTS[1]:,}"
    yield Ratio(f"API, {backend}: {job}", *peaks, "MB", at_most=1.5)


def import_and_archive(backend: str, source: str, location: str) -> None:
    """Print the peak in MB. Linux only: `ru_maxrss` would count the parent's memory too."""
    import_legacy(source, location, backend=backend)
    assert STORES[backend](location).delete_record("k0")
    print(int(re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) / 1000)

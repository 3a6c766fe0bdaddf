"""The overhead of CI features: many targets, a corpus, a baseline and reports."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.support.commands import make_command
from benchmarks.support.inputs import make_messages, temp_directory
from benchmarks.support.timing import Ratio, measure_growth, time_interleaved
from sessiontck.conformance.harness.check import list_all_checks
from sessiontck.conformance.report.files import SUFFIXES, write_report

ROUNDS = 3
TARGETS = 2, 20
CORPUS_LINES = 1_000, 10_000
BASELINE_LINES = 100, 1_000
REPORTED_ADAPTERS = 20, 200

STORES = """
from sessiontck import Adapter
from sessiontck.adapters.builtin import memory


class Newest:
    "Fails about half of the checks: it reads the newest message first."

    def __init__(self, location):
        self.inner = memory.transcript(location)
        self.append = self.inner.append

    def read(self, id, last=None):
        return self.inner.read(id, last)[::-1]


def __getattr__(name):
    store = Newest if name == "wrong" else memory.transcript
    lacks = ["durable", "crash_safe", "processes", "local_files"]
    return Adapter(name, transcript=store, lacks=lacks, cleanup=memory.cleanup)
"""
# Fuzzing is left out: it has a topic of its own, and shrinks for a fixed time.
WRONG = "sessiontck run stores:wrong --profile=quick -k not(programs)"


def measure_ratios() -> Iterable[Ratio]:
    with temp_directory() as directory:
        (directory / "stores.py").write_text(STORES)
        yield from measure_targets(directory)
        yield from measure_corpus(directory)
        yield from measure_baseline(directory)
        yield from measure_reports(directory)


def measure_targets(directory: Path) -> Iterable[Ratio]:
    for interface, line, target in (
        ("CLI", "sessiontck run --profile=quick -n1", "stores:s{}"),
        ("pytest", "pytest -p sessiontck --sessiontck-profile=quick", "--sessiontck=stores:s{}"),
    ):
        lines = {n: [line, "-k not(programs)", *map(target.format, range(n))] for n in TARGETS}
        jobs = {count: make_command(directory, " ".join(words)) for count, words in lines.items()}
        yield measure_growth(f"{interface}: quick, in memory", "targets", jobs, each=True, rounds=1)


def measure_corpus(directory: Path) -> Iterable[Ratio]:
    for size in CORPUS_LINES:
        (directory / f"corpus{size}").write_text("\n".join(map(json.dumps, make_messages(size))))
    for interface, line in (
        ("CLI", "sessiontck run stores:right --only=values.corpus --corpus"),
        (
            "pytest",
            "pytest -p sessiontck --sessiontck=stores:right --sessiontck-only=values.corpus "
            "--sessiontck-corpus",
        ),
    ):
        jobs = {size: make_command(directory, f"{line}=corpus{size}") for size in CORPUS_LINES}
        yield measure_growth(
            f"{interface}: a corpus", "lines of 1 KB", jobs, each=True, rounds=ROUNDS
        )


def measure_baseline(directory: Path) -> Iterable[Ratio]:
    """Use the store's own baseline entries plus other adapters', a tenth of them stale."""
    make_command(directory, f"{WRONG} --baseline=own --update-baseline --report=wrong.json")()
    own, checks = (directory / "own").read_text().splitlines(), list_all_checks()
    jobs = {}
    for size in BASELINE_LINES:
        others = [
            f"store{n % 7} {check.id}{'' if n % 10 else '_before'}  # {check.requirement}"
            for n, check in enumerate(Random(size).choices(checks, k=size - len(own)))
        ]
        (directory / f"known{size}").write_text("\n".join([*own, *others]))
        jobs[f"a baseline of {size:,} lines"] = make_command(
            directory, f"{WRONG} --baseline=known{size}"
        )
    updating = make_command(directory, f"{WRONG} --baseline=new --update-baseline")
    jobs["writing a new baseline"] = lambda: (updating(), (directory / "new").unlink())
    every_format = " ".join(f"--report=report{suffix}" for suffix in SUFFIXES)
    jobs["all four reports"] = make_command(directory, f"{WRONG} {every_format}", status=1)
    bare, *seconds = time_interleaved(
        make_command(directory, WRONG, status=1), *jobs.values(), rounds=ROUNDS
    )
    for what, ours in zip(jobs, seconds, strict=True):
        yield Ratio(f"CLI: quick on a wrong store with {what}, beside without", ours, bare, "s")


def measure_reports(directory: Path) -> Iterable[Ratio]:
    """Time only report writing, on the faulty store's results copied under many adapter names."""
    original = json.loads((directory / "wrong.json").read_bytes())
    results = [
        r | {"outcome": r["outcome"].replace("known", "failed")} for r in original["results"]
    ]
    many = [
        original
        | {"results": [r | {"adapter": f"store{n}"} for n in range(count) for r in results]}
        for count in REPORTED_ADAPTERS
    ]
    for suffix in SUFFIXES:
        path = directory / f"many{suffix}"
        jobs = {len(report["results"]): partial(write_report, report, path) for report in many}
        yield measure_growth(
            f"writing a `{suffix}` report", "results", jobs, each=True, rounds=ROUNDS
        )

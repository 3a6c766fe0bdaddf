"""The fuzzer, replays and the exported strategies.

The peer is a plain Hypothesis state machine, which makes the same operations on the in-memory
transcript store as the fuzzer does, and compares each reply.
"""

import itertools
import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from benchmarks.support.commands import make_command
from benchmarks.support.inputs import temp_directory
from benchmarks.support.timing import Ratio, measure_growth, measure_ratio
from sessiontck.conformance import strategies
from sessiontck.conformance.fuzz.jobs import generate_batch_program
from sessiontck.conformance.fuzz.programs import generate_program, run_program
from sessiontck.conformance.fuzz.regression import checked
from sessiontck.conformance.fuzz.saved import SavedFailure
from sessiontck.conformance.harness.case import create_case, create_scratch_directory
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.suite import list_fuzzed_contracts
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.harness.trace import Trace
from sessiontck.reference.transcripts import MemoryTranscripts

ROUNDS = 3
SECONDS = 1, 10
STEPS = 100, 1_000
EXAMPLES = 50, 500
PLAIN = settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
IDS = st.sampled_from(["s", "S", "s1"])
MESSAGES = st.lists(st.fixed_dictionaries({"content": st.text(max_size=8)}), max_size=3)
seeds = itertools.count()


class Machine(RuleBasedStateMachine):
    calls = 0

    def __init__(self) -> None:
        super().__init__()
        self.store = MemoryTranscripts()
        self.model: dict[str, list[dict[str, str]]] = {}

    @rule(id=IDS, messages=MESSAGES)
    def append(self, id: str, messages: list[dict[str, str]]) -> None:
        Machine.calls += 1
        self.store.append(id, messages)
        if messages:
            self.model.setdefault(id, []).extend(messages)

    @rule(id=IDS)
    def read(self, id: str) -> None:
        Machine.calls += 1
        assert self.store.read(id) == self.model.get(id, [])

    @rule(id=IDS, last=st.integers(0, 5))
    def read_last(self, id: str, last: int) -> None:
        Machine.calls += 1
        assert self.store.read(id, last) == (self.model.get(id, [])[-last:] if last else [])

    @rule(id=IDS)
    def delete(self, id: str) -> None:
        Machine.calls += 1
        self.store.delete(id)
        self.model.pop(id, None)

    @rule()
    def list_ids(self) -> None:
        Machine.calls += 1
        assert sorted(self.store.list_ids()) == sorted(self.model)


def run_state_machine() -> int:
    Machine.calls = 0
    run_state_machine_as_test(Machine, settings=settings(PLAIN, max_examples=50))
    return Machine.calls


def run_fuzzer(contract: str) -> int:
    """As in a run: through the recording proxy, with a new location for each program."""
    target, trace = load_target("memory"), Trace()
    with (
        create_scratch_directory() as directory,
        create_case(target, contract, Settings(), directory, trace) as case,
    ):
        for number in itertools.islice(seeds, 150 if contract == "transcript" else 20):
            assert (
                run_program(case, generate_batch_program(contract, number, is_plain=False).steps)
                is None
            )
    return trace.count


def measure_rate(work: Callable[[], int]) -> float:
    start = time.perf_counter()
    return work() / (time.perf_counter() - start)


def measure_rates(*works: Callable[[], int], rounds: int = ROUNDS) -> list[float]:
    """The median calls a second of each work. They take turns."""
    taken = [list(map(measure_rate, works)) for _ in range(rounds)]
    return list(map(statistics.median, zip(*taken, strict=True)))


def measure_ratios() -> Iterator[Ratio]:
    ours, peer = measure_rates(partial(run_fuzzer, "transcript"), run_state_machine, rounds=7)
    work = "Python: fuzzing transcripts, beside a RuleBasedStateMachine"
    yield Ratio(work, ours, peer, "calls/s", at_least=10)
    with temp_directory() as directory:
        yield from measure_long_runs(directory, peer)
        yield from measure_replays(directory)
    yield from measure_strategies()


def measure_long_runs(directory: Path, peer: float) -> Iterator[Ratio]:
    def fuzz(arguments: str) -> list[int]:
        """The calls on each contract, and then in all."""
        output = make_command(directory, f"sessiontck fuzz --seed=0 {arguments}")()
        return [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) calls", output)]

    def whole(arguments: str) -> Callable[[], int]:
        return lambda: fuzz(f"--only=transcript {arguments}")[-1]

    for seconds in SECONDS:
        work = f"CLI: `fuzz --seconds {seconds}` with its start-up, beside that state machine"
        ours = measure_rate(whole(f"memory --seconds={seconds}"))
        yield Ratio(work, ours, peer, "calls/s", at_least=10 if seconds == max(SECONDS) else None)
    for contract, calls in zip(
        list_fuzzed_contracts(),
        fuzz(f"memory --seconds={len(list_fuzzed_contracts())}"),
        strict=False,
    ):
        work = f"CLI: a second of `fuzz` on {contract} in memory, beside the same in Python"
        yield Ratio(work, calls, *measure_rates(partial(run_fuzzer, contract), rounds=1), "calls/s")
    for title, ours, floor in (
        ("on two workers, beside one", "memory -n2", "memory"),
        ("over HTTP, beside the SQLite behind it", "remote", "sqlite"),
    ):
        calls = (whole(f"{arguments} --seconds=1")() for arguments in (ours, floor))
        yield Ratio(f"CLI: a second of `fuzz` {title}", *calls, "calls/s")


def measure_replays(directory: Path) -> Iterator[Ratio]:
    programs = {length: generate_program("rows", 0, length).steps for length in STEPS}
    floor = make_command(directory, "python -m sessiontck.adapters.builtin")
    for length, steps in programs.items():
        path = SavedFailure("memory", "rows", "", steps).write(directory)
        work = f"CLI: `replay` of {length:,} steps, beside only importing the adapter"
        yield measure_ratio(
            work, make_command(directory, f"sessiontck replay {path.name}"), floor, rounds=ROUNDS
        )

    def as_a_test(length: int) -> None:
        with checked("memory", "rows") as handles:
            for name, number, arguments in programs[length]:
                getattr(handles[number], name)(*arguments)

    works = {length: partial(as_a_test, length) for length in STEPS}
    yield measure_growth("Python: a replay by `checked`", "steps", works, each=True)


def measure_strategies() -> Iterator[Ratio]:
    def draw(strategy: st.SearchStrategy, count: int) -> int:
        drawn = []

        @seed(0)
        @settings(PLAIN, max_examples=count)
        @given(strategy)
        def collect_value(value: object) -> None:
            drawn.append(value)

        collect_value()
        return len(drawn)

    usual, _ = EXAMPLES
    floor, *ours = measure_rates(
        partial(draw, MESSAGES, usual),
        *(partial(draw, getattr(strategies, name)(), usual) for name in strategies.__all__),
        rounds=1,
    )
    for which, value in (("median", statistics.median(ours)), ("slowest", min(ours))):
        work = f"Python: {usual} examples of the {which} strategy, beside a list of short texts"
        yield Ratio(work, value, floor, "examples/s")
    works = {count: partial(draw, strategies.snapshots(), count) for count in EXAMPLES}
    yield measure_growth("Python: `strategies.snapshots`", "examples", works, each=True, rounds=1)

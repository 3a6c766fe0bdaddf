"""The models accept every choice that the contracts leave to a store, and meet each state."""

from collections import Counter
from functools import partial

import pytest

from sessiontck import Adapter
from sessiontck.adapters import builtin, memory
from sessiontck.adapters.memory import delete_location
from sessiontck.conformance.fuzz.choices import is_awkward
from sessiontck.conformance.fuzz.programs import generate_program, rebuild_program, run_program
from sessiontck.conformance.fuzz.workload import load_workload
from sessiontck.conformance.harness.suite import list_fuzzed_contracts
from sessiontck.conformance.sample_values import is_portable
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.reference.transcripts import MemoryTranscripts
from sessiontck.spec.errors import Conflict, NotFound
from tests.faults import IN_MEMORY
from tests.faults.snapshots_support import Incremental, Whole
from tests.fuzz.support import open_case
from tests.session.test_checks import async_adapter, copy_reversed
from tests.snapshots.test_no_false_alarm import StrictestLeafGuard, WithoutLeafGuard

PROGRAMS = 30


class Strict:
    """Async, with its keys reversed, and refusing every id and value that it may."""

    def __init__(self, open_store, location):
        self.inner = open_store(location)

    def __getattr__(self, name):
        member = getattr(self.inner, name)
        if name in ("transaction", "read_archive") or not callable(member):
            return member

        async def call(*arguments, **options):
            first = arguments[0] if arguments else None
            id = first.get("id") if isinstance(first, dict) else first
            if is_awkward(arguments) or (isinstance(id, str) and not is_portable(id)):
                raise ValueError("refused")
            return copy_reversed(member(*arguments, **options))

        return call


class Minimal:
    """No optional operation, nothing shared, and it stops at the first awkward message."""

    def __init__(self, location):
        self.inner = MemoryTranscripts()
        self.read = self.inner.read

    def append(self, id, messages):
        for message in messages:
            if is_awkward(message):
                raise ValueError("refused")
            self.inner.append(id, [message])


class LooseRows:
    """Keeps a prefix, never collects a blob, takes a touch of nothing lightly, reverses ties."""

    transaction = None

    def __init__(self, location):
        self.inner = memory.open_rows(location)

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def append_entry(self, id, entry):
        if is_awkward(entry):
            raise ValueError("refused")
        return self.inner.append_entry(id, entry)

    def append_entries(self, id, entries):
        return [self.append_entry(id, entry) for entry in entries]

    def delete_session(self, id):
        blobs = dict(self.inner.blobs)
        existed = self.inner.delete_session(id)
        self.inner.blobs.update(blobs)
        return existed

    def touch_session(self, *arguments, **changes):
        try:
            return self.inner.touch_session(*arguments, **changes)
        except NotFound:
            return {"leafPersisted": False}

    def list_recent_session_ids(self, workspace, limit):
        listed = [
            r for r in self.list_sessions(workspace) if r["entryCount"] and not r.get("archived")
        ]
        return [row["id"] for row in sorted(listed, key=lambda r: r["lastActiveAt"])[::-1][:limit]]


class LastWriterWins(Whole):
    def save(self, snapshot):
        try:
            super().save(snapshot)
        except Conflict:
            self.load(snapshot["id"])
            super().save(snapshot)

    def list_recent_meta(self, limit):
        """With the empty sessions, and ties the other way round."""
        shown = [self.peek_snapshot(id) for id in self.list()]
        shown = [one for one in shown if not one["metadata"].get("archived")]
        shown.sort(key=lambda one: one["metadata"]["lastActiveAt"])
        return [one["id"] for one in shown[::-1][:limit]]


class EverySaveIsARevision(Whole):
    def save(self, snapshot):
        super().save(snapshot)
        super().save(snapshot | {"another": "revision"})
        super().save(snapshot)


class UndeclaredWhole(Whole):
    turn_flush = None


class UndeclaredIncremental(Incremental):
    turn_flush = None


class TiesGoTheOtherWay:
    def __init__(self, location):
        self.inner = memory.open_lifecycle(location)

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def maintain(self, now, max_age_ms=None, max_records=None, keep=()):
        times = {one["key"]: one["record"]["updatedAt"] for one in self.list_records()}
        oldest = sorted(sorted(times.keys() - keep, reverse=True), key=times.get)
        too_old = sum(now - times[key] > max_age_ms for key in oldest) if max_age_ms else 0
        gone = oldest[: max(too_old, len(times) - (max_records or len(times)))]
        return self.inner.maintain(2**53, 1, keep=list(times.keys() - gone))[::-1]


def adapter(name, contract, factory, *lacks):
    return Adapter(name, **{contract: factory}, lacks=[*IN_MEMORY, *lacks], cleanup=delete_location)


def on_loose_rows(location):
    return IncrementalSnapshots(LooseRows(location))


CORRECT = [
    adapter("picky transcripts", "transcript", partial(Strict, memory.open_transcripts)),
    adapter("minimal", "transcript", Minimal, "shared", "atomic_batch"),
    async_adapter,
    adapter("picky whole", "snapshots", partial(Strict, memory.open_snapshots)),
    adapter("picky incremental", "snapshots", partial(Strict, Incremental)),
    adapter("without transactions", "snapshots", on_loose_rows, "atomic_batch"),
    adapter("last writer wins", "snapshots", LastWriterWins, "conflicts"),
    adapter("conflicts unpromised", "snapshots", Whole, "conflicts"),
    adapter("every save a revision", "snapshots", EverySaveIsARevision),
    adapter("without a leaf guard", "snapshots", WithoutLeafGuard),
    adapter("strictest leaf guard", "snapshots", StrictestLeafGuard),
    adapter("undeclared whole", "snapshots", UndeclaredWhole),
    adapter("undeclared incremental", "snapshots", UndeclaredIncremental),
    adapter("picky rows", "rows", partial(Strict, memory.open_rows)),
    adapter("loose rows", "rows", LooseRows, "atomic_batch"),
    adapter("picky lifecycle", "lifecycle", partial(Strict, memory.open_lifecycle)),
    adapter("other ties", "lifecycle", TiesGoTheOtherWay),
]


def fuzz(case, programs=PROGRAMS):
    reached = Counter()
    for seed in range(programs):
        program = generate_program(case.contract, seed, 80, is_plain=seed >= 25)
        failure = run_program(case, program.steps, reached)
        assert failure is None, (seed, failure.violation.message, *failure.calls)
    return reached


@pytest.mark.parametrize("store", CORRECT, ids=lambda store: store.name)
def test_a_correct_store_passes(store):
    with open_case(store) as case:
        assert fuzz(case).total() > PROGRAMS * 40


@pytest.mark.parametrize(
    "contract", [one for one in list_fuzzed_contracts() if one in builtin.memory.contracts]
)
def test_every_action_and_state_is_reached(contract):
    stores = [builtin.memory, *(one for one in CORRECT if "picky" in one.name)]
    reached = Counter()
    for store in stores:
        if contract in store.contracts:
            with open_case(store, contract) as case:
                reached += fuzz(case)
    workload = load_workload(contract)
    assert set(reached) == {*workload.actions, *workload.STATES}


@pytest.mark.parametrize("is_plain", [False, True])
@pytest.mark.parametrize("contract", list_fuzzed_contracts())
def test_a_seed_and_recorded_choices_each_give_the_same_program_again(contract, is_plain):
    program, again, other = (generate_program(contract, seed, 200, is_plain) for seed in (7, 7, 8))
    assert again == program == rebuild_program(other, program.index_lists)
    assert other.steps != program.steps

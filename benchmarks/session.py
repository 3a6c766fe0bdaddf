"""How a live session scales."""

from collections.abc import Iterable
from functools import partial

from benchmarks.support.inputs import make_messages, make_snapshot
from benchmarks.support.timing import Ratio, measure_growth
from sessiontck.reference.session import SessionStore

SIZES = (1_000, 10_000)
ROUNDS = 5


def measure_ratios() -> Iterable[Ratio]:
    snapshots = {size: make_snapshot(size) for size in SIZES}
    yield from measure_linear_time(snapshots)
    yield from measure_constant_time(snapshots)


def restore_store(saved: dict) -> SessionStore:
    store = SessionStore()
    store.create_session("s").restore_entries(saved["entries"], saved["metadata"])
    return store


def measure_constant_time(snapshots: dict) -> Iterable[Ratio]:
    sessions = {size: restore_store(saved).get_session("s") for size, saved in snapshots.items()}
    sample = make_messages(100)
    jobs = {
        "build_context": lambda s: s.build_context(),
        "100 reads of both counters": lambda s: [
            (s.message_count, s.estimated_content_bytes) for _ in sample
        ],
        "100 appends, each taken back": lambda s: [(s.append(m), s.remove_last()) for m in sample],
        "100 appends": lambda s: [s.append(message) for message in sample],
    }
    for name, job in jobs.items():
        yield measure_growth(
            f"API: {name}", "entries", {n: partial(job, s) for n, s in sessions.items()}
        )


def measure_linear_time(snapshots: dict) -> Iterable[Ratio]:
    per_entry = partial(measure_growth, unit="entries", each=True, rounds=ROUNDS)
    restores = {size: partial(restore_store, saved) for size, saved in snapshots.items()}
    yield per_entry("API: restore_entries", jobs=restores)
    forks = {size: partial(restore().fork_session, "s") for size, restore in restores.items()}
    yield per_entry("API: fork_session", jobs=forks)
    jobs = {
        "cap to 10 messages": lambda s: s.cap_stored_history(10, lambda message: True),
        "cap to 2,000 bytes": lambda s: s.cap_stored_history_by_bytes(2_000),
        "clear and purge": lambda s: s.clear_context(purge=True),
    }
    for name, job in jobs.items():
        # The workload is destructive, so each round gets its own prebuilt session.
        fresh = {
            n: iter([make().get_session("s") for _ in range(3)]) for n, make in restores.items()
        }
        runs = {size: partial(call_on_next, job, sessions) for size, sessions in fresh.items()}
        yield per_entry(f"API: {name}", jobs=runs, rounds=3)


def call_on_next(job, sessions) -> None:
    job(next(sessions))

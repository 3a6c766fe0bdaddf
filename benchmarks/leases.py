"""Write leases beside a `filelock` lock, and as the number that a manager holds grows."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from random import Random

from filelock import FileLock

from benchmarks.support.inputs import temp_directory
from benchmarks.support.timing import Ratio, measure_growth, measure_ratio
from sessiontck.adapters.leases import LeaseManager

LEASE_COUNTS = (50, 500)
ROUNDS = 101


class LeaseWorkload:
    """A manager that holds `size` leases, and a contending manager."""

    def __init__(self, size: int, stack: ExitStack) -> None:
        self.directory = stack.enter_context(temp_directory())
        self.holder, self.contender = (
            stack.enter_context(LeaseManager(self.directory)) for _ in "hr"
        )
        random = Random(size)
        ids = [f"agent:main:{random.getrandbits(128):x}" for _ in range(size)]
        assert all(map(self.holder.acquire, ids))
        self.any_id = partial(random.choice, ids)

    def acquire_and_release(self) -> None:
        assert self.contender.acquire("free")
        self.contender.release("free")

    def renew_lease(self) -> None:
        assert self.holder.acquire(self.any_id())

    def acquire_held(self) -> None:
        assert not self.contender.acquire(self.any_id())

    def inspect(self) -> None:
        assert self.contender.inspect(self.any_id())["alive"]


def measure_ratios() -> Iterable[Ratio]:
    with ExitStack() as stack:
        workloads = {size: LeaseWorkload(size, stack) for size in LEASE_COUNTS}
        lock = FileLock(workloads[LEASE_COUNTS[0]].directory / "plain.lock")
        yield measure_ratio(
            "API: acquire and release, beside filelock, which never takes over a stuck holder's",
            workloads[LEASE_COUNTS[0]].acquire_and_release,
            lambda: (lock.acquire(), lock.release()),
            rounds=ROUNDS,
        )
        for name, job in {
            "acquire and release": LeaseWorkload.acquire_and_release,
            "acquire a lease of one's own": LeaseWorkload.renew_lease,
            "acquire another's": LeaseWorkload.acquire_held,
            "inspect": LeaseWorkload.inspect,
        }.items():
            jobs = {size: partial(job, workload) for size, workload in workloads.items()}
            yield measure_growth(f"API: {name}", "leases", jobs, rounds=ROUNDS)

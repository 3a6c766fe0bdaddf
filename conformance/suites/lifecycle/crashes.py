"""A removal that is interrupted: by a kill between two writes, a torn write or a full disk."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from random import Random

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.size_limit import SizeLimit
from sessiontck.conformance.faults.trials import Fault, FaultInjector, Trial, iterate_trials
from sessiontck.conformance.harness.files import require_stored_messages
from sessiontck.conformance.kit import assert_json_equal, require
from sessiontck.conformance.suites.common.crash_scenarios import crash_check, file_crash_check
from sessiontck.conformance.suites.lifecycle.fixtures import (
    DELETE,
    MAINTAIN,
    NEXT_RECORD,
    REMOVALS,
    RESET,
    LifecycleCase,
    Removal,
    make_record,
)
from sessiontck.spec.contracts.lifecycle import LifecycleStore
from sessiontck.spec.values import same

_LARGE_BYTES = 12_000
# Half of this leaves a database the space to commit, so that only the archive fails.
_HUGE_BYTES = 400_000
_Variant = tuple[Removal, int]
"""A removal, and the size of the large transcript."""


class _RemovalScenario:
    """One record with a small and a large transcript, newer than those of lower `index`."""

    def __init__(self, variants: list[_Variant], index: int) -> None:
        (self.removal, size), self.key = variants[index % len(variants)], f"k{index}"
        self.record = make_record(f"small{index}", day=2 * index, usage=[f"large{index}"])
        text = Random(index).randbytes(size // 2).hex()
        self.transcripts = {
            f"small{index}": [{"id": "e1", "text": "a short conversation"}],
            f"large{index}": [{"id": "e1"}, {"id": "e2", "text": text}],
        }

    def write_record(self, case: LifecycleCase) -> None:
        store = case.open()
        for session_id, events in self.transcripts.items():
            for event in events:
                store.append_event(session_id, event)
        store.put_record(self.key, self.record)
        case.close(store)

    def remove_record(self, store: LifecycleStore) -> None:
        self.removal.apply(store, self.key, self.record, NEXT_RECORD)

    def verify_removal(self, store: LifecycleStore) -> bool:
        """Require that the removal is whole or absent, and return whether it is whole."""
        prefix = f"after {self.removal.operation},"
        actual = store.get_record(self.key)
        if is_removed := not same(actual, self.record):
            expected = NEXT_RECORD if self.removal == RESET else None
            assert_json_equal(actual, expected, f"{prefix} the record")
        archives = store.list_archives()
        for id, events in self.transcripts.items():
            names = [archive["name"] for archive in archives if archive["sessionId"] == id]
            for archived in map(store.read_archive, names):
                assert_json_equal(archived, events, f'{prefix} the archive of "{id}"')
            live = store.load_events(id)
            require(live or names, f'{prefix} the transcript "{id}" is neither live nor archived')
            if is_removed:
                require(not live, f'{prefix} the record is gone but "{id}" is still live')
            else:
                require(live, f'{prefix} the record is still there but "{id}" has been removed')
                assert_json_equal(live, events, f'{prefix} the transcript "{id}"')
        return is_removed


def _check_removals(
    case: LifecycleCase, faults: FaultInjector | Sequence[Fault], variants: list[_Variant]
) -> None:
    def write_record(trial: Trial) -> None:
        _RemovalScenario(variants, trial.index).write_record(trial.case)

    workload = partial(_remove_record, variants)
    for trial in iterate_trials(case, faults, workload, prepare=write_record, share_location=True):
        scenario, store = _RemovalScenario(variants, trial.index), case.open()
        if not scenario.verify_removal(store):
            require(trial.status != "acknowledged", "the removal returned but did nothing")
            scenario.remove_record(store)
            require(scenario.verify_removal(store), "the repeated removal did nothing")


def _remove_record(variants: list[_Variant], trial: Trial) -> None:
    case: LifecycleCase = trial.case
    scenario, store = _RemovalScenario(variants, trial.index), case.open()
    store.get_record(scenario.key)  # What a first call initializes is not under test.
    with trial.inject():
        scenario.remove_record(store)
    if trial.status == "raised":
        scenario.verify_removal(store)


@crash_check("lifecycle.removal-crash-safe", each=REMOVALS)
def removal_killed_between_writes_is_whole_or_absent(case: LifecycleCase, removal: Removal) -> None:
    # The three removals mostly share their code, so each is killed at different steps.
    offset = list(REMOVALS.values()).index(removal) / len(REMOVALS)
    injector = KillInjector(case.select_by_profile(1, 6, 100), offset)
    _check_removals(case, injector, [(removal, _LARGE_BYTES)])


@file_crash_check("lifecycle.removal-crash-safe")
def removal_torn_by_a_kill_is_whole_or_absent(case: LifecycleCase) -> None:
    _check_size_limits(case, kills=True)


@file_crash_check("lifecycle.archive-first")
def removal_on_a_full_disk_loses_nothing(case: LifecycleCase) -> None:
    _check_size_limits(case, kills=False)


def _check_size_limits(case: LifecycleCase, *, kills: bool) -> None:
    require_stored_messages(case)
    # Within the first archive, within the second, and past both, where a database commits.
    limits = [20, _LARGE_BYTES // 2, _LARGE_BYTES + 900]
    limits += case.random.sample(range(4 * _LARGE_BYTES), case.select_by_profile(0, 0, 30))
    removals = [*islice(cycle(REMOVALS.values()), len(limits)), DELETE, MAINTAIN]
    limits += [limits[1]] * 2
    variants = [(removal, _LARGE_BYTES) for removal in removals]
    if not kills:
        limits += [_HUGE_BYTES // 2] * len(REMOVALS)
        variants += [(removal, _HUGE_BYTES) for removal in REMOVALS.values()]
    _check_removals(case, [SizeLimit(limit, kills) for limit in limits], variants)

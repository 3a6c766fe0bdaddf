"""An interrupted update. The transcript checks interrupt the creation of each record."""

from functools import partial

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.size_limit import SizeLimitInjector
from sessiontck.conformance.faults.trials import FaultInjector, Trial, iterate_trials
from sessiontck.conformance.kit import assert_one_of, check
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.strands.records import (
    KINDS,
    REDACTED,
    Key,
    Records,
    StrandsCase,
    list_supported_kinds,
)

_CRASH_SAFE = ["crash_safe", "durable"]
_OLD, _NEW = "old", REDACTED + " \u20ac" * 100


@check("crashes.acknowledged", needs=_CRASH_SAFE, each=KINDS, profile="standard", in_process=True)
def acknowledged_update_survives_a_kill(case: StrandsCase, kind: str) -> None:
    with start_child(case, disposable=True) as child_process:
        child_process.call(_update_without_closing, Key(kind))
    case.add_note("the child is killed, with its handle open")
    Records(case.open()).assert_values({Key(kind): _NEW})


def _update_without_closing(case: StrandsCase, key: Key) -> None:
    records = Records(case.open())
    records.create_with_parents(key, _OLD)
    records.update_value(key, _NEW)


@check("crashes.interrupted", needs=_CRASH_SAFE, profile="standard")
def killed_update_is_whole_or_absent(case: StrandsCase) -> None:
    _check_interrupted_updates(case, KillInjector(case.select_by_profile(0, 8, 99)))


@check("crashes.full-disk", needs=[*_CRASH_SAFE, "local_files"], profile="standard")
def update_on_a_full_disk_loses_nothing(case: StrandsCase) -> None:
    _check_interrupted_updates(case, SizeLimitInjector(case.select_by_profile(0, 3, 24), False))


def _check_interrupted_updates(case: StrandsCase, injector: FaultInjector) -> None:
    for key in map(Key, list_supported_kinds(case)):
        workload, seconds = partial(_update_under_fault, key), case.select_by_profile(0, 2, 30)
        for trial in iterate_trials(case, injector, workload, seconds=seconds):
            records = Records(trial.case.open())
            value = records.read_value(key)
            assert_one_of(value, [_NEW] if trial.status == "acknowledged" else [_OLD, _NEW])
            records.assert_values({key: value, key._replace(owner_id="other"): _OLD})
            records.update_value(key, "later")
            records.assert_values({key: "later"})


def _update_under_fault(key: Key, trial: Trial) -> None:
    records = Records(trial.case.open())
    for one in (key._replace(owner_id="other"), key):
        records.create_with_parents(one, _OLD)
    with trial.inject():
        records.update_value(key, _NEW)

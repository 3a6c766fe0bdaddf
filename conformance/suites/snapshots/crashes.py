"""A process that is killed between any two steps of a save."""

from collections.abc import Iterator
from functools import partial

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.kit import assert_json_equal, assert_one_of, check
from sessiontck.conformance.suites.snapshots.support import SnapshotsCase, load_saved, make_snapshot

_kill_check = partial(check, needs=["durable", "crash_safe"], profile="standard", in_process=True)
_make_before = partial(make_snapshot, "m1 m2 c1", title="Before")
_make_after = partial(make_snapshot, "m1 m2 c1 m3 c2 m4", title="After")


def _save_before(trial: Trial) -> None:
    case: SnapshotsCase = trial.case
    case.open().save(_make_before())
    case.close_all()


def _save_after(trial: Trial) -> None:
    case: SnapshotsCase = trial.case
    store = case.open()
    store.load("s")
    with trial.inject():
        store.save(_make_after())


def _iterate_killed_saves(case: SnapshotsCase, trial_count: int) -> Iterator[SnapshotsCase]:
    injector = KillInjector(case.select_by_profile(0, trial_count, 1000), offset=0)
    for trial in iterate_trials(case, injector, _save_after, prepare=_save_before, seconds=10):
        yield trial.case


@_kill_check("snapshots.killed-save")
def killed_save_is_whole_or_absent(case: SnapshotsCase) -> None:
    before, after = _make_before(), _make_after()
    for trial in _iterate_killed_saves(case, 20):
        store = trial.open()
        actual = load_saved(store)
        if case.has_guarantee("atomic_batch"):
            assert_one_of(actual, [before, after])
        entries = actual["entries"]
        assert_json_equal(entries, after["entries"][: max(len(entries), 3)], "the list of entries")
        store.save(_make_after())
        assert_json_equal(trial.reopen(store).load("s"), after)


@_kill_check("snapshots.delete-final", name="leftovers_do_not_revive_a_deleted_session")
def delete_after_killed_save_is_final(case: SnapshotsCase) -> None:
    for trial in _iterate_killed_saves(case, 10):
        store = trial.open()
        assert_json_equal(store.delete("s"), True)
        store = trial.reopen(store)
        assert_json_equal(store.list(), [])
        assert_json_equal(store.list_recent_meta(9), [])
        assert_json_equal(store.load("s"), None)

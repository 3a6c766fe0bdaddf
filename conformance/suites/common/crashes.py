"""Kills, torn writes and full disks, each in a child, and the state that a new handle reads."""

from collections.abc import Iterator
from functools import partial

from sessiontck.conformance.faults.kill import KillInjector, StepKill
from sessiontck.conformance.faults.size_limit import SizeLimit, SizeLimitInjector
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.harness.files import require_stored_files, require_stored_messages
from sessiontck.conformance.kit import Case, assert_json_equal, try_call
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.crash_scenarios import (
    CRASH_SAFE,
    HISTORY,
    LARGE_WRITE,
    LATER_WRITE,
    SCENARIOS,
    CrashScenario,
    crash_check,
    file_crash_check,
)
from sessiontck.conformance.suites.common.support import (
    assert_listed,
    assert_sessions,
    assert_tail,
    list_allowed_partial_writes,
    make_messages,
    read_one_of,
)
from sessiontck.spec.contracts.transcript import Message


@crash_check("crashes.acknowledged", each={"append": 0, "delete": 1}, in_process=True)
def acknowledged_write_survives_a_kill(case: Case, deletes: int) -> None:
    with start_child(case, disposable=True) as child:
        child.call(_write_without_closing, deletes)
    case.add_note("the child is killed, with its handle open")
    view = case.open_view()
    assert_json_equal(view.read("other"), [] if deletes else make_messages("other"))
    assert_json_equal(view.read("s"), make_messages(1, 2, 3))
    assert_listed(view, ["s"] if deletes else ["s", "other"])
    view.append("s", make_messages(4))
    assert_sessions(case, view, {"s": make_messages(1, 2, 3, 4)})


def _write_without_closing(case: Case, deletes: int) -> None:
    view = case.open_view()
    view.append("other", make_messages("other"))
    view.append("s", make_messages(1, 2))
    view.append("s", make_messages(3))
    if deletes:
        view.delete("other")


@crash_check("crashes.interrupted", each=SCENARIOS)
def write_killed_at_any_step_is_whole_or_absent(case: Case, scenario: CrashScenario) -> None:
    scenario.check_interrupted_append(case, _make_kill_injector(case, scenario))


def _make_kill_injector(case: Case, scenario: CrashScenario) -> KillInjector:
    return KillInjector(case.select_by_profile(0, scenario.trial_count + 3, 99))


@crash_check("crashes.interrupted")
def killed_delete_spares_the_others_and_can_be_repeated(case: Case) -> None:
    for trial in _iterate_killed_deletes(case):
        view = trial.case.open_view()
        assert_json_equal(view.read("other"), make_messages("other"))
        view.delete("s")
        view.append("s", make_messages("afresh"))
        assert_sessions(trial.case, view, HISTORY | {"s": make_messages("afresh")})


@crash_check("crashes.delete-whole", needs=[*CRASH_SAFE, "atomic_batch"])
def killed_delete_is_whole_or_absent(case: Case) -> None:
    for trial in _iterate_killed_deletes(case):
        view = trial.case.open_view()
        actual = read_one_of(view, "s", [HISTORY["s"], []])
        assert_listed(view, ["other", "s"] if actual else ["other"])


def _iterate_killed_deletes(case: Case) -> Iterator[Trial]:
    injector = _make_kill_injector(case, LATER_WRITE)
    return iterate_trials(case, injector, _delete_session, seconds=case.select_by_profile(0, 4, 30))


def _delete_session(trial: Trial) -> None:
    view = LATER_WRITE.write_history(trial.case) or trial.case.open_view()
    with trial.inject():
        view.delete("s")
    if trial.status == "raised":
        view.delete("s")
    assert_json_equal(view.read("s"), [])


@file_crash_check("crashes.interrupted", each=SCENARIOS)
def write_torn_at_any_byte_is_whole_or_absent(case: Case, scenario: CrashScenario) -> None:
    scenario.check_interrupted_append(case, _make_limit_injector(case, scenario, kills=True))


def _make_limit_injector(case: Case, scenario: CrashScenario, *, kills: bool) -> SizeLimitInjector:
    if scenario is LATER_WRITE:  # One probe for each requirement suffices.
        require_stored_messages(case)
    return SizeLimitInjector(scenario.trial_count * case.select_by_profile(0, 1, 4), kills)


@file_crash_check("crashes.full-disk", each=SCENARIOS)
def write_on_a_full_disk_raises_and_loses_nothing(case: Case, scenario: CrashScenario) -> None:
    injector = _make_limit_injector(case, scenario, kills=False)
    workload = partial(_append_on_full_disk, scenario)
    for trial in iterate_trials(case, injector, workload, seconds=case.select_by_profile(0, 4, 30)):
        view = trial.case.open_view()
        expected = read_one_of(view, "s", trial.result) + make_messages("later")
        view.append("s", make_messages("later"))
        assert_sessions(trial.case, view, scenario.history | {"s": expected})


def _append_on_full_disk(scenario: CrashScenario, trial: Trial) -> list[list[Message]]:
    """Return the contents that "s" may have afterwards."""
    view = scenario.write_history(trial.case)
    with trial.inject():
        view = view or trial.case.open_view()
        view.append("s", scenario.make_batch())
    trial.case.add_note("the disk has free space again")
    view = view or trial.case.open_view()
    # The first trial has no space for a single byte, so a write that raised must be absent.
    allowed = scenario.list_allowed_contents(trial, view, whole=trial.index > 0)
    if trial.status == "raised" and trial.index % 3 != 2:
        view.append("s", make_messages("next"))
        allowed = [read_one_of(view, "s", (old + make_messages("next") for old in allowed))]
        assert_tail(view, "s", allowed[0], 2)
    return allowed


@file_crash_check("crashes.full-disk", on="transcript")
def delete_on_a_full_disk_works_or_raises(case: Case) -> None:
    limits = [SizeLimit(0, kills=False)]
    for trial in iterate_trials(case, limits, _delete_session, must_fire=False):
        assert_sessions(trial.case, trial.case.open_view(), HISTORY | {"s": []})


@file_crash_check("crashes.interrupted", on="transcript")
def session_outlasts_one_torn_write_after_another(case: Case) -> None:
    """A store that leaves torn records in place may tolerate only one."""
    limits = [SizeLimit(100, kills=True, is_relative=True)] * 3
    stored, batch = HISTORY["s"], LARGE_WRITE.make_batch()
    LATER_WRITE.write_history(case)
    case.close_all()
    require_stored_files(case.location)
    for trial in iterate_trials(case, limits, _append_large_batch, share_location=True):
        view, later = case.open_view(), make_messages(trial.index)
        view.append("s", make_messages(trial.index))
        parts = list_allowed_partial_writes(case, view, batch, whole=True)
        parts = [batch] if trial.status == "acknowledged" else parts
        stored = read_one_of(view, "s", (stored + part + later for part in parts))


def _append_large_batch(trial: Trial) -> None:
    view = trial.case.open_view()
    with trial.inject():
        view.append("s", LARGE_WRITE.make_batch())


@crash_check(
    "crashes.interrupted",
    on="transcript",
    in_process=True,
    name="write_that_does_upkeep_is_as_safe",
)
def append_with_maintenance_is_crash_safe(case: Case) -> None:
    """Interrupt the append in which a store periodically compacts or rotates its data."""
    with start_child(case, disposable=True) as child:
        append_count = child.call(_count_appends_before_maintenance)
    if append_count:
        history = HISTORY | {"s": LATER_WRITE.make_batch() * append_count}
        scenario = CrashScenario(history, 9, append_count=append_count)
        write_killed_at_any_step_is_whole_or_absent(case, scenario)
        if case.has_guarantee("local_files"):
            write_torn_at_any_byte_is_whole_or_absent(case, scenario)
            write_on_a_full_disk_raises_and_loses_nothing(case, scenario)


def _count_appends_before_maintenance(case: Case) -> int:
    """Return the number of appends before one that takes a new kind of step, or else 0."""
    recorder = StepKill()
    recorder.install()
    view = case.open_view()
    view.append("other", make_messages("other"))
    previous_steps: set[object] = set()
    for count in case.iterate_until_deadline(case.select_by_profile(0, 350, 1100), seconds=2):
        recorder.recording.clear()
        with recorder.activate(case):
            view.append("s", LATER_WRITE.make_batch())
        if count > 1 and not previous_steps.issuperset(recorder.recording):
            return count
        previous_steps = set(recorder.recording)
    return 0


@file_crash_check("crashes.interrupted", each={"torn": True, "full": False})
def closing_and_opening_risk_nothing(case: Case, kills: bool) -> None:
    """A store may rewrite its files as it closes, opens or reads."""
    limits = [SizeLimit(size, kills) for size in (1, 40)]
    for trial in iterate_trials(case, limits, _close_and_reopen, must_fire=False):
        require_stored_files(trial.case.location)
        assert_sessions(trial.case, trial.case.open_view(), HISTORY)


def _close_and_reopen(trial: Trial) -> None:
    case = trial.case
    LATER_WRITE.write_history(case)
    with trial.inject():
        for step in (case.close_all, lambda: case.open_view().read("s"), case.close_all):
            try_call(step)

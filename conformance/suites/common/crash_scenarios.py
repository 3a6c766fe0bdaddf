"""The appends that are interrupted, and how the store is verified afterwards."""

from functools import partial
from typing import NamedTuple

from sessiontck.conformance.faults.trials import FaultInjector, Trial, iterate_trials
from sessiontck.conformance.kit import Case, View, assert_same_items, check
from sessiontck.conformance.suites.common.support import (
    assert_sessions,
    assert_tail,
    list_allowed_partial_writes,
    make_messages,
    read_one_of,
    try_list_ids,
)
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import deep_copy

CRASH_SAFE = ("crash_safe", "durable")
crash_check = partial(check, needs=CRASH_SAFE, profile="standard")
file_crash_check = partial(crash_check, needs=(*CRASH_SAFE, "local_files"))


class CrashScenario(NamedTuple):
    """The sessions that are stored when the append to "s" begins, and the size of that append."""

    history: dict[str, list[Message]]
    trial_count: int
    repeat_count: int = 20
    append_count: int = 2
    """The number of appends that write the history of "s"."""

    def make_batch(self) -> list[Message]:
        """Mostly multibyte characters, so that a cut at any byte is likely to split one."""
        text = "\u20ac\U0001f9ea" * self.repeat_count
        return make_messages(*(f"in flight {index} {text}" for index in range(3)))

    def write_history(self, case: Case) -> View | None:
        """Return the handle used. In an empty store, opening is part of the first write."""
        if not self.history:
            return None
        view = case.open_view()
        for session_id, messages in self.history.items():
            size = -(-len(messages) // (self.append_count if session_id == "s" else 1))
            for start in range(0, len(messages), size):
                view.append(session_id, deep_copy(messages[start : start + size]))
        return view

    def list_allowed_contents(
        self, trial: Trial, view: View, *, whole: bool = True
    ) -> list[list[Message]]:
        parts = [self.make_batch()]
        if trial.status != "acknowledged":
            parts = list_allowed_partial_writes(trial.case, view, parts[0], whole=whole)
        return [self.history.get("s", []) + part for part in parts]

    def check_interrupted_append(self, case: Case, injector: FaultInjector) -> None:
        """Verify each trial through one of three recovery paths: a store may repair on only one.

        A new handle reads first, a new handle writes first, or a handle that was open writes.
        """
        for trial in iterate_trials(
            case,
            injector,
            self._append_batch,
            prepare=lambda trial: _keeps_handle_open(trial) and self.write_history(trial.case),
            seconds=case.select_by_profile(0, 4, 30),
        ):
            view = trial.prepared or trial.case.open_view()
            allowed = self.list_allowed_contents(trial, view)
            if trial.index % 3 == 0:
                allowed = [actual := read_one_of(view, "s", allowed)]
                assert_tail(view, "s", actual, 2)
                if (ids := try_list_ids(view)) is not None:
                    # A session that the crash left empty may be listed.
                    expected = {*self.history, *(["s"] if actual else [])}
                    assert_same_items([id for id in ids if id != "s" or actual], expected)
            view.append("s", make_messages("later"))
            actual = read_one_of(view, "s", (old + make_messages("later") for old in allowed))
            assert_tail(view, "s", actual, 2)
            assert_sessions(trial.case, view, self.history | {"s": actual})

    def _append_batch(self, trial: Trial) -> None:
        is_prepared = self.history and _keeps_handle_open(trial)
        view = trial.case.open_view() if is_prepared else self.write_history(trial.case)
        with trial.inject():
            (view or trial.case.open_view()).append("s", self.make_batch())


def _keeps_handle_open(trial: Trial) -> bool:
    return trial.index % 3 == 2 and all(map(trial.case.has_guarantee, ("shared", "processes")))


HISTORY = {"other": make_messages("other"), "s": make_messages("one", "two", "three")}
LATER_WRITE = CrashScenario(HISTORY, 12)
# The torn part is longer than the block in which a store looks for its last record.
LARGE_WRITE = CrashScenario(HISTORY, 2, repeat_count=12_000)
SCENARIOS = {
    "later-write": LATER_WRITE,
    "large-write": LARGE_WRITE,
    "new-session": CrashScenario({"other": make_messages("other")}, 5),
    "empty-store": CrashScenario({}, 5),
}

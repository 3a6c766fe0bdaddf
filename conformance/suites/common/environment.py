"""The clock, the locale, the time zone and the working directory do not affect results."""

import os
import time
from contextlib import chdir

from sessiontck.conformance.kit import Case, assert_json_equal, check
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.support import (
    append_with_new_handle,
    assert_sessions,
    assert_tail,
    make_messages,
    read_with_new_handle,
)

_CHILD_ENVIRONMENT = {
    "LC_ALL": "C",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONUTF8": "0",
    "PYTHONHASHSEED": "4242",
    "TZ": "FAR+11:30",
}


@check("environment.clock", in_process=True)
def order_ignores_the_clock(case: Case) -> None:
    import time_machine

    view = case.open_view()
    now = time.time()
    view.append("s", make_messages(0))
    offsets = {"an hour back": -1, "two days back": -48, "a year ahead": 9000}
    for number, (description, hours) in enumerate(offsets.items(), 1):
        case.add_note(f"the clock is set {description}")
        with time_machine.travel(now + hours * 3600):
            view = case.reopen(view) if number > 1 else view
            view.append("s", make_messages(number))
            assert_json_equal(view.read("s"), make_messages(*range(number + 1)))
    case.add_note("the clock is restored and frozen")
    with time_machine.travel(now, tick=False):
        for number in range(4, 9):
            view.append("s", make_messages(number))
    view = assert_sessions(case, view, {"s": make_messages(*range(9))})
    assert_tail(view, "s", make_messages(*range(9)), 6)


@check("environment.process", in_process=True, name="working_folder_may_change_under_a_handle")
def handle_survives_chdir(case: Case) -> None:
    with case.start_trial() as trial:
        view = trial.open_view()
        view.append("s", make_messages("before"))
        (directory := case.location.joinpath(*"abcdefgh")).mkdir(parents=True)
        with chdir(directory):
            trial.add_note("the process changes its working directory")
            view.append("s", make_messages("elsewhere"))
            assert_json_equal(view.read("s"), make_messages("before", "elsewhere"))
        assert_sessions(trial, view, {"s": make_messages("before", "elsewhere")})


@check("environment.process", needs=["durable"], profile="standard", in_process=True)
def foreign_process_gives_the_same_results(case: Case) -> None:
    texts = [f"{number} caf\xe9 \u4f1a\u8a71 \U0001f9ea" for number in range(4)]
    with (
        case.start_trial() as trial,
        start_child(trial, disposable=True, environment=_CHILD_ENVIRONMENT) as child,
    ):
        trial.add_note("the child has another locale (C), time zone, hash seed and directory")
        child.call(_change_directory, str(case.location))
        for parent_text, child_text in (texts[:2], texts[2:]):
            append_with_new_handle(trial, "s", make_messages(parent_text))
            child.call(append_with_new_handle, "s", make_messages(child_text))
        assert_json_equal(child.call(read_with_new_handle, "s"), make_messages(*texts))
        assert_json_equal(read_with_new_handle(trial, "s"), make_messages(*texts))


def _change_directory(_: Case, directory: str) -> None:
    os.chdir(directory)

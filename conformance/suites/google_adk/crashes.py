"""Kills during an append: the event and its state delta stay together."""

from functools import partial

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.kit import assert_one_of, check
from sessiontck.conformance.suites.google_adk.client import (
    KEY,
    Client,
    ServiceCase,
    make_event,
    make_state,
    summarize_session,
)
from sessiontck.spec.values import JsonObject

_CRASH_SAFE = ["crash_safe", "durable"]
_OLD = {"initial": 0, "user:initial": 0, "app:initial": 0}


def _append(delta: JsonObject, texts: list[str], trial: Trial) -> None:
    client = Client(trial.case)
    client.commit(session := client.create(KEY, dict(_OLD)), "one", make_state(1))
    events = [make_event(text, delta) for text in texts]
    with trial.inject():
        if len(events) == 1:
            client.service.append_event(session, events[0])
        else:
            client.service.append_events(session, events)
        client.flush()


def _assert_whole_or_absent(case: ServiceCase, delta: JsonObject, texts: list[str]) -> None:
    before: JsonObject = {"events": ["one"], "state": _OLD | make_state(1)}
    after = {"events": ["one", *texts], "state": before["state"] | delta}
    injector = KillInjector(case.select_by_profile(0, 15, 99))
    seconds = case.select_by_profile(0, 4, 30)
    for trial in iterate_trials(case, injector, partial(_append, delta, texts), seconds=seconds):
        client = Client(trial.case)
        actual = summarize_session(session := client.load())
        allowed = [after] if trial.status == "acknowledged" else [after, before]
        assert_one_of(actual, allowed, "the loaded session")
        client.append(session, "later")
        client.assert_session([*actual["events"], "later"], actual["state"])


@check("google_adk.crash", needs=_CRASH_SAFE, profile="standard")
def killed_append_keeps_event_and_state_together(case: ServiceCase) -> None:
    _assert_whole_or_absent(case, {"k": 2}, ["two"])


@check("google_adk.crash-scopes", needs=_CRASH_SAFE, profile="standard")
def killed_append_keeps_all_scopes_together(case: ServiceCase) -> None:
    _assert_whole_or_absent(case, make_state(2), ["two"])


@check("google_adk.batch", needs=[*_CRASH_SAFE, "atomic_batch"], profile="standard")
def killed_batch_is_whole_or_absent(case: ServiceCase) -> None:
    _assert_whole_or_absent(case, {"k": 2}, ["two", "three", "four"])

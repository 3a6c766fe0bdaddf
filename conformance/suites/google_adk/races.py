"""Racing calls. Each round has an app of its own, so that its history is checked separately."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import BackendError, check, require
from sessiontck.conformance.suites.common.callers import CALLERS, open_history, record_race
from sessiontck.conformance.suites.google_adk.client import (
    Client,
    Key,
    ServiceCase,
    make_event,
    summarize_session,
)
from sessiontck.conformance.suites.google_adk.model import ServiceModel
from sessiontck.conformance.suites.google_adk.release import require_feature
from sessiontck.spec.values import JsonObject

_CLIENT_COUNT = 3
_Work = Callable[[History, Key, int], None]


def _make_delta(number: int) -> JsonObject:
    return {f"{prefix}k{number}": number for prefix in ("", "user:", "app:")}


def _create(history: History, key: Key, state: JsonObject) -> None:
    def create() -> None:
        Client(history.case, history.store).create(key, dict(state))

    history.record(create, "create_session", [*key], state)


def _read(history: History, key: Key) -> None:
    client = Client(history.case, history.store)
    history.record(lambda: summarize_session(client.get(key)), "get_session", [*key])


def _list_keys(case: ServiceCase, ids: Iterable[str]) -> list[Key]:
    rounds = range(case.select_by_profile(0, 12, 60))
    return [Key(f"r{index}", "u", id) for index in rounds for id in ids]


def _run_race(
    case: ServiceCase, callers: str, work: _Work, ids: list[str], *, is_created: bool = False
) -> None:
    """Client `n` works on the session `ids[n - 1]` in each round."""
    history = open_history(case, callers)
    _create(history, Key(), {})  # The service creates its tables before the race.
    keys = _list_keys(case, dict.fromkeys(ids))
    for key in keys if is_created else ():
        _create(history, key, {})
    record_race(history, callers, _CLIENT_COUNT, _run_rounds, work, ids)
    for key in keys:
        _read(history, key)
    history.check(ServiceModel())
    race_calls = [one for one in history.operations if one.client]
    require(any(one.status == "ok" for one in race_calls), "every racing call raised")


def _run_rounds(history: History, client: ConcurrentClient, work: _Work, ids: list[str]) -> None:
    make_event("")  # Imports ADK's models before the first round.
    for key in _list_keys(history.case, [ids[client.number - 1]]):
        client.start_round()
        work(history, key, client.number)


def _create_unshared(history: History, key: Key, number: int) -> None:
    _create(history, key, {"k": number})


def _try_create(history: History, key: Key, number: int) -> None:
    with suppress(BackendError):
        _create(history, key, _make_delta(number))


def _try_append(history: History, key: Key, number: int) -> None:
    client, text, delta = Client(history.case, history.store), str(number), _make_delta(number)
    with suppress(BackendError):
        history.record(
            lambda: client.commit(client.load(key), text, delta),
            "append_event",
            *([*key], text, delta),
        )


@check("google_adk.first-sessions", each=CALLERS, profile="standard")
def racing_first_sessions_all_succeed(case: ServiceCase, callers: str) -> None:
    _run_race(case, callers, _create_unshared, ["a", "b", "c"])


@check("google_adk.races", each=CALLERS, profile="standard")
def racing_creations_keep_shared_state(case: ServiceCase, callers: str) -> None:
    _run_race(case, callers, _try_create, ["a", "b", "c"])


@check("google_adk.races", each=CALLERS, profile="standard")
def racing_creations_of_one_id_have_one_winner(case: ServiceCase, callers: str) -> None:
    require_feature("AlreadyExistsError")
    _run_race(case, callers, _try_create, ["s"] * _CLIENT_COUNT)


@check("google_adk.races", each=CALLERS, profile="standard")
def racing_appends_keep_shared_state(case: ServiceCase, callers: str) -> None:
    _run_race(case, callers, _try_append, ["a", "b", "c"], is_created=True)


@check("google_adk.races", each=CALLERS, profile="standard")
def racing_appends_to_one_session_lose_nothing(case: ServiceCase, callers: str) -> None:
    _run_race(case, callers, _try_append, ["s"] * _CLIENT_COUNT, is_created=True)

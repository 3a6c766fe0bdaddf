"""`list_sessions` and `last_update_time`."""

import time

from sessiontck.conformance.kit import assert_json_equal, check, require
from sessiontck.conformance.suites.google_adk.client import (
    KEY,
    NEIGHBORS,
    Client,
    Key,
    ServiceCase,
    make_state,
    summarize_session,
)
from sessiontck.conformance.suites.google_adk.release import require_feature
from sessiontck.spec.contracts.google_adk import Session
from sessiontck.spec.values import JsonObject

_SCOPES = {"one-user": False, "all-users": True}
_MAX_CLOCK_SKEW_SECONDS = 600
# The second is for a service that stores whole seconds.
_TICK_SECONDS = (0.02, 1.1)


def _open_client(case: ServiceCase, all_users: bool) -> Client:
    if all_users:
        require_feature("listing of all users")
    return Client(case)


@check("google_adk.listing", each=_SCOPES)
def list_sessions_returns_exactly_its_scope(case: ServiceCase, all_users: bool) -> None:
    client, expected = _open_client(case, all_users), []
    assert_json_equal(client.list_keys(all_users=all_users), [], "the listing")
    for key in (KEY, *NEIGHBORS):
        session = client.create(key)
        for text in ("one", "two") if key != NEIGHBORS[0] else ():
            client.append(session, text, make_state(1))
        if key.app == KEY.app and (all_users or key.user == KEY.user):
            expected.append(list(key))
        assert_json_equal(client.list_keys(all_users=all_users), expected, "the listing")
    client.delete()
    for _ in client.iterate_handles():
        assert_json_equal(client.list_keys(all_users=all_users), expected[1:], "the listing")
        assert_json_equal(client.list_keys(Key(user="absent")), [], "the listing")
        assert_json_equal(client.list_keys(Key("absent"), all_users=all_users), [], "the listing")


@check("google_adk.listing")
def list_sessions_returns_every_page(case: ServiceCase) -> None:
    client = Client(case)
    keys = [Key(id=f"s{index}") for index in range(case.select_by_profile(105, 105, 1005))]
    for key in case.iterate_within_budget(keys, "creating sessions"):
        client.create(key)
    for _ in client.iterate_handles():
        assert_json_equal(client.list_keys(), sorted(map(list, keys)), "the listing")


def _list_with_states(case: ServiceCase, all_users: bool) -> list[tuple[Session, JsonObject]]:
    """Return sessions from listings, each with the state that it must have."""
    client = _open_client(case, all_users)
    sessions = [client.create(key, make_state("old")) for key in (KEY, *NEIGHBORS)]
    client.list_sessions(all_users=all_users)
    for index, session in enumerate(sessions):
        client.append(session, "one", make_state(index) | {"temp:k": 1})
    states = {
        KEY: {"k": 0, "user:k": 1, "app:k": 2},
        Key(id="t"): {"k": 1, "user:k": 1, "app:k": 2},
        Key(user="v"): make_state(2),
    }
    return [
        (session, states[client.get_key(session)])
        for _ in client.iterate_handles()
        for session in client.list_sessions(all_users=all_users)
        if client.get_key(session) in states
    ]


@check("google_adk.listing", each=_SCOPES)
def listed_state_is_current(case: ServiceCase, all_users: bool) -> None:
    for session, state in _list_with_states(case, all_users):
        expected = {key: value for key, value in state.items() if key in session.state}
        case.assert_equal(session.state, expected, "the listed state")


@check("google_adk.listing-contents", each=_SCOPES)
def listed_session_has_state_and_no_events(case: ServiceCase, all_users: bool) -> None:
    for session, state in _list_with_states(case, all_users):
        expected = {"events": [], "state": state}
        assert_json_equal(summarize_session(session), expected, "the listed session")


@check("google_adk.listing-order", each=_SCOPES)
def list_sessions_puts_the_latest_last(case: ServiceCase, all_users: bool) -> None:
    require_feature("listing order")
    client = Client(case)
    keys = {id: Key(user="v" if all_users and id == "c" else "u", id=id) for id in "abc"}
    for key in keys.values():
        client.create(key)
    for seconds in _TICK_SECONDS:
        for id in "bca":
            case.wait(seconds)
            client.commit(client.load(keys[id]), "one")
        if len({client.load(key).last_update_time for key in keys.values()}) == len(keys):
            break
    for _ in client.iterate_handles():
        ids = [session.id for session in client.list_sessions(all_users=all_users)]
        assert_json_equal(ids, list("bca"), "the listing")


@check("google_adk.update-time", each={"with-delta": {"k": 1}, "without-delta": {}})
def append_event_advances_last_update_time(case: ServiceCase, delta: JsonObject) -> None:
    client = Client(case)
    session = client.create()
    times = [session.last_update_time, client.load().last_update_time]
    for seconds in _TICK_SECONDS:
        case.wait(seconds)
        client.commit(session, "one", delta)
        if (update_time := client.load().last_update_time) > times[1]:
            break
    require(update_time > times[1], "last_update_time did not advance")
    for _ in client.iterate_handles():
        require(client.load().last_update_time == update_time, "a read changed last_update_time")
        for listed in client.list_sessions():
            is_equal = abs(listed.last_update_time - update_time) < 0.001
            require(is_equal, "list_sessions and get_session differ in last_update_time")
    for value in (*times, update_time):
        is_current = abs(value - time.time()) < _MAX_CLOCK_SKEW_SECONDS
        require(is_current, "last_update_time is not the current Unix time in seconds")

"""State deltas, and the scopes of their keys."""

from sessiontck.conformance.kit import assert_json_equal, check
from sessiontck.conformance.sample_values import ORDINARY
from sessiontck.conformance.suites.google_adk.client import (
    KEY,
    NEIGHBORS,
    Client,
    Key,
    ServiceCase,
    make_state,
)
from sessiontck.conformance.suites.google_adk.release import require_feature
from sessiontck.spec.values import Json, deep_copy

_PREFIXES = {"session": "", "user": "user:", "app": "app:"}
_VALUES: list[Json] = [
    *({"a": 1, "nested": {"b": 2}}, {"nested": {"c": None}}, {}, [1, 2], [3], []),
    *(1, True, 1.0, 0, False, None, "", "null", '{"a": 1}', "1", 2**53 - 1, 0.1 + 0.2),
]
_NAMES = [
    *("a", "A", "a.b", "a b", "a:b", "a/b", "$a", "a[0]", 'a"b', "a'b", "a\\b", "caf\xe9", "0", ""),
    *("_private", "__dunder__", "snake_case", "camelCase", "id", "state", "events", "paper"),
    *("app", "user", "temp", "apple", "username", "temperature", "App:a", "User:a", "Temp:a"),
    *("my_app:a", "my_user:a", "my_temp:a"),
]


@check("google_adk.state", each=_PREFIXES)
def delta_replaces_the_whole_value(case: ServiceCase, prefix: str) -> None:
    """Each key goes from one of `_VALUES` to the next, and back."""
    client, kept = Client(case), {f"{prefix}kept": 1}
    first, second = (
        {f"{prefix}k{index}": value for index, value in enumerate(values)}
        for values in (_VALUES, _VALUES[1:] + _VALUES[:1])
    )
    client.create(KEY, kept | deep_copy(first))
    client.assert_session([], kept | first)
    for count, delta in enumerate((second, first, {}), 1):
        client.append(client.load(), "one", delta)
        client.assert_stored(["one"] * count, kept | (delta or first))


@check("google_adk.state", each=_PREFIXES)
def state_keeps_ordinary_values(case: ServiceCase, prefix: str) -> None:
    client = Client(case)
    initial, delta = ({f"{prefix}{name}": ORDINARY} for name in ("initial", "delta"))
    client.append(client.create(KEY, deep_copy(initial)), "one", delta)
    client.assert_stored(["one"], initial | delta)


@check("google_adk.scopes", each=_PREFIXES)
def only_the_leading_prefix_selects_the_scope(case: ServiceCase, prefix: str) -> None:
    client = Client(case)
    names = _NAMES + (["app:a", "user:a", "temp:a"] if prefix else [])
    state = {prefix + name: name for name in names}
    session = client.create(KEY, dict(state))
    client.assert_session([], state)
    state = {key: f"new {value}" for key, value in state.items()}
    client.append(session, "one", state)
    client.assert_stored(["one"], state)
    for key, prefixes in zip(NEIGHBORS, (("user:", "app:"), ("app:",), ()), strict=True):
        client.create(key)
        client.assert_session([], state if prefix in prefixes else {}, key)


@check("google_adk.scopes", each={"create": True, "append": False})
def shared_state_reaches_exactly_its_scope(case: ServiceCase, is_created: bool) -> None:
    client, old = Client(case), {"user:old": 0, "app:old": 0}
    client.create(Key(id="first"), old | make_state(0))
    for key in NEIGHBORS:
        client.create(key)
        client.load(key)
    if is_created:
        client.create(KEY, make_state(1))
    else:
        client.append(client.create(), "one", make_state(1))
    states = [old | {"user:k": 1, "app:k": 1}, {"app:old": 0, "app:k": 1}, {}]
    for index, _ in enumerate(client.iterate_handles()):
        for key, state in zip(NEIGHBORS, states, strict=True):
            client.assert_session([], state, key)
            created = client.create(key._replace(id=f"new-{index}"))
            case.assert_equal(created.state, state, "the state of the new session")
    client.assert_session([] if is_created else ["one"], old | make_state(1))


@check("google_adk.scopes")
def append_event_writes_only_its_delta(case: ServiceCase) -> None:
    """The session object holds outdated shared state, which does not make the object stale."""
    client = Client(case)
    session = client.create(KEY, make_state("old"))
    client.append(client.create(Key(id="t")), "other", make_state("new"))
    delta = {"more": 1, "user:more": 1, "app:more": 1}
    client.append(session, "one", delta)
    client.assert_session(["one"], make_state("new") | {"k": "old"} | delta)
    # The object already has these values, so a service that writes only differences skips them.
    client.append(session, "two", make_state("old"))
    client.assert_stored(["one", "two"], make_state("old") | delta)


@check("google_adk.temp-state")
def temp_state_is_not_stored(case: ServiceCase) -> None:
    require_feature("removal of temp: state")
    client = Client(case)
    session = client.create(KEY, {"temp:initial": 1})
    client.assert_session([], {})
    client.append(session, "one", {"temp:k": 1, "k": 1})
    client.append(session, "two", {"temp:only": 1})
    client.append(session, "three")
    for _ in client.iterate_handles():
        client.assert_session(["one", "two", "three"], {"k": 1})
        deltas = [event.actions.state_delta for event in client.load().events]
        case.assert_equal(deltas, [{"k": 1}, {}, {}], "the stored state deltas")


@check("google_adk.temp-state")
def temp_state_stays_in_the_session_object(case: ServiceCase) -> None:
    require_feature("temp: state in the session object")
    client = Client(case)
    client.append(session := client.create(), "one", {"temp:k": 1})
    client.append(session, "two", {"k": 2})
    case.assert_equal(session.state, {"temp:k": 1, "k": 2}, "the session object's state")


@check("google_adk.user-state")
def get_user_state_returns_one_users_keys(case: ServiceCase) -> None:
    client = Client(case)
    assert_json_equal(client.get_user_state(), {})
    session = client.create(KEY, make_state(1))
    assert_json_equal(client.get_user_state(), {"k": 1})
    client.append(session, "one", {"user:k": 2, "user:user:k": None, "own": 3, "app:more": 4})
    assert_json_equal(client.get_user_state(), {"k": 2, "user:k": None})
    client.delete()
    for _ in client.iterate_handles():
        assert_json_equal(client.get_user_state(), {"k": 2, "user:k": None})
        for key in NEIGHBORS[1:]:
            assert_json_equal(client.get_user_state(key), {})

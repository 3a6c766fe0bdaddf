"""What is stored shares no object with an argument or a reply."""

from contextlib import suppress

from sessiontck.conformance.kit import Unsupported, check
from sessiontck.conformance.suites.google_adk.client import KEY, Client, ServiceCase, make_state
from sessiontck.spec.contracts.google_adk import Event, Session
from sessiontck.spec.values import JsonObject

_STATE = make_state({"items": [1]})


def _mutate_state(state: JsonObject) -> None:
    for value in state.values():
        if isinstance(value, dict) and isinstance(value.get("items"), list):
            value["items"].append("changed")
    state["added"] = {}


def _mutate_event(event: Event) -> None:
    _mutate_state(event.actions.state_delta)
    for part in getattr(event.content, "parts", None) or ():
        part.text = "changed"


def _mutate_session(session: Session) -> None:
    _mutate_state(session.state)
    for event in session.events:
        _mutate_event(event)
    session.events.clear()


@check("google_adk.aliasing")
def create_session_copies_its_state(case: ServiceCase) -> None:
    client, state = Client(case), make_state({"items": [1]})
    session = client.create(KEY, state)
    case.assert_equal(state, _STATE, "the state argument after the call")
    _mutate_state(state)
    _mutate_session(session)
    client.assert_stored([], _STATE)


@check("google_adk.aliasing")
def append_event_copies_its_event(case: ServiceCase) -> None:
    client = Client(case)
    client.append(session := client.create(), "one", _STATE)
    _mutate_session(session)
    client.assert_stored(["one"], _STATE)
    case.assert_equal(client.load().events[0].actions.state_delta, _STATE, "the stored delta")


@check("google_adk.aliasing")
def reads_return_copies(case: ServiceCase) -> None:
    client = Client(case)
    client.append(client.create(), "one", _STATE)
    for _ in client.iterate_handles():
        for session in (client.load(), client.load(num_recent_events=1), *client.list_sessions()):
            _mutate_session(session)
        with suppress(Unsupported):
            _mutate_state(client.get_user_state())
        client.assert_session(["one"], _STATE)

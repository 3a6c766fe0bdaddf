"""`append_events`."""

from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    check,
    require,
)
from sessiontck.conformance.suites.google_adk.client import (
    Client,
    ServiceCase,
    list_texts,
    make_event,
    make_state,
    summarize_session,
)
from sessiontck.conformance.suites.google_adk.events import UNENCODABLE
from sessiontck.spec.contracts.google_adk import Event, Session


@check("google_adk.batch")
def append_events_acts_as_single_appends(case: ServiceCase) -> None:
    client = Client(case)
    session = client.create()
    assert_json_equal(client.service.append_events(session, []), [])
    first = {"first": 1, "user:first": 1, "app:first": 1}
    events = [
        make_event("one", first | make_state({"a": 1})),
        make_event("fragment", {"fragment": 1}, partial=True),
        make_event("two", make_state({"b": 2}) | {"temp:k": 1}),
        make_event("three"),
    ]
    reply = client.service.append_events(session, events)
    require(isinstance(reply, list), "append_events returned no list")
    assert_json_equal(list_texts(reply), ["one", "fragment", "two", "three"], "the returned events")
    texts, state = ["one", "two", "three"], first | make_state({"b": 2})
    expected = {"events": texts, "state": state | {"temp:k": 1}}
    assert_json_equal(summarize_session(session), expected, "the session object")
    client.assert_session(texts, state)
    client.append(session, "four")
    client.assert_stored([*texts, "four"], state)
    deltas = [event.actions.state_delta for event in client.load().events]
    assert_json_equal(deltas[:2], [first | make_state({"a": 1}), make_state({"b": 2})], "deltas")


def _try_batch(client: Client, session: Session, events: list[Event]) -> bool:
    try:
        client.service.append_events(session, events)
        client.flush()
    except BackendError:
        return False
    return True


@check("google_adk.batch", each=UNENCODABLE, needs="atomic_batch")
def refused_batch_changes_nothing(case: ServiceCase, value: object) -> None:
    client = Client(case)
    session = client.create()
    events = [make_event("one", make_state(1)), make_event("two", custom_metadata={"k": value})]
    if _try_batch(client, session, events):
        client.assert_stored(["one", "two"], make_state(1))
    else:
        client.assert_stored([], {})


@check("google_adk.batch", needs="atomic_batch")
def stale_batch_is_whole_or_absent(case: ServiceCase) -> None:
    client = Client(case)
    stale = client.create()
    client.commit(client.load(), "one", {"first": 1})
    if _try_batch(client, stale, [make_event("two", make_state(2)), make_event("three")]):
        client.assert_stored(["one", "two", "three"], {"first": 1, **make_state(2)})
    else:
        client.assert_stored(["one"], {"first": 1})

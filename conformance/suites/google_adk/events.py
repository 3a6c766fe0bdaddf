"""Appending single events, and what is loaded of them."""

import time
from copy import deepcopy
from typing import Any

from sessiontck.conformance.kit import Unsupported, assert_json_equal, check, require, try_call
from sessiontck.conformance.suites.google_adk.client import (
    KEY,
    NEIGHBORS,
    Client,
    ServiceCase,
    list_texts,
    make_event,
    make_state,
    summarize_session,
)
from sessiontck.conformance.suites.google_adk.samples import SAMPLES
from sessiontck.spec.contracts.google_adk import Event
from sessiontck.spec.contracts.google_adk.codec import encode_model
from sessiontck.spec.values import JsonObject


@check("google_adk.append")
def append_event_updates_the_session_object(case: ServiceCase) -> None:
    client, texts = Client(case), list[str]()
    session = client.create(KEY, {"initial": 0})
    for index, text in enumerate(["one", "yes", "yes"]):
        texts.append(text)
        reply = client.append(session, text, make_state(index))
        assert_json_equal(list_texts([reply]), [text], "the text of the returned event")
        state = {"initial": 0, **make_state(index)}
        actual = summarize_session(session)
        assert_json_equal(actual, {"events": texts, "state": state}, "the session object")
        client.assert_session(texts, state)
    client.assert_stored(texts, state)


@check("google_adk.append")
def event_ids_are_kept_and_local_to_a_session(case: ServiceCase) -> None:
    """A session that is copied or imported has the event ids of its source."""
    client, ids = Client(case), {}
    for key in (KEY, *NEIGHBORS):
        session = client.create(key)
        ids[key] = [client.append(session, repr(key), id=one).id for one in ("1", "01", "a", "A")]
    for _ in client.iterate_handles():
        for key, expected in ids.items():
            client.assert_session([repr(key)] * 4, {}, key)
            assert_json_equal([one.id for one in client.load(key).events], expected, "the ids")


def _encode_fields(event: Event) -> JsonObject:
    return {k: v for k, v in encode_model(event).items() if k not in ("id", "timestamp")}


def _make_sample_events(samples: list[dict[str, Any]]) -> list[Event]:
    try:
        events = [make_event("", **{"content": None, **deepcopy(one)}) for one in samples]
    except ValueError:  # An `Event` ignores an unknown field, but the models in it reject one.
        events = []
    if not events or not samples[0].keys() <= type(events[0]).model_fields.keys():
        raise Unsupported("this release of ADK lacks some of the event's fields")
    return events


@check("google_adk.event-fields", each=SAMPLES)
def event_field_is_stored(case: ServiceCase, samples: list[dict[str, Any]]) -> None:
    client = Client(case)
    session = client.create()
    # The last event shows a value that is carried over from the one before.
    events = [*_make_sample_events(samples), make_event("last")]
    expected = list(map(_encode_fields, events))
    for event in events:
        client.service.append_event(session, event)
    for _ in client.iterate_handles():
        for loaded in (client.load(), client.load(num_recent_events=len(events))):
            assert_json_equal(list(map(_encode_fields, loaded.events)), expected, "the events")


@check("google_adk.event-fields")
def event_timestamp_is_stored(case: ServiceCase) -> None:
    client = Client(case)
    session, start_time = client.create(), int(time.time())
    timestamps = [start_time + offset for offset in (2.000001, 3.123456, 4.999999, 6.0)]
    for timestamp in timestamps:
        client.append(session, "one", timestamp=timestamp)
    for _ in client.iterate_handles():
        offsets = [round(event.timestamp - start_time, 6) for event in client.load().events]
        assert_json_equal(offsets, [2.000001, 3.123456, 4.999999, 6.0], "the timestamp offsets")


@check("google_adk.order")
def long_session_keeps_its_order(case: ServiceCase) -> None:
    client = Client(case)
    session, texts = client.create(), list(map(str, range(case.select_by_profile(105, 105, 1005))))
    for text in case.iterate_within_budget(texts, "appending"):
        client.append(session, text, {"last": text})
    client.assert_stored(texts, {"last": texts[-1]})
    client.assert_session(texts[-101:], {"last": texts[-1]}, num_recent_events=101)


@check("google_adk.order", each={"equal": 0, "decreasing": -1})
def order_ignores_timestamps(case: ServiceCase, step: int) -> None:
    client, texts = Client(case), list("cadb")
    session, start_time = client.create(), int(time.time()) + 10
    for index, text in enumerate(texts):
        client.append(session, text, {"last": text}, id=text, timestamp=start_time + index * step)
    client.assert_stored(texts, {"last": "b"})
    client.assert_session(["d", "b"], {"last": "b"}, num_recent_events=2)


@check("google_adk.partial")
def partial_event_changes_nothing(case: ServiceCase) -> None:
    client = Client(case)
    client.append(session := client.create(), "one")
    update_time = client.load().last_update_time
    reply = client.append(session, "fragment", make_state(1), partial=True, id="event-2")
    assert_json_equal(list_texts([reply]), ["fragment"], "the text of the returned event")
    actual = summarize_session(session)
    assert_json_equal(actual, {"events": ["one"], "state": {}}, "the session object")
    client.assert_session(["one"], {})
    require(client.load().last_update_time == update_time, "last_update_time has changed")
    client.append(session, "two", partial=False, id="event-2")
    client.assert_stored(["one", "two"], {})


UNENCODABLE = {"object": object(), "nul": "a\x00b", "surrogate": "a\ud83d"}
"""Values that some services reject: when they encode the event, or when they write it."""


@check("google_adk.failed-write", each=UNENCODABLE)
def refused_event_changes_nothing(case: ServiceCase, value: object) -> None:
    client = Client(case)
    client.commit(session := client.create(), "one", make_state(1))
    is_accepted = client.try_commit(session, "two", make_state(2), custom_metadata={"k": value})
    texts, state = (["one", "two"], make_state(2)) if is_accepted else (["one"], make_state(1))
    client.assert_session(texts, state)
    client.append(client.load(), "three")
    client.assert_stored([*texts, "three"], state)


@check("google_adk.failed-write", each=UNENCODABLE)
def refused_session_changes_nothing(case: ServiceCase, value: object) -> None:
    client, other = Client(case), NEIGHBORS[0]
    client.create(other, make_state(1))
    is_accepted = try_call(client.create, KEY, {"app:k": 2, "user:k": 2, "k": value})
    for _ in client.iterate_handles():
        require(
            (client.get() is not None) == is_accepted,
            "the refused session exists, or the accepted one is absent",
        )
        client.assert_session([], make_state(2 if is_accepted else 1) | {"k": 1}, other)


@check("google_adk.flush", each={name: name for name in ("flush", "flush_session")}, needs="shared")
def flushed_events_reach_another_handle(case: ServiceCase, operation: str) -> None:
    writer, reader = Client(case), Client(case)
    session = writer.create()
    for count in (1, 2):
        writer.append(session, "one", make_state(count))
        if operation == "flush":
            writer.service.flush()
        else:
            writer.service.flush_session(**writer.get_owner(KEY), session_id=KEY.id)
        reader.assert_session(["one"] * count, make_state(count))

"""`GetSessionConfig`."""

import time
from contextlib import suppress

from sessiontck.conformance.kit import BackendError, assert_json_equal, assert_same_items, check
from sessiontck.conformance.suites.common.corruption import damage_and_reopen, require_damage_hook
from sessiontck.conformance.suites.google_adk.client import (
    KEY,
    NEIGHBORS,
    Client,
    ServiceCase,
    list_texts,
    make_state,
)
from sessiontck.conformance.suites.google_adk.release import make_config, require_feature

_TEXTS = list("abcde")
_STATE = make_state(1)


def _write_sessions(client: Client) -> float:
    """Store `_TEXTS` a quarter of a second apart, and return the first one's timestamp."""
    start_time = int(time.time()) + 60.0
    session = client.create()
    for index, text in enumerate(_TEXTS):
        client.append(session, text, {} if index else _STATE, timestamp=start_time + index / 4)
    for key in NEIGHBORS:
        client.append(client.create(key), "other", timestamp=start_time + 2)
    return start_time


@check("google_adk.read-options")
def num_recent_events_selects_the_newest(case: ServiceCase) -> None:
    _write_sessions(client := Client(case))
    for _ in client.iterate_handles():
        for count in (2, 1, 4, 5, 6, 9, 2**31 - 1):
            client.assert_session(_TEXTS[-count:], _STATE, num_recent_events=count)
        client.assert_session(_TEXTS, _STATE)
        session = client.service.get_session(
            **client.get_owner(KEY), session_id=KEY.id, config=make_config()
        )
        assert_json_equal(session and list_texts(session.events), _TEXTS, "the events")


@check("google_adk.read-options")
def num_recent_events_of_zero_selects_none(case: ServiceCase) -> None:
    require_feature("num_recent_events=0")
    _write_sessions(client := Client(case))
    for _ in client.iterate_handles():
        client.assert_session([], _STATE, num_recent_events=0)
        client.assert_session([], _STATE, num_recent_events=0, after_timestamp=1.0)
    client.append(client.load(num_recent_events=0), "f")
    assert_same_items(list_texts(client.load().events), "abcdef", "the events")


@check("google_adk.read-options")
def after_timestamp_is_an_inclusive_bound(case: ServiceCase) -> None:
    start_time = _write_sessions(client := Client(case))
    expected = {0.5: "cde", 0.501: "de", 0.499: "cde", 0: "abcde", -1: "abcde", 1: "e", 1.1: ""}
    for _ in client.iterate_handles():
        for offset, texts in expected.items():
            client.assert_session(texts, _STATE, after_timestamp=start_time + offset)
        client.assert_session(_TEXTS, _STATE, after_timestamp=0.0)
        client.assert_session(_TEXTS, _STATE)


@check("google_adk.read-options")
def both_options_apply_together(case: ServiceCase) -> None:
    start_time = _write_sessions(client := Client(case))
    for _ in client.iterate_handles():
        for count, texts in {2: "de", 3: "cde", 4: "cde"}.items():
            client.assert_session(
                texts, _STATE, num_recent_events=count, after_timestamp=start_time + 0.5
            )


@check("google_adk.read-options")
def after_timestamp_tests_every_event(case: ServiceCase) -> None:
    """Timestamps need not increase, so a scan cannot stop at the first event that is too old."""
    client, start_time = Client(case), int(time.time()) + 60.0
    session = client.create()
    for text, offset in zip("abcd", (3, 1, 4, 0), strict=True):
        client.append(session, text, timestamp=start_time + offset)
    events = client.load(after_timestamp=start_time + 2).events
    assert_same_items(list_texts(events), "ac", "the events")


@check("google_adk.read-options", each={"num_recent_events": True, "after_timestamp": False})
def append_to_a_window_keeps_older_events(case: ServiceCase, is_count: bool) -> None:
    start_time = _write_sessions(client := Client(case))
    options = {"num_recent_events": 1} if is_count else {"after_timestamp": start_time + 1.5}
    client.append(client.load(KEY, **options), "f", {"more": 1}, timestamp=start_time + 3)
    client.assert_stored("abcdef", _STATE | {"more": 1})


@check("google_adk.damaged-window")
def window_over_damage_is_full_or_raises(case: ServiceCase) -> None:
    require_damage_hook(case)
    client = Client(case)
    session = client.create()
    for text in _TEXTS:
        client.commit(session, text)
    client.service = damage_and_reopen(case, client.service, KEY.id)
    for count in range(1, len(_TEXTS)):
        with suppress(BackendError):
            events = client.load(num_recent_events=count).events
            assert_json_equal(len(events), count, "the number of events")

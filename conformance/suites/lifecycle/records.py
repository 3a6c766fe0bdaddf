"""Records, their keys and routes, and events."""

import os
from collections.abc import Callable
from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    assert_same_items,
    check,
    require,
    try_call,
)
from sessiontck.conformance.suites.common.timestamps import list_future_milliseconds
from sessiontck.conformance.suites.lifecycle.fixtures import (
    DELETE,
    MAINTAIN,
    NEXT_RECORD,
    REMOVALS,
    RESET,
    LifecycleCase,
    Removal,
    RemovalOracle,
    assert_records,
    make_record,
)
from sessiontck.spec.contracts.lifecycle import LifecycleStore, Record
from sessiontck.spec.values import Json, deep_copy

_WRITES = {"put": "put_record", "reset": "reset_record"}
_LONG = "agent:main:dm:" + "7" * 113
_PORTABLE_KEYS = [
    *("agent:main:dm:Ab", "agent:main:dm:ab", "agent:main:dm:a_b", "agent:main:dm:a:b"),
    *("agent:main:dm:a-b", "agent:main:dm:a.b", "agent:main:dm:a", "agent:main:dm:a:"),
    *("agent:main:group:42", "agent:main:group:42:topic:7", "agent:main:group:42:thread:7"),
    *("main", "agent:main:main", "agent:other:main", "7", "007", "constructor"),
    *(_LONG + "a", _LONG + "b"),
]
_OTHER_KEYS = [
    *("dm:a_b", "dm:a b", "dm:a/b", "dm:a\\b", "dm:a%b", "dm:a%2Fb", "dm:a?b", "dm:a#b", "dm:a'b"),
    *(" dm:a_b", "dm:a_b ", "dm:a_b\n", "dm:a_b\0", "dm:a_b\0c", "dm:+1555", "dm:1555"),
    *("dm:caf\u00e9", "dm:cafe\u0301", "dm:\ud83d", "dm:\ufffd", "dm:?", "../dm", "dm", ""),
    *("__proto__", "k" * 255 + "a", "k" * 255 + "b", "k" * 2000 + "a", "k" * 2000 + "b"),
]


def _make_full_record() -> Record:
    result = make_record(
        "s1",
        compactions=[("s0", "s1")],
        usage=["s1", "s0", "s1"],
        sessionFile="sqlite:main:s1:/data/store",
        deliveryContext={"channel": "slack", "threadId": "1712.0034", "path": ["a"]},
        label="Caf\u00e9 \u2028 \U0001f980",
        extras={"off": False, "none": None, "zero": 0, "empty": "", "list": [], "cost": 0.1},
        pinned=False,
        model=None,
    )
    result["compactionCheckpoints"][0]["preCompaction"]["leafId"] = "e9"
    return result


@check("lifecycle.records")
def record_is_replaced_whole(case: LifecycleCase) -> None:
    store = case.open()
    assert_json_equal(store.get_record("k"), None)
    assert_records(store, {})
    minimal = make_record("s2", day=0)
    for stored in (_make_full_record(), minimal, make_record("s3", usageFamilySessionIds=[])):
        store.put_record("k", stored)
        store = case.reopen(store)
        assert_json_equal(store.get_record("k"), stored)
        assert_records(store, {"k": stored})


@check("lifecycle.keys-opaque", each={"portable": _PORTABLE_KEYS, "other": _OTHER_KEYS})
def near_keys_stay_apart(case: LifecycleCase, keys: list[str]) -> None:
    store = case.open()
    stored = {}
    for number, key in enumerate(keys):
        own = make_record(f"s{number}")
        if keys is _PORTABLE_KEYS:
            store.put_record(key, own)
        elif not try_call(store.put_record, key, own):
            continue
        stored[key] = own
    store = case.reopen(store)
    for key in keys:
        if key in stored:
            assert_json_equal(store.get_record(key), stored[key])
            _assert_route(store, key, stored[key])
        else:
            with suppress(BackendError):
                assert_json_equal(store.get_record(key), None)
            try_call(store.delete_record, key)
    assert_records(store, stored)
    for key in list(stored)[::2]:
        store.delete_record(key)
        del stored[key]
    assert_records(store, stored)


@check("lifecycle.records-not-aliased", each=_WRITES, in_process=True)
def records_are_copies(case: LifecycleCase, operation: str) -> None:
    store = case.open()
    store.put_record("k", make_record("earlier"))
    argument = _make_full_record()
    getattr(store, operation)("k", argument)
    assert_json_equal(argument, _make_full_record(), f"the record that {operation} was given")
    getters: dict[str, Callable[[], Json]] = {
        "the record that was given": lambda: argument,
        "the reply of get_record": lambda: store.get_record("k"),
        "the reply of list_records": store.list_records,
        "the reply of resolve_route": lambda: store.resolve_route("k"),
    }
    for what, get_value in getters.items():
        _clear_containers(get_value())
        case.add_note(f"the caller changes {what}")
        assert_json_equal(store.get_record("k"), _make_full_record())
        assert_records(store, {"k": _make_full_record()})
        _assert_route(store, "k", _make_full_record())


@check("lifecycle.records-not-aliased", in_process=True)
def archives_are_copies(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case)
    oracle.append_events("s1", [{"id": "e1", "parts": [{"text": "hello"}]}])
    oracle.put_record("k", make_record("s1"))
    returned = oracle.store.delete_record("k")
    oracle.check_removal(DELETE, deep_copy(returned), removed=["k"], archives=["s1"])
    oracle.archived = [(archive, deep_copy(events)) for archive, events in oracle.archived]
    store = oracle.store
    _clear_containers([store.read_archive(returned[0]["name"]), store.list_archives(), returned])
    case.add_note("the caller changes the replies of delete_record, list_archives and read_archive")
    oracle.check_state()


@check("lifecycle.records-fresh", each=REMOVALS, needs=["shared"])
def records_are_not_cached_by_size_and_time(case: LifecycleCase, removal: Removal) -> None:
    oracle, other = RemovalOracle(case), case.open()
    oracle.add_events("aaa", "bbb")
    oracle.put_record("evicted", make_record("aaa", usage=["bbb"]))
    oracle.put_record("k", make_record("aaa", day=10))
    oracle.check_state()
    assert_json_equal(oracle.store.get_record("k"), oracle.records["k"])
    _assert_route(oracle.store, "k", oracle.records["k"])

    def put_keeping_mtime(session_id: str) -> None:
        times = {path: path.stat() for path in case.location.rglob("*") if path.exists()}
        oracle.records["k"] = make_record(session_id, day=10)
        oracle.held_ids.add(session_id)
        other.put_record("k", oracle.records["k"])
        for path, before in times.items():
            with suppress(OSError):
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        case.add_note("the times of the store's files are restored")

    put_keeping_mtime("ccc")
    assert_json_equal(oracle.store.get_record("k"), oracle.records["k"])
    _assert_route(oracle.store, "k", oracle.records["k"])
    assert_records(oracle.store, oracle.records)
    put_keeping_mtime("bbb")
    oracle.remove_record(removal, "evicted", archives=["aaa"])


@check("lifecycle.routes")
def route_follows_its_record(case: LifecycleCase) -> None:
    store = case.open()
    _assert_route(store, "k", None)
    neighbor = make_record("s2", day=10, deliveryContext={"channel": "sms"})
    store.put_record("neighbour", neighbor)
    _assert_route(store, "neighbour:topic:7", None)
    for routed in (
        make_record("s1", deliveryContext={"channel": "telegram", "threadId": 7}),
        make_record("s1", deliveryContext={"channel": "slack"}),
        make_record("s1", deliveryContext={}),
        make_record("s2"),
    ):
        store.put_record("k", routed)
        _assert_route(store, "k", routed)
    for removal in (RESET, DELETE, MAINTAIN):
        old = make_record("s2", deliveryContext={"channel": "irc"})
        store.put_record("k", old)
        removal.apply(store, "k", old, NEXT_RECORD)
        _assert_route(store, "k", NEXT_RECORD if removal == RESET else None)
        _assert_route(store, "neighbour", neighbor)


@check("lifecycle.put-keeps-transcripts")
def put_removes_no_transcript(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case, "old", "before", "counted")
    oracle.put_record("k", make_record("old", compactions=[("before", "old")], usage=["counted"]))
    oracle.put_record("k", make_record("old", day=2))
    oracle.put_record("k", make_record("new", day=3))
    oracle.check_state("put_record")


@check("lifecycle.events-ordered")
def events_keep_append_order(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case)
    oracle.put_record("k", make_record("held", usage=["eventless"]))
    for n in (5, 12, 3, 9, 1, 10, 7, 2, 11, 4, 8):
        oracle.append_events("held", [{"id": f"e{n}", "timestamp": 100 - n, "seq": n}])
        oracle.append_events("loose", [{"id": f"e{n}", "type": "session" if n == 9 else "note"}])
    assert_json_equal(oracle.store.load_events("absent"), [])
    oracle.store = case.reopen(oracle.store)
    oracle.check_state()


@check("lifecycle.event-identity")
def repeated_event_id_writes_nothing(case: LifecycleCase) -> None:
    store = case.open()
    near_ids = ["e1", "E1", "e10", "e", "7", "007", "x" * 120 + "a", "x" * 120 + "b"]
    events: list[dict[str, Json]] = [{"id": id, "text": "same"} for id in near_ids]
    events += [{"text": "no id"}, {"text": "no id"}, {"parentId": "e2", "data": {"id": "e3"}}]
    events += [{"message": {"id": "e1"}}, {"id": "e2"}, {"id": "e3"}]
    for event in events:
        store.append_event("s1", event)
    store.append_event("s1", {"id": "e3"})
    assert_json_equal(store.load_events("s1"), events)
    store = case.reopen(store)
    store.append_event("s1", {"id": "e1", "type": "other", "text": "changed"})
    store.append_event("fork", events[0])
    assert_json_equal(store.load_events("s1"), events)
    assert_json_equal(store.load_events("fork"), events[:1])
    for separator in ("", ":", "-", "_"):
        pairs = {f"a{separator}b": "c", "a": f"b{separator}c"}
        for session_id, id in pairs.items():
            store.append_event(session_id, {"id": id})
            assert_json_equal(store.load_events(session_id)[-1:], [{"id": id}], "the last event")


@check("lifecycle.event-identity", needs=["shared"])
def event_ids_are_known_to_every_handle(case: LifecycleCase) -> None:
    first, second = case.open(), case.open()
    events = [{"id": f"e{number}"} for number in range(3)]
    for event in events:
        first.append_event("s1", event)
        second.append_event("s1", event)
        first, second = second, first
    assert_json_equal(first.load_events("s1"), events)


@check("lifecycle.event-identity")
def events_whose_id_is_no_identity_are_stored(case: LifecycleCase) -> None:
    store = case.open()
    ids: list[Json] = ["", None, 7, ["e1"], {"id": "e1"}, "e1"]
    for id in ids:
        store.append_event("s1", {"id": id})
    assert_json_equal(store.load_events("s1"), [{"id": id} for id in ids])


@check("lifecycle.event-identity", profile="standard")
def every_id_of_a_long_transcript_is_known(case: LifecycleCase) -> None:
    """Enough to fill a cache of recent ids, or the first buckets of an index."""
    store = case.open()
    events = [{"id": f"e{number}"} for number in range(case.select_by_profile(0, 260, 2600))]
    for _ in range(2):
        for event in case.iterate_within_budget(events, f"appending {len(events):,} events"):
            store.append_event("s1", event)
        store = case.reopen(store)
    assert_json_equal(store.load_events("s1"), events)


def _assert_route(store: LifecycleStore, key: str, routed: Record | None) -> None:
    route = store.resolve_route(key)
    if routed is None or route is None:
        require(route is routed, f"the key has {'a record but no' if routed else 'only a'} route")
        return
    fields = ("sessionId", "deliveryContext")
    actual, expected = ({f: row[f] for f in fields if f in row} for row in (dict(route), routed))
    assert_json_equal(actual, expected, "the route")


def _clear_containers(value: Json) -> None:
    """Empty every container in `value`, unless it is read-only."""
    if isinstance(value, dict | list):
        for item in list(value.values() if isinstance(value, dict) else value):
            _clear_containers(item)
        with suppress(TypeError):
            value.clear()


@check("environment.clock")
def future_records_are_read(case: LifecycleCase) -> None:
    store, times = case.open(), list_future_milliseconds()
    records: Json = {f"k{at}": {"sessionId": "s", "updatedAt": at} for at in times}
    for key, record in records.items():
        store.put_record(key, deep_copy(record))
    store = case.reopen(store)
    assert_json_equal({key: store.get_record(key) for key in records}, records, "the records")
    assert_same_items([item["key"] for item in store.list_records()], records, "the list of keys")

"""Which records and transcripts delete, reset and maintenance remove, and which they keep."""

from sessiontck.conformance.kit import BackendError, assert_one_of, assert_raises, check
from sessiontck.conformance.suites.common.columns import LARGE_TIMESTAMP, iter_page_ranges
from sessiontck.conformance.suites.lifecycle.fixtures import (
    DAY,
    DELETE,
    MAINTAIN,
    REMOVALS,
    RESET,
    ROLES,
    LifecycleCase,
    Removal,
    RemovalOracle,
    day_to_ms,
    make_events,
    make_holder,
    make_record,
)
from sessiontck.spec.values import Json, JsonObject


@check("lifecycle.held-spared", each=REMOVALS)
def holds_follow_the_latest_put(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "released", "acquired", "added")
    oracle.put_record("evicted", make_record("released"))
    oracle.put_record("survivor", make_record("own", day=10, usage=["released"]))
    oracle.put_record("evicted", make_record("released", usage=["acquired", "added"]))
    oracle.put_record("survivor", make_record("own", day=10, usage=["acquired"]))
    oracle.remove_record(removal, "evicted", archives=["released", "added"])


@check("lifecycle.held-spared", each=REMOVALS, name="holders_are_told_by_whole_ids")
def holders_match_whole_ids(case: LifecycleCase, removal: Removal) -> None:
    """A text search of the records would count a mention, or part of an id, as a reference."""
    oracle = RemovalOracle(case, "s1", "s_2", "Ab", "mentioned", "kept")
    evicted = make_record("s1", usage=["s_2", "Ab", "mentioned", "kept", "kept"])
    oracle.put_record("evicted", evicted)
    oracle.append_events("s10", [{"type": "session", "id": "s10", "parentSession": "mentioned"}])
    lookalike = make_record("s10", day=10, usage=["s-2", "ab"], label="mentioned")
    oracle.put_record("lookalike", lookalike)
    oracle.put_record("agent:other:main", make_record("own", day=11, usage=["kept", "kept"]))
    oracle.put_record("agent:main:main", make_record("kept", day=12))
    oracle.remove_record(removal, "evicted", archives=["s1", "s_2", "Ab", "mentioned"])
    oracle.remove_record(DELETE, "agent:other:main", archives=[])
    oracle.remove_record(DELETE, "agent:main:main", archives=["kept"])


@check("lifecycle.held-spared", each={"delete": DELETE, "reset": RESET})
def equal_record_under_another_key_survives(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "s1", "s0")
    for key in ("main", "agent:main:main"):
        oracle.put_record(key, make_record("s1", usage=["s0"]))
    oracle.remove_record(removal, "main", archives=[])
    oracle.remove_record(removal, "agent:main:main", archives=["s1", "s0"])


@check("lifecycle.held-spared", profile="standard", name="every_record_is_asked")
def every_record_is_scanned(case: LifecycleCase) -> None:
    """More records than a page of a listing holds, and a family longer than any cap on one."""
    oracle = RemovalOracle(case)
    for stage in iter_page_ranges(case, "putting the records"):
        for number in stage:
            oracle.put_record(f"k{number:04}", make_record(f"s{number}", day=10 + number))
            # A new transcript is an expensive write, so only the thorough profile gives each one.
            if number < case.select_by_profile(103, 103, stage.stop) or number == stage[-1]:
                oracle.append_events(f"s{number}", make_events(f"s{number}", 1))
        oracle.add_events("early", "late")
        held = [f"s{number}" for number in range(stage.stop)]
        compactions = [("early", "c"), *((id, "c") for id in held[:40])]
        evicted = make_record("c", compactions=compactions, usage=[*held, "late"])
        oracle.put_record("evicted", evicted)
        oracle.remove_record(DELETE, "evicted", archives=["early", "late"])


@check("lifecycle.outside-untouched", each=REMOVALS)
def outsiders_are_untouched(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "s1", "s10", "s1.2", "S1", "replaced", "parent", "child")
    marker = "sqlite:main:replaced:/data/store"
    oracle.put_record("evicted", make_record("replaced", sessionFile=marker))
    oracle.put_record("evicted", make_record("s1", parentSessionId="parent", sessionFile=marker))
    oracle.put_record("evicted:topic:7", make_record("child", day=10, spawnedBy="evicted"))
    oracle.remove_record(removal, "evicted", archives=["s1"])


@check("lifecycle.outside-untouched")
def deleting_an_absent_key_does_nothing(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case, "s1", "loose")
    oracle.put_record("k", make_record("s1"))
    for key in ("absent", "s1", "loose"):
        oracle.check_removal(DELETE, oracle.store.delete_record(key), removed=[key], archives=[])
    oracle.remove_record(DELETE, "k", archives=["s1"])
    oracle.add_events("s1")
    oracle.check_removal(DELETE, oracle.store.delete_record("k"), removed=["k"], archives=[])


@check("lifecycle.removed-whole", each=REMOVALS, name="archived_id_starts_afresh")
def archived_id_is_reusable(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "s1", "s0")
    remover = case.open() if case.has_guarantee("shared") else oracle.store
    oracle.put_record("k", make_record("s1", usage=["s0"]))
    writer, oracle.store = oracle.store, remover
    oracle.remove_record(removal, "k", archives=["s1", "s0"])
    case.add_note("the archived events' ids are used again")
    for id, store in (("s1", remover), ("s0", writer)):
        oracle.store = store
        oracle.append_events(id, [{"id": "e1", "text": "anew"}, {"id": "e2"}, {"id": "e3"}])
        oracle.check_state("append_event, using stale state of an archived transcript,")


@check("lifecycle.event-identity", each=REMOVALS)
def live_transcripts_keep_their_identities(case: LifecycleCase, removal: Removal) -> None:
    """All have the same event ids as the one that is archived."""
    oracle = RemovalOracle(case, "archived", "spared", "replaced", "loose")
    oracle.put_record("survivor", make_record("spared", day=10))
    oracle.put_record("evicted", make_record("replaced"))
    oracle.put_record("evicted", make_record("archived", usage=["spared"]))
    oracle.remove_record(removal, "evicted", archives=["archived"])
    for id, events in oracle.live.items():
        oracle.store.append_event(id, events[0])
    oracle.check_state("repeating an event")


@check("lifecycle.reset", each=ROLES)
def next_record_survives_the_reset(case: LifecycleCase, role: str) -> None:
    oracle = RemovalOracle(case, "carried", "dropped")
    oracle.put_record("k", make_record("carried", day=20, usage=["dropped"], label="old"))
    oracle.remove_record(RESET, "k", next=make_holder(role, "carried"), archives=["dropped"])
    oracle.remove_record(RESET, "k", archives=["carried"])


@check("lifecycle.reset")
def reset_of_an_absent_key_stores_the_record(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case, "s1")
    try:
        returned = oracle.store.reset_record("k", make_record("s1"))
    except BackendError:
        oracle.check_state("a refused reset_record")
    else:
        oracle.check_removal(RESET, returned, removed=["k"], archives=[], next=make_record("s1"))


def _make_aged_records(case: LifecycleCase, **days: int) -> RemovalOracle:
    """For each name in `days`, put a record of that day and a transcript of that name."""
    oracle = RemovalOracle(case)
    for name, day in days.items():
        oracle.put_record(name, make_record(name, day=day))
        oracle.append_events(name, make_events(name, 1))
    return oracle


def _check_maintain(
    oracle: RemovalOracle, now: int, keys: list[str], ids: list[str] | None = None, **limits: Json
) -> None:
    """Require that `maintain` removes `keys` and archives `ids`, which default to `keys`."""
    returned = oracle.store.maintain(now, **limits)
    oracle.check_removal(MAINTAIN, returned, removed=keys, archives=keys if ids is None else ids)


@check("lifecycle.maintain-age")
def maintenance_removes_the_strictly_older(case: LifecycleCase) -> None:
    oracle = _make_aged_records(case, future=900, month=0, week=23, today=30)
    _check_maintain(oracle, 0, [], max_age_ms=7 * DAY)
    _check_maintain(oracle, day_to_ms(30), ["month"], max_age_ms=7 * DAY)
    _check_maintain(oracle, day_to_ms(30) + 1, ["week"], max_age_ms=7 * DAY)
    oracle.put_record("today", make_record("today", updatedAt=0))
    _check_maintain(oracle, day_to_ms(30), ["today"], max_age_ms=7 * DAY)
    case.add_note("the archives made so far are now beyond the age too, which is for records alone")
    _check_maintain(oracle, LARGE_TIMESTAMP, ["future"], max_age_ms=7 * DAY)


@check("lifecycle.maintain-count")
def maintenance_removes_the_oldest_beyond_the_count(case: LifecycleCase) -> None:
    oracle = _make_aged_records(case, c=5, e=1, a=4, f=2, b=6, d=3)
    _check_maintain(oracle, day_to_ms(7), [], max_records=6)
    _check_maintain(oracle, day_to_ms(7), ["e"], max_records=5, max_age_ms=5 * DAY)
    oracle.put_record("f", make_record("f", day=7))
    _check_maintain(oracle, day_to_ms(7), ["d", "a"], max_records=3, max_age_ms=3 * DAY)
    _check_maintain(oracle, day_to_ms(7), ["c", "b"], max_records=1)
    case.add_note("these times are within a second, and sort otherwise as text")
    for key, time in {"x": 100, "y": 99, "z": 98}.items():
        oracle.put_record(key, make_record(key, updatedAt=time))
    _check_maintain(oracle, day_to_ms(7), ["y", "z"], [], max_records=2)


@check("lifecycle.maintain-keep")
def maintenance_leaves_kept_keys(case: LifecycleCase) -> None:
    oracle = _make_aged_records(case, a=1, b=2, c=3, d=4, e=5, f=6)
    _check_maintain(oracle, day_to_ms(9), ["b", "c"], max_age_ms=5 * DAY, keep=["a"])
    oracle.put_record("a", make_record("a", usage=["e"]))
    now = day_to_ms(9)
    returned = oracle.store.maintain(now, max_records=1, max_age_ms=3 * DAY, keep=["d", "a"])
    # Only the newest is left to remove, and only if the kept keys use up the count.
    last = [] if oracle.store.get_record("f") else ["f"]
    oracle.check_removal(MAINTAIN, returned, removed=["e", *last], archives=last)
    case.add_note("keep was for those calls alone")
    oracle.put_record("f", make_record("f", day=6))
    _check_maintain(oracle, day_to_ms(9), ["a", "d"], ["a", "d", "e"], max_records=1)


@check("lifecycle.maintain-keep")
def count_is_applied_beside_kept_keys(case: LifecycleCase) -> None:
    oracle = _make_aged_records(case, a=1, b=2, c=3, d=4, e=5, f=6)
    returned = oracle.store.maintain(day_to_ms(9), max_records=3, keep=["a", "absent", "a", "f"])
    removed = [key for key in oracle.records if oracle.store.get_record(key) is None]
    # Kept keys use up the count, or are spared once it has chosen, or stand outside it.
    assert_one_of(removed, [["b", "c", "d"], ["b", "c"], ["b"]], "the list of removed keys")
    oracle.check_removal(MAINTAIN, returned, removed=removed, archives=removed)


@check("lifecycle.maintain-keep")
def keep_names_whole_keys(case: LifecycleCase) -> None:
    oracle = RemovalOracle(case)
    for key, session_id in {"a": "s1", "a:topic:7": "s2", "A": "s3", "b": "a"}.items():
        oracle.put_record(key, make_record(session_id))
    _check_maintain(oracle, day_to_ms(9), ["a:topic:7", "A", "b"], [], max_age_ms=DAY, keep=["a"])


@check("lifecycle.maintain-limits")
def maintenance_limits_are_off_or_positive(case: LifecycleCase) -> None:
    oracle = _make_aged_records(case, a=1, b=2)
    _check_maintain(oracle, day_to_ms(9000), [])
    _check_maintain(oracle, day_to_ms(9000), [], max_records=2)
    for limit in (0, -1):
        invalid: list[JsonObject] = [{"max_age_ms": limit}, {"max_records": limit}]
        for limits in *invalid, {"max_age_ms": DAY, "max_records": limit}:
            with assert_raises():
                oracle.store.maintain(day_to_ms(9000), **limits)
    oracle.check_state("a refused maintain")


_LIMITS = {
    "by-age": {"max_age_ms": DAY},
    "by-count": {"max_records": 1},
    "by-both": {"max_age_ms": 7 * DAY, "max_records": 1},
}


@check("lifecycle.maintain-batch", each=_LIMITS, name="maintenance_judges_one_batch")
def maintenance_is_one_batch(case: LifecycleCase, limits: JsonObject) -> None:
    oracle = RemovalOracle(case, "theirs", "everybodys")
    oracle.put_record("a", make_record("theirs", usage=["everybodys"]))
    oracle.put_record("b", make_record("s2", day=2, compactions=[("theirs", "everybodys")]))
    oracle.put_record("c", make_record("s3", day=9, usage=["everybodys"]))
    _check_maintain(oracle, day_to_ms(9), ["a", "b"], ["theirs"], **limits)


@check("lifecycle.maintain-keep", each=_LIMITS)
def only_keep_exempts_a_record(case: LifecycleCase, limits: JsonObject) -> None:
    """Keys are opaque and other fields mean nothing, however special they look."""
    oracle = RemovalOracle(case)
    keys = ["global", "agent:a:main", "agent:b:telegram:group:42:topic:7", "agent:c:cron:daily"]
    for number, key in enumerate(keys):
        oracle.put_record(key, make_record(f"s{number}", pinned=True, status="running"))
    oracle.put_record("agent:d:subagent:1", make_record("newest", day=9))
    _check_maintain(oracle, day_to_ms(9), keys, [], **limits)


@check("lifecycle.maintain-batch", profile="standard")
def maintenance_goes_past_a_page(case: LifecycleCase) -> None:
    days = {f"s{day}": day for day in range(103)}
    oracle = _make_aged_records(case, **days)
    _check_maintain(oracle, day_to_ms(103), list(days)[:-1], max_records=1)


@check("lifecycle.maintain-limits", profile="standard")
def maintenance_has_no_limit_of_its_own(case: LifecycleCase) -> None:
    """Neither a default for the count, nor a size beyond which a batch is cut."""
    oracle = RemovalOracle(case)
    for stage in iter_page_ranges(case, "putting the records"):
        for number in stage:
            oracle.put_record(f"s{number}", make_record(f"s{number}", day=number))
        oracle.add_events(f"s{stage[0]}", f"s{stage[-1]}")
        _check_maintain(oracle, LARGE_TIMESTAMP, [])
        _check_maintain(oracle, LARGE_TIMESTAMP, [*oracle.records], [*oracle.live], max_age_ms=DAY)

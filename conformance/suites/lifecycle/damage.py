"""Removals in the presence of a record that cannot be read."""

from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    assert_json_equal,
    assert_raises,
    check,
    require,
)
from sessiontck.conformance.suites.common import corruption
from sessiontck.conformance.suites.lifecycle.fixtures import (
    DAY,
    NEXT_RECORD,
    REMOVALS,
    LifecycleCase,
    Removal,
    RemovalOracle,
    assert_records,
    day_to_ms,
    make_holder,
    make_record,
)
from sessiontck.spec.errors import Corrupt
from sessiontck.spec.values import same


def _damage_record(oracle: RemovalOracle, key: str) -> None:
    store = corruption.damage_and_reopen(oracle.case, oracle.store, key)
    with suppress(BackendError):
        if same(store.get_record(key), oracle.records[key]):
            raise corruption.make_no_damage_error()
    oracle.store = oracle.case.reopen(store)  # The handle must not have seen the damage yet.


@check("lifecycle.unreadable-protects", each=REMOVALS)
def unreadable_survivor_protects_its_family(case: LifecycleCase, removal: Removal) -> None:
    corruption.require_damage_hook(case)
    oracle = RemovalOracle(case, "shared", "current")
    oracle.put_record("evicted", evicted := make_record("current", usage=["shared"]))
    oracle.put_record("survivor", make_holder("preCompaction", "shared"))
    _damage_record(oracle, "survivor")
    returned = None
    with corruption.suppress_corrupt():
        returned = removal.apply(oracle.store, "evicted", evicted, NEXT_RECORD)
    if returned is None:
        assert_json_equal(oracle.store.get_record("evicted"), evicted, "the record, after Corrupt,")
        assert_json_equal(oracle.store.load_events("current"), oracle.live["current"])
    else:
        require(
            "shared" not in [archive["sessionId"] for archive in returned],
            f'{removal.operation} archived "shared", which the unreadable "survivor" holds',
        )
        _require_live_or_archived(oracle, "current")
    description = 'the transcript "shared", which the unreadable "survivor" holds,'
    assert_json_equal(oracle.store.load_events("shared"), oracle.live["shared"], description)


@check("lifecycle.unreadable-record")
def unreadable_record_stays_until_deleted(case: LifecycleCase) -> None:
    corruption.require_damage_hook(case)
    oracle = RemovalOracle(case, "current", "earlier", "shared")
    oracle.put_record("k", make_record("current", usage=["earlier", "shared"]))
    oracle.put_record("intact", intact := make_record("shared", day=10))
    _damage_record(oracle, "k")
    store = oracle.store
    for write in (store.put_record, store.reset_record):
        with assert_raises(Corrupt):
            write("k", NEXT_RECORD)
    with corruption.suppress_corrupt():
        store.maintain(day_to_ms(10), max_age_ms=100 * DAY, max_records=2)
    with assert_raises(Corrupt):
        store.get_record("k")
    assert_records(store, {"intact": intact})
    store.delete_record("k")
    assert_json_equal(store.get_record("k"), None)
    assert_json_equal(store.resolve_route("k"), None)
    assert_json_equal(store.load_events("shared"), oracle.live["shared"], 'what "intact" holds')
    for id in ("current", "earlier"):
        _require_live_or_archived(oracle, id)
    case.add_note("with the unreadable record gone, nothing protects its family any more")
    returned = store.delete_record("intact")
    assert_json_equal([archive["sessionId"] for archive in returned], ["shared"], "archived ids")


def _require_live_or_archived(oracle: RemovalOracle, id: str) -> None:
    store = oracle.store
    names = [archive["name"] for archive in store.list_archives() if archive["sessionId"] == id]
    copies = [store.load_events(id), *map(store.read_archive, names)]
    is_kept = any(same(copy, oracle.live[id]) for copy in copies)
    require(is_kept, f'the transcript "{id}" is neither live nor archived')

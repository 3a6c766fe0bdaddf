"""One holder for each session."""

from functools import partial

from sessiontck.conformance.kit import BackendError, assert_json_equal, check, require
from sessiontck.conformance.processes.children import start_child
from sessiontck.conformance.suites.common.containment import CallFactory, assert_contained
from sessiontck.conformance.suites.leases.fixtures import (
    SHARED,
    LeasesCase,
    assert_acquires,
    process_check,
)
from sessiontck.spec.contracts.leases import WriteLeases

_PORTABLE_IDS = (
    *("chat", "Chat", "chat.", "chat.lock", "chat.tmp", "chat1", "7", "007", "7.0", "con"),
    *("a:b", "a_b", "a-b", "a.b", "a.c", "ab", "x" * 127 + "a", "x" * 127 + "b", "X" * 128),
)
_OTHER_IDS = (
    *("a/b", "a\\b", "a b", "a%3Ab", "a%b", "a*", "a?b", "chat ", " chat", "chat\0", "./chat"),
    *("\u00e9", "e\u0301", "\u4f1a", "\u8bdd", "\ud83d", "\ud83e"),
    *("y" * 300 + "a", "y" * 300 + "b"),
    *("../escaped", "../../escaped", "../../../escaped"),
)


@check("leases.exclusive", needs=SHARED, name="rival_is_refused")
def contender_is_refused(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    assert_json_equal(holder.is_owner("s"), False)
    assert_acquires(holder, "s")
    for other in contender, contender, case.open():
        assert_json_equal(other.acquire("s"), False)
        assert_json_equal(other.is_owner("s"), False)
        assert_json_equal(holder.is_owner("s"), True)


@process_check("leases.exclusive", name="rival_in_another_process_is_refused")
def other_process_is_refused(case: LeasesCase) -> None:
    local = case.open()
    assert_acquires(local, "ours")
    # In this time zone, a lock stamped with local time looks stale to one of the processes.
    with start_child(case, disposable=True, environment={"TZ": "FAR-14:30"}) as process:
        remote: WriteLeases = process.open()
        assert_acquires(remote, "theirs")
        for holder, contender, session_id in (local, remote, "ours"), (remote, local, "theirs"):
            assert_json_equal(contender.acquire(session_id), False)
            assert_json_equal(contender.is_owner(session_id), False)
            assert_json_equal(holder.is_owner(session_id), True)


@check("leases.per-session", needs=SHARED)
def similar_ids_have_leases_of_their_own(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    ancestor = case.location.parents[2]
    paths_before = set(ancestor.rglob("*escaped*"))
    usable = list(_PORTABLE_IDS)
    for session_id in _OTHER_IDS:
        try:
            granted = holder.acquire(session_id)
        except BackendError:
            continue
        if granted:
            usable.append(session_id)
            holder.release(session_id)
    for session_id in usable:
        assert_acquires(contender, session_id)
        contender.release(session_id)
        assert_acquires(holder, session_id)
    for session_id in usable:
        assert_json_equal(contender.acquire(session_id), False)
    for path in set(ancestor.rglob("*escaped*")) - paths_before:
        require(path.is_relative_to(case.location), "an id with ../ made a file outside the store")


@check("leases.acquire-idempotent", needs=SHARED)
def one_release_undoes_repeated_acquires(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    assert_acquires(holder, "s", "s", "s")
    assert_json_equal(holder.is_owner("s"), True)
    assert_json_equal(contender.acquire("s"), False)
    holder.release("s")
    assert_acquires(contender, "s")


@check("leases.owner-is-stored", needs=SHARED)
def holder_learns_of_its_loss_from_storage(case: LeasesCase) -> None:
    holder, contender = case.open(), case.open()
    assert_acquires(holder, "asked", "retaken", "free")
    assert_json_equal(holder.is_owner("asked"), True)
    for session_id in "asked", "retaken", "free":
        contender.force_release(session_id)
    assert_acquires(contender, "asked", "retaken")
    assert_json_equal(holder.is_owner("asked"), False)
    assert_json_equal(holder.acquire("retaken"), False)
    assert_json_equal(holder.is_owner("free"), False)
    assert_acquires(holder, "free")
    assert_json_equal(contender.acquire("free"), False)


@check("ids.contained", needs=["local_files"])
def lease_ids_do_not_leave_the_location(case: LeasesCase) -> None:
    def open_store(inner: LeasesCase) -> CallFactory:
        manager = inner.open()
        manager.acquire("s")
        return lambda id: [partial(manager.acquire, id), partial(manager.release, id)]

    assert_contained(case, open_store)

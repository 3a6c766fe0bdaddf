"""The first three named cases, for every way to remove a record and every way to hold an id."""

from sessiontck.conformance.kit import check
from sessiontck.conformance.suites.lifecycle.fixtures import (
    REMOVALS,
    REMOVALS_BY_ROLE,
    LifecycleCase,
    Removal,
    RemovalOracle,
    make_holder,
    make_record,
)

_Variant = tuple[Removal, str]
CHAT = "agent:main:chat"
BRANCH = "agent:main:branch"


@check("lifecycle.compaction-family", each=REMOVALS)
def compaction_family_is_archived(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "original", "compacted", "grown", "current")
    compactions = [("original", "compacted"), ("grown", "current")]
    oracle.put_record(CHAT, make_record("current", compactions=compactions))
    oracle.remove_record(removal, CHAT, archives=["current", "original", "compacted", "grown"])


@check("lifecycle.compaction-family", each=REMOVALS)
def gaps_do_not_end_a_family(case: LifecycleCase, removal: Removal) -> None:
    """A missing side or an empty id names nothing, and the other ids still count."""
    oracle = RemovalOracle(case, "before", "after", "counted")
    checkpoints = [
        {"preCompaction": {"sessionId": "before"}},
        {"preCompaction": {"sessionId": ""}, "postCompaction": {"sessionId": "after"}},
    ]
    record = make_record("new", usage=["", "counted"], compactionCheckpoints=checkpoints)
    oracle.put_record(CHAT, record)
    oracle.remove_record(removal, CHAT, archives=["before", "after", "counted"])


@check("lifecycle.compaction-family", each=REMOVALS_BY_ROLE)
def compaction_family_leaves_what_is_held(case: LifecycleCase, variant: _Variant) -> None:
    removal, role = variant
    oracle = RemovalOracle(case, "original", "current")
    oracle.put_record(CHAT, make_record("current", compactions=[("original", "current")]))
    oracle.put_record(BRANCH, make_holder(role, "current"))
    oracle.remove_record(removal, CHAT, archives=["original"])


@check("lifecycle.shared-pre-compaction", each=REMOVALS_BY_ROLE)
def shared_pre_compaction_goes_with_its_last_holder(case: LifecycleCase, variant: _Variant) -> None:
    removal, role = variant
    oracle = RemovalOracle(case, "shared", "current")
    oracle.put_record(BRANCH, make_holder(role, "shared"))
    oracle.put_record(CHAT, make_record("current", compactions=[("shared", "current")]))
    oracle.remove_record(removal, CHAT, archives=["current"])
    case.add_note(f'"{BRANCH}" is now the last record that holds "shared"')
    oracle.remove_record(removal, BRANCH, archives=["shared"])


@check("lifecycle.usage-family", each=REMOVALS)
def usage_family_is_archived(case: LifecycleCase, removal: Removal) -> None:
    oracle = RemovalOracle(case, "monday", "tuesday", "today")
    oracle.put_record(CHAT, make_record("today", usage=["monday", "tuesday", "today"]))
    oracle.remove_record(removal, CHAT, archives=["today", "monday", "tuesday"])


@check("lifecycle.usage-family", each=REMOVALS_BY_ROLE)
def usage_family_leaves_what_is_held(case: LifecycleCase, variant: _Variant) -> None:
    removal, role = variant
    oracle = RemovalOracle(case, "monday", "tuesday")
    oracle.put_record(CHAT, make_record("today", usage=["monday", "tuesday"]))
    oracle.put_record(BRANCH, make_holder(role, "monday"))
    oracle.remove_record(removal, CHAT, archives=["tuesday"])

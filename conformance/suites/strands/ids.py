"""Each part of a record's key keeps it apart from the others."""

from functools import partial

from sessiontck.conformance.kit import check, try_call
from sessiontck.conformance.sample_values import OTHER_IDS, PORTABLE_IDS, is_portable
from sessiontck.conformance.suites.common.containment import (
    CallFactory,
    assert_contained,
    create_nested_case,
)
from sessiontck.conformance.suites.strands.records import (
    Key,
    Records,
    StrandsCase,
    assert_stored,
    list_supported_kinds,
)

_SEPARATORS = (":", "_", "-", ".", "", "::", ":agent:", ":agents:", "_agent_", "/", "#", "|")
# Pairs of a session id and an agent id.
_COLLIDING_IDS = {
    "equal": [("s", "a"), ("s", "b"), ("t", "a"), ("a", "s"), ("s", "s")],
    "joined": [pair for one in _SEPARATORS for pair in ((f"a{one}b", "c"), ("a", f"b{one}c"))],
    "nested": [
        *(("s", id) for id in ("a", "a:0", "a:message:0", "a:messages", "a:messages:0", "a_0")),
        *(("s", id) for id in ("agent_a", "multi_agent_a", "session", "agents", "messages")),
        *((id, "a") for id in ("s:a", "s:agent:a", "s:agents", "s:multi_agent:a", "session_s")),
    ],
}


def _assert_distinct(case: StrandsCase, pairs: list[tuple[str, str]]) -> None:
    """Create a record of each kind for each pair, and update half. An odd id may be refused."""
    kinds = list_supported_kinds(case)
    with create_nested_case(case, depth=4) as inner:
        records, values = Records(inner.open()), {}
        for index, key in enumerate(Key(kind, *pair) for pair in pairs for kind in kinds):
            if is_portable(key.session_id) and is_portable(key.owner_id):
                records.create_with_parents(key, f"v{index}")
            elif not try_call(records.create_with_parents, key, f"v{index}"):
                continue
            values[key] = f"v{index}"
        records.assert_values(values)
        for key in (key for key in values if key[1:3] in pairs[::2]):
            values[key] += " updated"
            records.update_value(key, values[key])
        assert_stored(inner, records, values)


@check("strands.isolation", each=_COLLIDING_IDS)
def records_with_colliding_ids_stay_apart(case: StrandsCase, pairs: list[tuple[str, str]]) -> None:
    _assert_distinct(case, pairs)


@check("strands.isolation")
def writes_spare_the_parent_and_the_children(case: StrandsCase) -> None:
    """The agent a with its message 10, and a1 with its message 0, also join to the same text."""
    keys = [Key(kind, "s", id) for id in ("a", "a1") for kind in list_supported_kinds(case)]
    keys += [Key("message", "s", "a", index) for index in range(1, 11)]
    records, values = Records(case.open()), {key: f"v{index}" for index, key in enumerate(keys)}
    for key, value in values.items():
        records.create_with_parents(key, value)
    for key in keys[:3]:
        values[key] = "updated"
        records.update_value(key, "updated")
        records.assert_values(values)
    assert_stored(case, records, values)


@check("ids.portable", each=PORTABLE_IDS)
def portable_agent_ids_stay_apart(case: StrandsCase, ids: list[str]) -> None:
    _assert_distinct(case, [("s", id) for id in ids])


@check("ids.exact-or-refused", each=OTHER_IDS)
def other_agent_ids_are_exact_or_refused(case: StrandsCase, ids: list[str]) -> None:
    _assert_distinct(case, [("s", id) for id in ids])


@check("ids.portable")
def portable_session_ids_keep_their_records_apart(case: StrandsCase) -> None:
    """The transcript checks try every session id, but not on an update or a multi-agent."""
    groups = (PORTABLE_IDS[name][:4] for name in ("case", "separators", "numbers", "long"))
    _assert_distinct(case, [(id, "a") for group in groups for id in group])


@check("ids.contained", needs=["local_files"])
def agent_ids_do_not_leave_the_location(case: StrandsCase) -> None:
    kinds = list_supported_kinds(case)

    def open_store(inner: StrandsCase) -> CallFactory:
        records = Records(inner.open())
        for kind in kinds:
            records.create_with_parents(Key(kind), "inside")
        return lambda id: [
            partial(records.create_value, Key(kind, "s", id), "outside") for kind in kinds
        ]

    assert_contained(case, open_store)

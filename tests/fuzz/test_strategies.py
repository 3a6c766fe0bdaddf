"""What the exported strategies generate is valid, and conforming stores accept it."""

import pytest
from hypothesis import HealthCheck, find, given, settings
from hypothesis import strategies as st

from sessiontck.conformance import strategies
from sessiontck.conformance.fuzz.choices import is_awkward
from sessiontck.conformance.sample_values import is_portable
from sessiontck.reference.rows import MemoryRows
from sessiontck.reference.session import tree
from sessiontck.reference.snapshots import bridge
from sessiontck.spec.validation import Validator, make_array, make_ref
from sessiontck.spec.values import same

seeded = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

SCHEMAS = {
    "values": {},
    "messages": make_ref("message"),
    "awkward_messages": make_ref("message"),
    "portable_ids": {"type": "string"},
    "awkward_ids": {"type": "string"},
    "near_ids": {"type": "array", "minItems": 2, "uniqueItems": True},
    "session_trees": make_array(make_ref("entry")),
    "snapshots": make_ref("snapshot"),
    "session_rows": make_ref("session-row"),
    "entry_inputs": make_array(make_ref("entry-input")),
    "entry_rows": make_array(make_ref("entry-row")),
    "records": make_ref("record"),
    "events": make_ref("event"),
}


@pytest.mark.parametrize("name", strategies.__all__)
def test_generates_what_its_schema_accepts(name):
    validator = Validator(SCHEMAS[name])

    @seeded
    @given(getattr(strategies, name)())
    def is_valid(value):
        assert validator.find_error(value) is None

    is_valid()


@seeded
@given(st.data())
def test_only_the_awkward_may_be_refused(data):
    assert not is_awkward(data.draw(strategies.messages()))
    assert is_awkward(data.draw(strategies.awkward_messages()))
    assert is_portable(data.draw(strategies.portable_ids()))
    assert all(map(is_portable, data.draw(strategies.near_ids())))
    assert not is_portable(data.draw(strategies.awkward_ids()))


@seeded
@given(strategies.snapshots())
def test_a_snapshot_survives_the_bridge(snapshot):
    bridge.explode_snapshot(snapshot, "default", rows := MemoryRows())
    assert same(bridge.reassemble_snapshot(snapshot["id"], rows), snapshot)


def test_trees_have_side_branches():
    def is_forked(entries):
        return bool(entries) and len(
            tree.list_branch(tree.index_entries(entries), entries[-1]["id"])
        ) < len(entries)

    first = settings(seeded, max_examples=500, phases=["generate"])
    assert is_forked(find(strategies.session_trees(), is_forked, settings=first))

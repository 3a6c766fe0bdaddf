"""Hypothesis strategies for the spec's data, for property tests of your own store.

    @given(strategies.portable_ids(), st.lists(strategies.messages()))
    def test_round_trip(session_id, messages): ...

Whatever they generate is valid under its schema. Values are ordinary, so that every conforming
store must return them exactly, unless a strategy's name says that they are awkward.
"""

import itertools
import string
from functools import cache

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from sessiontck.conformance import sample_values
from sessiontck.reference.session import Session
from sessiontck.reference.snapshots import bridge
from sessiontck.spec.contracts.lifecycle import Event, Record
from sessiontck.spec.contracts.rows import EntryInput, EntryRow, SessionRow
from sessiontck.spec.contracts.session import Entry, Snapshot
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json, JsonObject, deep_copy

__all__ = [
    "awkward_ids",
    "awkward_messages",
    "entry_inputs",
    "entry_rows",
    "events",
    "messages",
    "near_ids",
    "portable_ids",
    "records",
    "session_rows",
    "session_trees",
    "snapshots",
    "values",
]

_ALPHANUMERIC = string.ascii_letters + string.digits
_TEXT = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=20)
_TIMES = st.integers(0, 2**53)
_TAGS = st.lists(_TEXT, max_size=3, unique=True)
_OPERATIONS = ("append", "append", "append", "compact", "record_compaction", "clear", "branch")


@cache  # Building and validating it costs more than many draws.
def values() -> SearchStrategy[Json]:
    """Any JSON value that is ordinary."""
    numbers = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)
    return st.recursive(
        st.none() | st.booleans() | numbers | _TEXT,
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_TEXT, inner, max_size=4),
        max_leaves=8,
    )


@cache
def messages() -> SearchStrategy[Message]:
    """Chat messages, arbitrary objects, and the kit's samples of values that stores mishandle."""
    roles = st.sampled_from(["user", "assistant", "tool", "system"])
    chat = st.fixed_dictionaries({"role": roles, "content": _TEXT | values()})
    return chat | _json_objects() | _sampled_objects(sample_values.ORDINARY)


def awkward_messages() -> SearchStrategy[Message]:
    """Messages with NUL, a lone surrogate or deep nesting, which are exact or refused."""
    deep = st.builds(sample_values.make_nested, st.integers(33, 100), lists=st.booleans())
    return _sampled_objects({"nul": sample_values.NUL, "cut": sample_values.LONE_SURROGATES}) | deep


def portable_ids() -> SearchStrategy[str]:
    """Ids that every store must accept."""
    rest = st.text(_ALPHANUMERIC + "._:-", max_size=127)
    return st.builds(str.__add__, st.sampled_from(_ALPHANUMERIC), rest).filter(
        sample_values.is_portable
    )


def awkward_ids() -> SearchStrategy[str]:
    """Ids that are not portable, and so are exact or refused."""
    known = st.sampled_from(list(itertools.chain(*sample_values.OTHER_IDS.values())))
    return (known | _TEXT).filter(lambda id: not sample_values.is_portable(id))


def near_ids() -> SearchStrategy[list[str]]:
    """Two or more portable ids that collide if a store normalizes or truncates ids."""
    groups = st.sampled_from(list(sample_values.PORTABLE_IDS.values()))
    return groups.flatmap(lambda group: st.lists(st.sampled_from(group), min_size=2, unique=True))


def session_trees(max_steps: int = 12) -> SearchStrategy[list[Entry]]:
    """The entries of a session, in storage order: with branches, compactions and clears."""
    return _sessions(st.just("s"), max_steps).map(Session.entries)


def snapshots(
    ids: SearchStrategy[str] | None = None, max_steps: int = 12
) -> SearchStrategy[Snapshot]:
    """Snapshots that a store must accept: correct counts, an existing leaf, nothing stripped."""
    return _sessions(portable_ids() if ids is None else ids, max_steps).map(Session.to_snapshot)


def session_rows(ids: SearchStrategy[str] | None = None) -> SearchStrategy[SessionRow]:
    """Rows for `create_session`."""
    workspaces = st.just("default") | portable_ids()
    return st.builds(bridge.session_row_from_snapshot, snapshots(ids, max_steps=0), workspaces)


def entry_inputs(max_steps: int = 12) -> SearchStrategy[list[EntryInput]]:
    """The entries of one session, as `append_entry` takes them."""
    return session_trees(max_steps).map(lambda entries: list(map(bridge.entry_to_input, entries)))


@st.composite
def entry_rows(draw: st.DrawFn, max_steps: int = 12) -> list[EntryRow]:
    """The entries of one session, as `load_entries` returns them."""
    id, inputs = draw(portable_ids()), draw(entry_inputs(max_steps))
    return [{**entry, "sessionId": id, "seq": seq} for seq, entry in enumerate(inputs)]


def records(session_ids: SearchStrategy[str] | None = None) -> SearchStrategy[Record]:
    """Lifecycle records. By default they draw on five session ids, so that families overlap."""
    ids = st.sampled_from(["s", "S", "s1", "s10", "t"]) if session_ids is None else session_ids
    side = st.fixed_dictionaries({"sessionId": ids})
    checkpoint = st.fixed_dictionaries({}, optional={"preCompaction": side, "postCompaction": side})
    optional: dict[str, SearchStrategy[Json]] = {
        "compactionCheckpoints": st.lists(checkpoint, max_size=3),
        "usageFamilySessionIds": st.lists(ids, max_size=3),
        "deliveryContext": _json_objects(),
        "label": values(),
    }
    return st.fixed_dictionaries({"sessionId": ids, "updatedAt": _TIMES}, optional=optional)


def events() -> SearchStrategy[Event]:
    """Lifecycle events. Some have an `id`, of which there are few, so that they repeat."""
    ids = st.sampled_from(["e1", "E1", "e2"])
    return st.fixed_dictionaries({"data": values()}, optional={"id": ids})


def _json_objects() -> SearchStrategy[JsonObject]:
    return st.dictionaries(_TEXT, values(), max_size=4)


def _sampled_objects(classes: dict[str, list[JsonObject]]) -> SearchStrategy[JsonObject]:
    # Copied, since a test or its store may mutate the value.
    return st.one_of([st.sampled_from(group) for group in classes.values()]).map(deep_copy)


@st.composite
def _sessions(draw: st.DrawFn, ids: SearchStrategy[str], max_steps: int) -> Session:
    """Build a session through the reference's operations, so that its state is reachable."""
    times = itertools.count(draw(st.integers(0, 2**42)))
    entry_ids = map("e{}".format, itertools.count(1))
    session = Session(draw(ids), clock=times.__next__, new_id=entry_ids.__next__)
    for operation in draw(st.lists(st.sampled_from(_OPERATIONS), max_size=max_steps)):
        in_context = len(session.build_context()["messages"])
        if operation == "compact" and in_context:
            session.compact(draw(_TEXT), draw(st.integers(1, in_context)))
        elif operation == "record_compaction":
            session.record_compaction(draw(_TEXT), draw(st.lists(messages(), max_size=2)))
        elif operation == "clear":
            session.clear_context()
        elif operation == "branch" and session.entries():
            session.branch(draw(st.sampled_from([entry["id"] for entry in session.entries()])))
        else:
            session.append(draw(messages()))
    session.set_tags(draw(_TAGS))
    if draw(st.booleans()):
        session.set_title(draw(_TEXT), draw(st.sampled_from(("custom", "ai", "derived"))))
    if draw(st.booleans()):
        session.set_archived(draw(st.booleans()))
    if draw(st.booleans()):
        session.set_pinned(draw(st.booleans()), draw(st.none() | _TEXT))
    return session

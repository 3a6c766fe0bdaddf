"""The entry tree of a session. Traversals are iterative, so depth is unlimited."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from sessiontck.spec.contracts.session import ClearEntry, CompactionEntry, Context, Entry
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.values import Json

Tree = dict[str, Entry]
"""Entries by id, in storage order."""


def index_entries(entries: Iterable[Entry]) -> Tree:
    return {entry["id"]: entry for entry in entries}


def resolve_leaf(tree: Tree, preferred_id: str | None) -> str | None:
    """Return `preferred_id` if `tree` contains it, else the id of the last entry, if any."""
    return preferred_id if preferred_id in tree else next(reversed(tree), None)


def iter_ancestors(tree: Tree, start: str | None) -> Iterator[Entry]:
    """Yield the entry `start` and its ancestors, up to the first missing parent."""
    entry_id, steps = start, 0
    while entry_id is not None and (entry := tree.get(entry_id)) is not None:
        steps += 1
        if steps > len(tree):
            raise InvalidInput(_format_cycle_error(entry_id))
        yield entry
        entry_id = entry.get("parentId")


def list_branch(tree: Tree, leaf: str | None) -> list[Entry]:
    """Return the path from the root to `leaf`."""
    return list(iter_ancestors(tree, leaf))[::-1]


def find_boundary(tree: Tree, leaf: str | None) -> CompactionEntry | ClearEntry | None:
    """Return the last compaction or clear on the branch of `leaf`."""
    return next((entry for entry in iter_ancestors(tree, leaf) if entry["type"] != "message"), None)


def find_compaction(tree: Tree, leaf: str | None) -> CompactionEntry | None:
    boundary = find_boundary(tree, leaf)
    return boundary if boundary and boundary["type"] == "compaction" else None


def list_messages(entries: Iterable[Entry]) -> list[Json]:
    return [entry["message"] for entry in entries if entry["type"] == "message"]


def build_context(tree: Tree, leaf: str | None) -> Context:
    """Return the active boundary's summary and replacement, and the messages after it."""
    later: list[Json] = []
    for entry in iter_ancestors(tree, leaf):
        if entry["type"] == "clear":
            break
        if entry["type"] == "compaction":
            replacement = entry.get("replacement", [])
            return {"summary": entry["summary"], "messages": [*replacement, *reversed(later)]}
        later.append(entry["message"])
    return {"messages": later[::-1]}


def is_stripped(entry: Entry) -> bool:
    return entry["type"] == "compaction" and "replacementStripped" in entry


def strip_replacement(entry: CompactionEntry) -> CompactionEntry:
    """Return a copy of `entry` marked as stripped, or `entry` if it has no replacement."""
    if "replacement" not in entry:
        return entry
    copy = entry.copy()
    del copy["replacement"]
    copy["replacementStripped"] = True
    return copy


class TreeError(NamedTuple):
    """A violated invariant, at the index `position` in the list of entries."""

    kind: Literal["repeated id", "cycle", "missing parent"]
    position: int
    text: str


def find_errors(links: Sequence[tuple[str, str | None]]) -> Iterator[TreeError]:
    """Yield the tree errors in `links`, which are pairs of id and parent id, in linear time."""
    positions: dict[str, int] = {}
    for position, (entry_id, _) in enumerate(links):
        if positions.setdefault(entry_id, position) != position:
            yield TreeError("repeated id", position, f"the entry id {entry_id!r} is used again")
    # A cycle needs a parent that is stored no earlier than its child, so only those are followed.
    reached_from: dict[int, int] = {}
    for start, (_, parent_id) in enumerate(links):
        if parent_id is None:
            continue
        if parent_id not in positions:
            text = f"the parent {parent_id!r} is not an entry here"
            yield TreeError("missing parent", start, text)
        elif positions[parent_id] >= start:
            current: int | None = start
            while current is not None and current not in reached_from:
                reached_from[current] = start
                next_id = links[current][1]
                current = None if next_id is None else positions.get(next_id)
            if current is not None and reached_from[current] == start:
                yield TreeError("cycle", current, _format_cycle_error(links[current][0]))


def require_tree(entries: Iterable[Entry]) -> None:
    """Reject a duplicate id or a cycle. Missing parents are valid, since a cap creates them."""
    for error in find_errors([(entry["id"], entry.get("parentId")) for entry in entries]):
        if error.kind != "missing parent":
            raise InvalidInput(error.text)


def _format_cycle_error(entry_id: str) -> str:
    return f"the entry {entry_id!r} is its own ancestor: the parents form a cycle"

"""Pure functions that select the entries that a cap or a purge removes."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sessiontck.reference.session.tree import Tree, find_compaction, iter_ancestors
from sessiontck.spec.contracts.session import CanStart, CapResult, Entry

Weight = Callable[[Entry], int]


class CapPlan(NamedTuple):
    removed: list[Entry]
    result: CapResult


def plan_cap(
    tree: Tree, leaf: str | None, excess: int, weight: Weight, can_start: CanStart | None
) -> CapPlan:
    """Select the oldest messages whose `weight` covers `excess`, then more until `can_start`."""
    removed: list[Entry] = []
    is_blocked = False
    if excess > 0:
        protected_ids = _find_protected_ids(tree, leaf)
        stopped = False
        for entry in tree.values():
            stopped = stopped or entry["id"] in protected_ids
            if entry["type"] != "message":
                continue
            if excess <= 0 and (can_start is None or can_start(entry["message"])):
                break
            if stopped:
                is_blocked = True
                break
            removed.append(entry)
            excess -= weight(entry)
    limited = (is_blocked or excess > 0) and find_compaction(tree, leaf) is not None
    result: CapResult = {
        "capped": bool(removed),
        "removedCount": len(removed),
        "boundaryLimited": limited,
        "activeOversized": limited and excess > 0,
    }
    return CapPlan(removed, result)


def touches_context(tree: Tree, leaf: str | None, excess: int, weight: Weight) -> bool:
    """Whether `excess` exceeds the `weight` of the messages before the active compaction."""
    if excess <= 0:
        return False
    if find_compaction(tree, leaf) is None:
        return True
    return plan_cap(tree, leaf, excess, weight, None).result["activeOversized"]


def list_cleared_history(tree: Tree, leaf: str | None) -> list[Entry]:
    """Return the purgeable ancestors of the last clear on the branch of `leaf`."""
    clear = next((entry for entry in iter_ancestors(tree, leaf) if entry["type"] == "clear"), None)
    if clear is None:
        return []
    return list_purgeable(tree, clear.get("parentId"), _find_descendants(tree, clear["id"]))


def list_purgeable(tree: Tree, start: str | None, descendants: set[str]) -> list[Entry]:
    """Return `start` and its ancestors, except ancestors of a message on another branch."""
    ancestors = list(iter_ancestors(tree, start))
    related = {entry["id"] for entry in ancestors} | descendants
    needed: set[str] = set()
    for entry in tree.values():
        if entry["type"] == "message" and entry["id"] not in related:
            for ancestor in iter_ancestors(tree, entry["id"]):
                if ancestor["id"] in needed:
                    break  # Its ancestors were already visited.
                needed.add(ancestor["id"])
    return [entry for entry in ancestors if entry["id"] not in needed]


def _find_protected_ids(tree: Tree, leaf: str | None) -> set[str | None]:
    """Return the ids at which a cap stops: the active context, which may be stored in any order."""
    protected_ids = {leaf}
    if compaction := find_compaction(tree, leaf):
        for entry in iter_ancestors(tree, leaf):
            protected_ids.add(entry["id"])
            if entry is compaction:
                break
    return protected_ids


def _find_descendants(tree: Tree, root: str) -> set[str]:
    children = defaultdict(list)
    for entry in tree.values():
        children[entry.get("parentId")].append(entry["id"])
    descendants: set[str] = set()
    pending = [root]
    while pending:
        child_ids = children.pop(pending.pop(), [])
        descendants.update(child_ids)
        pending.extend(child_ids)
    return descendants

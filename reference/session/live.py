"""A conversation as a tree in memory.

A session copies its arguments. Its views return the stored entries and messages, which it never
mutates and the caller must not mutate.
"""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, takewhile

from sessiontck.reference import codec
from sessiontck.reference.limits import (
    check_integer,
    check_list,
    check_schema,
    encode_record,
    split_entry,
)
from sessiontck.reference.session import tree, trimming
from sessiontck.reference.session.details import SessionDetails, copy_json, synchronized
from sessiontck.reference.session.message_bytes import estimate_bytes
from sessiontck.reference.sources import Clock, NewId, now_ms, random_id
from sessiontck.spec.contracts.session import (
    SESSION_SNAPSHOT_VERSION,
    CanStart,
    CapResult,
    CompactionEntry,
    Context,
    Entry,
    EntryType,
    Metadata,
    PurgeResult,
    Recount,
    Snapshot,
)
from sessiontck.spec.errors import Conflict, InvalidInput, NotFound
from sessiontck.spec.values import Json, deep_copy


class Session(SessionDetails):
    """Each new entry is a child of the leaf, and becomes the leaf."""

    def __init__(
        self,
        id: str,
        parent_session_id: str | None = None,
        fork_point: int | None = None,
        *,
        clock: Clock = now_ms,
        new_id: NewId = random_id,
    ) -> None:
        now = clock()
        metadata = Metadata(
            createdAt=now, lastActiveAt=now, messageCount=0, compactionCount=0, tags=[]
        )
        if parent_session_id is not None:
            metadata["parentSessionId"] = parent_session_id
        if fork_point is not None:
            metadata["forkPoint"] = fork_point
        super().__init__(metadata)
        self._id = codec.check_id(id, "session id")
        self._clock = clock
        self._new_id = new_id
        self._may_strip: Callable[[str], bool] | None = None
        self._entries: tree.Tree = {}
        self._children: Counter[str | None] = Counter()
        self._leaf_id: str | None = None
        self._bytes = 0

    def __repr__(self) -> str:
        return f"<Session {self._id!r}: {len(self._entries)} entries>"

    @synchronized
    def copy(self, *, new_id: NewId = random_id) -> "Session":
        """An independent session with the same content. Entries never change, so it shares them."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _new_id=new_id, _lock=threading.RLock())
        other._entries, other._children = self._entries.copy(), self._children.copy()
        other._metadata, other._panels = deep_copy((self._metadata, self._panels))
        return other

    @property
    def id(self) -> str:
        return self._id

    @property
    def leaf_id(self) -> str | None:
        return self._leaf_id

    @property
    def message_count(self) -> int:
        return self._metadata["messageCount"]

    @property
    def estimated_content_bytes(self) -> int:
        return self._bytes

    # Tree mutations

    def append(self, message: Json) -> None:
        self._add_entry("message", message=copy_json(message))

    @synchronized
    def compact(self, summary: str, compacted_count: int) -> None:
        """Replace the whole context with `summary`."""
        context_length = len(self.build_context()["messages"])
        if not 1 <= check_integer(compacted_count, "the count") <= context_length:
            raise InvalidInput(f"cannot compact {compacted_count} of {context_length} messages")
        self._add_entry("compaction", summary=copy_json(summary), compactedCount=compacted_count)

    @synchronized
    def record_compaction(self, summary: str, replacement: Sequence[Json]) -> None:
        """Replace the whole context with `summary` followed by `replacement`."""
        retained = [copy_json(message) for message in check_list(replacement, "the replacement")]
        count = max(0, len(self.build_context()["messages"]) - len(retained))
        previous = tree.find_compaction(self._entries, self._leaf_id)
        outdated = [previous] if previous and self._may_strip else []
        strippable = self._filter_strippable(outdated)
        summary = copy_json(summary)
        self._add_entry("compaction", summary=summary, compactedCount=count, replacement=retained)
        self._strip_entries(strippable)

    @synchronized
    def clear_context(self, *, purge: bool = False) -> None:
        history = trimming.list_purgeable(self._entries, self._leaf_id, set()) if purge else []
        strippable = self._filter_strippable(history)
        self._add_entry("clear")
        self._apply_purge(history, strippable)

    @synchronized
    def remove_last(self) -> None:
        """Remove the leaf, if it is a message without children."""
        leaf = next(tree.iter_ancestors(self._entries, self._leaf_id), None)
        if leaf is None or leaf["type"] != "message" or self._children[leaf["id"]]:
            return
        successor = leaf.get("parentId")
        if successor not in self._entries:
            successor = next((id for id in reversed(self._entries) if id != leaf["id"]), None)
            if _find_stripped_boundary(self._entries, successor):
                return
        self._remove_message(leaf)
        self._leaf_id = successor

    @synchronized
    def branch(self, entry_id: str) -> None:
        """Make `entry_id` the leaf."""
        if entry_id not in self._entries:
            raise NotFound(f"session {self._id!r} holds no entry {entry_id!r}")
        _require_hydrated_context(self._entries, entry_id)
        self._leaf_id = entry_id

    # Views

    @synchronized
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    @synchronized
    def branch_entries(self) -> list[Entry]:
        return tree.list_branch(self._entries, self._leaf_id)

    def messages(self) -> list[Json]:
        return tree.list_messages(self.branch_entries())

    @synchronized
    def visible_messages(self) -> list[Json]:
        newest_first = tree.iter_ancestors(self._entries, self._leaf_id)
        return tree.list_messages(takewhile(lambda e: e["type"] != "clear", newest_first))[::-1]

    @synchronized
    def build_context(self) -> Context:
        return tree.build_context(self._entries, self._leaf_id)

    # Eviction. Save first: evicted entries cannot be saved afterwards.

    def set_replacement_strip_eligibility(self, predicate: Callable[[str], bool]) -> None:
        """`predicate(entry_id)` returns whether that replacement can be reloaded from storage."""
        self._may_strip = predicate

    @synchronized
    def purge_cleared_history(self) -> PurgeResult:
        history = trimming.list_cleared_history(self._entries, self._leaf_id)
        return self._apply_purge(history, self._filter_strippable(history))

    @synchronized
    def cap_stored_history(
        self, max_messages: int, can_start_history: CanStart | None = None
    ) -> CapResult:
        excess = self.message_count - check_integer(max_messages, "the limit")
        return self._apply_cap(excess, _get_unit_weight, can_start_history)

    @synchronized
    def cap_stored_history_by_bytes(
        self, max_bytes: int, can_start_history: CanStart | None = None
    ) -> CapResult:
        excess = self._bytes - check_integer(max_bytes, "the limit")
        return self._apply_cap(excess, estimate_bytes, can_start_history)

    @synchronized
    def would_trim_touch_active_context(self, target_messages: int) -> bool:
        excess = self.message_count - check_integer(target_messages, "the target")
        return trimming.touches_context(self._entries, self._leaf_id, excess, _get_unit_weight)

    @synchronized
    def would_byte_trim_touch_active_context(self, target_bytes: int) -> bool:
        excess = self._bytes - check_integer(target_bytes, "the target")
        return trimming.touches_context(self._entries, self._leaf_id, excess, estimate_bytes)

    @synchronized
    def verify_estimated_content_bytes(self) -> Recount:
        recount = sum(map(estimate_bytes, self._entries.values()))
        return {"counter": self._bytes, "recomputed": recount, "drift": recount - self._bytes}

    # Snapshots

    @synchronized
    def to_snapshot(self) -> Snapshot:
        snapshot: Snapshot = {
            "version": SESSION_SNAPSHOT_VERSION,
            "id": self._id,
            "entries": self.entries(),
            "metadata": self.metadata(),
        }
        if self._leaf_id is not None:
            snapshot["leafId"] = self._leaf_id
        return snapshot

    @synchronized
    def restore_entries(
        self, entries: Sequence[Entry], metadata: Metadata, leaf_id: str | None = None
    ) -> None:
        """Replace the tree and the metadata. The panels are unchanged."""
        items = check_list(entries, "the entries")
        snapshot: Json = {**self.to_snapshot(), "entries": items, "metadata": metadata}
        parts = chain([metadata], chain.from_iterable(map(split_entry, items)))
        snapshot = codec.decode(encode_record(snapshot, lambda: parts))
        check_schema("live-snapshot", snapshot)
        tree.require_tree(snapshot["entries"])
        restored = tree.index_entries(snapshot["entries"])
        leaf_id = tree.resolve_leaf(restored, leaf_id)
        _require_hydrated_context(restored, leaf_id)
        self._metadata = snapshot["metadata"]
        self._metadata["messageCount"] = self._bytes = 0
        self._entries, self._children, self._leaf_id = {}, Counter(), leaf_id
        for entry in snapshot["entries"]:
            self._insert_entry(entry)

    # Only the next three methods modify the entries, so the counters cannot drift.

    def _insert_entry(self, entry: Entry) -> None:
        self._entries[entry["id"]] = entry
        self._children[entry.get("parentId")] += 1
        self._metadata["messageCount"] += entry["type"] == "message"
        self._bytes += estimate_bytes(entry)

    def _remove_message(self, message: Entry) -> None:
        del self._entries[message["id"]]
        parent_id = message.get("parentId")
        self._children[parent_id] -= 1
        if not self._children[parent_id]:
            del self._children[parent_id]
        self._metadata["messageCount"] -= 1
        self._bytes -= estimate_bytes(message)

    def _strip_entries(self, compactions: list[CompactionEntry]) -> None:
        for entry in compactions:
            self._entries[entry["id"]] = tree.strip_replacement(entry)
            self._bytes -= estimate_bytes(entry)

    def _filter_strippable(self, entries: Sequence[Entry]) -> list[CompactionEntry]:
        return [
            entry
            for entry in entries
            if entry["type"] == "compaction"
            and "replacement" in entry
            and (self._may_strip is None or self._may_strip(entry["id"]))
        ]

    @synchronized
    def _add_entry(self, /, kind: EntryType, **fields: Json) -> None:
        parent = {} if self._leaf_id is None else {"parentId": self._leaf_id}
        entry: Json = {"type": kind, "id": self._new_id(), **parent, **fields}
        entry["timestamp"] = self._clock()
        check_schema("entry", entry)
        if entry["id"] in self._entries or entry["id"] in self._children:
            raise Conflict(f"new_id returned {entry['id']!r}, which this session already uses")
        self._insert_entry(entry)
        self._leaf_id = entry["id"]
        self._metadata["lastActiveAt"] = entry["timestamp"]
        self._metadata["compactionCount"] += kind == "compaction"

    def _apply_purge(self, history: list[Entry], strippable: list[CompactionEntry]) -> PurgeResult:
        messages = [entry for entry in history if entry["type"] == "message"]
        self._strip_entries(strippable)
        for entry in messages:
            self._remove_message(entry)
        return {"removedCount": len(messages), "strippedReplacements": len(strippable)}

    def _apply_cap(
        self, excess: int, weight: trimming.Weight, can_start: CanStart | None
    ) -> CapResult:
        cap = trimming.plan_cap(self._entries, self._leaf_id, excess, weight, can_start)
        for entry in cap.removed:
            self._remove_message(entry)
        return cap.result


def _get_unit_weight(_: Entry) -> int:
    return 1


def _find_stripped_boundary(entries: tree.Tree, leaf_id: str | None) -> CompactionEntry | None:
    compaction = tree.find_compaction(entries, leaf_id)
    return compaction if compaction and tree.is_stripped(compaction) else None


def _require_hydrated_context(entries: tree.Tree, leaf_id: str | None) -> None:
    if compaction := _find_stripped_boundary(entries, leaf_id):
        raise InvalidInput(
            f"the context at {leaf_id!r} needs the replacement of {compaction['id']!r}, "
            "which is stripped; hydrate it first"
        )

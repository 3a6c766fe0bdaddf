"""Selection of the entry rows that a load reads, and of the replacements that it may strip."""

from collections.abc import Callable, Iterator, Sequence

from sessiontck.spec.contracts.rows import EntryRow, RowStore
from sessiontck.spec.contracts.session import CanStart


def load_window(
    rows: RowStore, session_id: str, leaf_id: str | None, size: int, can_start: CanStart | None
) -> list[EntryRow]:
    """Return the last `size` entries, extended to include the leaf and its active boundary."""
    tail = rows.load_tail_entries(session_id, size)
    if not tail or tail[0]["seq"] == 0:
        return tail
    cache = _TailCache(rows, session_id, tail)
    leaf = (leaf_id and cache.find_row(leaf_id)) or tail[-1]
    required_seq = leaf["seq"]
    # The counts avoid a traversal to the root in a session without boundaries.
    if any(rows.count_entries_by_type(session_id, kind) for kind in ("compaction", "clear")):
        oldest_seq = required_seq
        for row in _iter_ancestors(leaf, cache.find_row):
            oldest_seq = min(oldest_seq, row["seq"])
            if row["type"] != "message":
                required_seq = oldest_seq
                break
    window = [row for row in cache.loaded if row["seq"] >= min(tail[0]["seq"], required_seq)]
    starts = (row["seq"] >= required_seq or _can_start(row, can_start) for row in window)
    return window[next(index for index, is_start in enumerate(starts) if is_start) :]


def find_inactive_compactions(window: Sequence[EntryRow], leaf_id: str | None) -> set[str]:
    """Return the ids of the compactions that are neither on the leaf's branch nor the newest."""
    older = {row["entryId"] for row in [row for row in window if row["type"] == "compaction"][:-1]}
    if not older:
        return older
    by_id = {row["entryId"]: row for row in window}
    leaf = by_id.get(leaf_id or "", window[-1])
    return older - {row["entryId"] for row in _iter_ancestors(leaf, by_id.get)}


class _TailCache:
    """The loaded suffix of a session's entries, which at least doubles on each cache miss."""

    def __init__(self, rows: RowStore, session_id: str, tail: list[EntryRow]) -> None:
        self.loaded = tail
        self._rows = rows
        self._session_id = session_id
        self._by_id = {row["entryId"]: row for row in tail}

    def find_row(self, entry_id: str) -> EntryRow | None:
        if entry_id not in self._by_id:
            for row in self._rows.load_entries_by_ids(self._session_id, [entry_id]):
                first = self.loaded[0]["seq"]
                count = max(first - row["seq"], len(self.loaded))
                page = self._rows.load_entries_before(self._session_id, first, count)
                self._by_id.update((earlier["entryId"], earlier) for earlier in page)
                self.loaded = page + self.loaded
        return self._by_id.get(entry_id)


def _iter_ancestors(start: EntryRow, find: Callable[[str], EntryRow | None]) -> Iterator[EntryRow]:
    """Yield `start` and its ancestors. Stop at a cycle, so that the session loads for repair."""
    seen: set[str] = set()
    row: EntryRow | None = start
    while row is not None and row["entryId"] not in seen:
        yield row
        seen.add(row["entryId"])
        row = find(row["parentId"]) if "parentId" in row else None


def _can_start(row: EntryRow, can_start: CanStart | None) -> bool:
    data = row["data"]
    if can_start is None or row["type"] != "message" or not isinstance(data, dict):
        return True
    return can_start(data.get("message"))

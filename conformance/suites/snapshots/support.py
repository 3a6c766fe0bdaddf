"""Fixtures and assertions for snapshot stores."""

from contextlib import suppress

from sessiontck.conformance.kit import Case, Unsupported, Violation, assert_json_equal
from sessiontck.conformance.suites.common.columns import LARGE_TIMESTAMP
from sessiontck.spec.contracts.snapshots import FullSnapshotStore, SnapshotStore, TurnFlush
from sessiontck.spec.values import Json, JsonObject

SnapshotsCase = Case[FullSnapshotStore]

FULL_METADATA: JsonObject = {
    "createdAt": LARGE_TIMESTAMP,
    "lastActiveAt": LARGE_TIMESTAMP + 1,
    "parentSessionId": "s0",
    "forkPoint": 2,
    "tags": ["b", "a,c", "B"],
    "title": "Ünïcode 'quoted' \U0001f600",
    "titleSource": "custom",
    "sdkVersion": "1.10",
    "archived": True,
    "pinned": True,
    "pinGroup": "work",
    "config": {"interactive": True, "modelId": "007", "systemTail": ["a"], "unknown": [None]},
}
"""Every metadata field except the counts."""


def make_chain(ids: str, parent: str | None = None) -> list[Json]:
    """Return entries that are each a child of the previous one. An id's first letter is its type.

    `m` is a message, `t` a tool result, `x` a clear, `c` a compaction with a replacement, and
    `f` one without.
    """
    entries = []
    for id in ids.split():
        entry = {"id": id, "timestamp": 30, **_make_type_fields(id)}
        entries.append(entry if parent is None else entry | {"parentId": parent})
        parent = id
    return entries


def _make_type_fields(id: str) -> JsonObject:
    if id[0] in "mt":
        return {"type": "message", "message": make_message(id)}
    if id[0] == "x":
        return {"type": "clear"}
    compaction = {"type": "compaction", "summary": f"summary {id}", "compactedCount": 1}
    replacement = [make_message("kept"), make_message(id)]
    return compaction | ({"replacement": replacement} if id[0] == "c" else {})


def make_message(text: str) -> JsonObject:
    return {"role": "tool" if text[0] == "t" else "user", "content": text}


def make_messages(stop: int) -> list[Json]:
    return make_chain(" ".join(f"m{n}" for n in range(stop)))


def strip_entry(compaction: JsonObject) -> Json:
    fields = {key: value for key, value in compaction.items() if key != "replacement"}
    return fields | {"replacementStripped": True}


def make_snapshot(
    entries: str | list[Json], id: str = "s", leaf: str | None = None, **metadata: Json
) -> Json:
    """`leaf` defaults to the last entry, and the counts in `metadata` to those of `entries`."""
    entries = make_chain(entries) if isinstance(entries, str) else entries
    types = [entry["type"] for entry in entries]
    counts = {"messageCount": types.count("message"), "compactionCount": types.count("compaction")}
    metadata = {"createdAt": 10, "lastActiveAt": 20, "tags": [], **counts, **metadata}
    source = {"version": 1, "id": id, "entries": entries, "metadata": metadata}
    return source | ({"leafId": leaf or entries[-1]["id"]} if leaf or entries else {})


def drop_leaf(source: JsonObject) -> Json:
    return {key: value for key, value in source.items() if key != "leafId"}


def load_saved(store: SnapshotStore, id: str = "s") -> Json:
    if (reply := store.load(id)) is None:
        raise Violation(f"load returned null for {id!r}, which was saved")
    return reply


def assert_entry_ids(store: SnapshotStore, ids: str, id: str = "s") -> None:
    entries = load_saved(store, id)["entries"]
    assert_json_equal([entry["id"] for entry in entries], ids.split(), "the list of entry ids")


def get_turn_flush(store: SnapshotStore) -> TurnFlush | None:
    with suppress(Unsupported):
        return store.turn_flush
    return None


def open_in_mode(case: SnapshotsCase, mode: TurnFlush, **options: Json) -> FullSnapshotStore:
    """Open a handle. Raise `Unsupported` unless the store's `turn_flush` is `mode`."""
    store = case.open(**options)
    if (declared := get_turn_flush(store)) is None:
        raise Unsupported("the store declares no turn_flush")
    if declared != mode:
        raise Unsupported(f"the store's turn_flush is {declared}, not {mode}")
    return store

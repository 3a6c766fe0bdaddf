"""Conversion between snapshots and rows, on any store that implements the rows contract."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from sessiontck.reference.limits import check_integer
from sessiontck.reference.session.tree import is_stripped
from sessiontck.reference.snapshots import blobs, rules
from sessiontck.reference.snapshots.window import find_inactive_compactions, load_window
from sessiontck.spec.contracts.rows import EntryInput, EntryRow, RowStore, SessionRow
from sessiontck.spec.contracts.session import SESSION_SNAPSHOT_VERSION, CanStart, Entry, Snapshot
from sessiontck.spec.errors import Conflict, Corrupt, NotFound
from sessiontck.spec.validation import get_validator
from sessiontck.spec.values import Json, JsonObject

_SNAPSHOT_FIELDS = ("version", "id", "entries", "metadata", "leafId")
_ENTRY_COLUMNS = ("id", "parentId", "type", "timestamp")
_METADATA_COLUMNS = (
    *("createdAt", "parentSessionId", "forkPoint", "lastActiveAt", "title", "titleSource"),
    *("config", "archived", "pinned", "pinGroup", "tags"),
)
_COUNTS = {"messageCount": "message", "compactionCount": "compaction"}
_OUTER_FIELDS = "$snapshot"
"""The key in `extra` for unknown top-level snapshot fields. Other keys are metadata."""


def session_row_from_snapshot(snapshot: Snapshot, workspace_key: str) -> SessionRow:
    metadata = snapshot["metadata"]
    row: Json = {"id": snapshot["id"], "workspaceKey": workspace_key}
    row |= _pick_keys(metadata, _METADATA_COLUMNS) | _pick_keys(snapshot, ["leafId"])
    extra = _escape_keys(_omit_keys(metadata, (*_METADATA_COLUMNS, *_COUNTS)), _OUTER_FIELDS)
    if outer := _omit_keys(snapshot, _SNAPSHOT_FIELDS):
        extra[_OUTER_FIELDS] = outer
    session_row: SessionRow = row | ({"extra": extra} if extra else {})
    return session_row


def entry_to_input(entry: Entry) -> EntryInput:
    row: EntryInput = {
        "entryId": entry["id"],
        "type": entry["type"],
        "data": _escape_keys(_omit_keys(entry, _ENTRY_COLUMNS), blobs.HASHES),
        "createdAt": entry["timestamp"],
    }
    if "parentId" in entry:
        row["parentId"] = entry["parentId"]
    return row


def explode_snapshot(snapshot: Snapshot, workspace_key: str, rows: RowStore) -> dict[str, int]:
    """Store the metadata and the new entries. Return the `seq` of every entry of `snapshot`."""
    session_id = rules.get_snapshot_id(snapshot)
    rules.require_snapshot(snapshot)
    row = session_row_from_snapshot(snapshot, workspace_key)
    with begin_transaction(rows):
        stored = rows.get_session(session_id)
        seqs: dict[str, int] = {}
        if stored is not None:
            _require_workspace(stored, workspace_key)
            ids = [entry["id"] for entry in snapshot["entries"]]
            seqs = {r["entryId"]: r["seq"] for r in rows.load_entries_by_ids(session_id, ids)}
        new = [entry for entry in snapshot["entries"] if entry["id"] not in seqs]
        if stripped := next(filter(is_stripped, new), None):
            raise rules.make_stripped_error(stripped)
        leaf_id = row.pop("leafId", None)  # Only `touch_session` verifies that the leaf exists.
        if stored is None:
            rows.create_session(row)
            # Without a transaction, another workspace may have created the session first.
            stored = rows.get_session(session_id) or row
            _require_workspace(stored, workspace_key)
        new_seqs = _append_entries(rows, session_id, new)
        seqs.update(zip((entry["id"] for entry in new), new_seqs, strict=True))
        rows.touch_session(
            session_id,
            leaf_id,
            row["lastActiveAt"],
            title=row.get("title"),
            title_source=row.get("titleSource"),
            config=row.get("config"),
            archived=row.get("archived"),
            pinned=row.get("pinned"),
            pin_group=row.get("pinGroup"),
            tags=row["tags"],
            extra=_merge_extra(stored.get("extra", {}), row.get("extra")),
        )
    return seqs


def reassemble_snapshot(
    session_id: str,
    rows: RowStore,
    *,
    max_entries: int | None = None,
    can_start_history: CanStart | None = None,
    strip_inactive_replacements: bool = False,
) -> Snapshot | None:
    """Return the stored session, or a window on it. The counts include every stored entry."""
    with begin_transaction(rows, writes=False):
        if (row := rows.get_session(session_id)) is None:
            return None
        leaf_id = row.get("leafId")
        if max_entries is None:
            window = rows.load_entries(session_id)
        else:
            size = check_integer(max_entries, "the window", minimum=1)
            window = load_window(rows, session_id, leaf_id, size, can_start_history)
        inactive = find_inactive_compactions(window, leaf_id) if strip_inactive_replacements else ()
        entries = [_row_to_entry(r, rows, strip=r["entryId"] in inactive) for r in window]
        counts = {key: rows.count_entries_by_type(session_id, t) for key, t in _COUNTS.items()}
    extra, columns = dict(row.get("extra", {})), _pick_keys(row, _METADATA_COLUMNS)
    snapshot: Snapshot = extra.pop(_OUTER_FIELDS, {}) | {
        "version": SESSION_SNAPSHOT_VERSION,
        "id": session_id,
        "entries": entries,
        "metadata": _unescape_keys(extra, _OUTER_FIELDS) | columns | counts,
        **_pick_keys(row, ["leafId"]),
    }
    if problem := get_validator("live-snapshot").find_error(snapshot):
        raise Corrupt(f"the rows of session {session_id!r} do not make a snapshot: {problem}")
    return snapshot


def has_stripped_replacements(entries: Iterable[Entry]) -> bool:
    return any(map(is_stripped, entries))


def supports_replacement_hydration(store: object) -> bool:
    return callable(getattr(store, "hydrate_replacements", None))


def hydrate_stripped_replacements(
    session_id: str, entries: Sequence[Entry], rows: RowStore
) -> list[Entry]:
    """Return a copy of `entries` with each stripped compaction replaced by the stored one."""
    stripped_ids = [entry["id"] for entry in entries if is_stripped(entry)]
    if not stripped_ids:
        return list(entries)
    with begin_transaction(rows, writes=False):
        entry_rows = rows.load_entries_by_ids(session_id, stripped_ids)
        hydrated = {row["entryId"]: _row_to_entry(row, rows) for row in entry_rows}
    for entry_id in stripped_ids:
        if "replacement" not in hydrated.get(entry_id, {}):
            raise NotFound(f"session {session_id!r} has no stored replacement for {entry_id!r}")
    return [hydrated[entry["id"]] if is_stripped(entry) else entry for entry in entries]


@contextmanager
def begin_transaction(rows: RowStore, *, writes: bool = True) -> Iterator[None]:
    """Enter a transaction if `rows` offers one. A read prefers `read_transaction`."""
    names = ["transaction"] if writes else ["read_transaction", "transaction"]
    with ExitStack() as stack:
        for begin in filter(None, (getattr(rows, name, None) for name in names)):
            with suppress(NotImplementedError):
                stack.enter_context(begin())
                break
        yield


def _require_workspace(row: SessionRow, workspace_key: str) -> None:
    if row["workspaceKey"] != workspace_key:
        raise Conflict(f"the session id {row['id']!r} is in use in another workspace")


def _append_entries(rows: RowStore, session_id: str, entries: list[Entry]) -> list[int]:
    inputs = [entry_to_input(entry) for entry in entries]
    for entry in inputs:
        entry["data"] = blobs.encode_replacement_to_blobs(entry["type"], entry["data"], rows)
    if len(inputs) > 1 and (append_entries := getattr(rows, "append_entries", None)):
        with suppress(NotImplementedError):
            return list(append_entries(session_id, inputs))
    return [rows.append_entry(session_id, entry) for entry in inputs]


def _row_to_entry(row: EntryRow, rows: RowStore, *, strip: bool = False) -> Entry:
    data = row["data"]
    if not isinstance(data, dict):
        raise Corrupt(f"the data of entry {row['entryId']!r} is not an object")
    if strip and ("replacement" in data or blobs.HASHES in data):
        data = _omit_keys(data, ("replacement", blobs.HASHES)) | {"replacementStripped": True}
    elif blobs.HASHES in data:
        data = blobs.decode_replacement_from_blobs(row["type"], data, rows)
    fields: Json = {"type": row["type"], "id": row["entryId"], **_pick_keys(row, ["parentId"])}
    data = _unescape_keys(data, blobs.HASHES)
    entry: Entry = fields | data | fields | {"timestamp": row["createdAt"]}
    return entry


def _merge_extra(stored: JsonObject, saved: JsonObject | None) -> JsonObject | None:
    """Merge `saved` into `stored`, retaining the keys that `saved` omits."""
    if saved is None:
        return None
    outer = stored.get(_OUTER_FIELDS, {}) | saved.get(_OUTER_FIELDS, {})
    return stored | saved | ({_OUTER_FIELDS: outer} if outer else {})


def _pick_keys(fields: Mapping[str, Json], keys: Iterable[str]) -> JsonObject:
    return {key: fields[key] for key in keys if key in fields}


def _omit_keys(fields: Mapping[str, Json], keys: Sequence[str]) -> JsonObject:
    return {key: value for key, value in fields.items() if key not in keys}


# A caller's key that equals a marker, ignoring trailing underscores, is stored with one more
# underscore, so that it never collides with the marker.


def _escape_keys(fields: JsonObject, marker: str) -> JsonObject:
    return {f"{k}_" if _matches_marker(k, marker) else k: value for k, value in fields.items()}


def _unescape_keys(fields: JsonObject, marker: str) -> JsonObject:
    return {k.removesuffix("_") if _matches_marker(k, marker) else k: v for k, v in fields.items()}


def _matches_marker(key: object, marker: str) -> bool:
    return isinstance(key, str) and key.rstrip("_") == marker

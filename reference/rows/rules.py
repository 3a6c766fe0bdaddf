"""The storage-independent validation and encoding of the rows contract."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sessiontck.reference import codec
from sessiontck.reference.limits import (
    check_list,
    check_schema,
    decode_valid,
    encode_record,
    split_entry,
)
from sessiontck.spec.contracts.rows import (
    DEFAULT_WORKSPACE,
    Blob,
    EntryInput,
    EntryRow,
    SessionRow,
    WorkspaceRow,
)
from sessiontck.spec.errors import Corrupt, InvalidInput, NotFound


class CorruptSession(Corrupt):
    """A corrupt session row. `workspace_key` lets callers still enforce workspace isolation."""

    def __init__(self, message: str, workspace_key: str | None = None) -> None:
        super().__init__(message)
        self.workspace_key = workspace_key


class EncodedEntry(NamedTuple):
    id: str
    type: str
    body: bytes
    hashes: frozenset[str]


def make_not_found(session_id: str) -> NotFound:
    return NotFound(f"there is no session {session_id!r}")


def resolve_workspace(key: object) -> str:
    return DEFAULT_WORKSPACE if key is None else codec.check_id(key, "workspace key")


def encode_workspace(workspace: WorkspaceRow) -> bytes:
    body = codec.encode(workspace)
    check_schema("workspace-row", workspace)
    codec.check_id(workspace["id"], "workspace id")
    return body


def decode_workspace(workspace_id: str, body: bytes) -> WorkspaceRow:
    workspace: WorkspaceRow = decode_valid("workspace-row", body, f"workspace {workspace_id!r}")
    return workspace


def encode_session(row: SessionRow) -> bytes:
    body = codec.encode(row)
    check_schema("session-row", row)
    codec.check_id(row["id"], "session id")
    resolve_workspace(row.get("workspaceKey"))
    return body


def decode_session(session_id: str, workspace_key: str, count: int, body: bytes) -> SessionRow:
    try:
        row: SessionRow = decode_valid("session-row", body, f"session {session_id!r}")
    except Corrupt as error:
        raise CorruptSession(str(error), workspace_key) from error
    row["workspaceKey"], row["entryCount"] = workspace_key, count
    return row


def encode_entries(entries: Sequence[EntryInput]) -> list[EncodedEntry]:
    return [_encode_entry(entry) for entry in check_list(entries, "the entries")]


def _encode_entry(entry: EntryInput) -> EncodedEntry:
    if not isinstance(entry, dict):
        raise InvalidInput(f"an entry must be an object, not {type(entry).__name__}")
    data = entry.get("data")
    body = encode_record(entry, lambda: [{**entry, "data": None}, *split_entry(data)])
    fields = data if entry.get("type") == "compaction" and isinstance(data, dict) else {}
    if fields.get("replacementStripped") is True:
        raise InvalidInput(f"entry {entry.get('entryId')!r} is stripped; hydrate it first")
    check_schema("entry-input", entry)
    items = fields.get("replacementHashes")
    hashes = frozenset(filter(is_valid_id, items if isinstance(items, list) else ()))
    return EncodedEntry(codec.check_id(entry["entryId"], "entry id"), entry["type"], body, hashes)


def is_valid_id(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= codec.MAX_ID_LENGTH


def decode_entry(session_id: str, seq: int, body: bytes) -> EntryRow:
    row: EntryRow = decode_valid("entry-input", body, f"entry {seq} of session {session_id!r}")
    row["sessionId"], row["seq"] = session_id, seq
    return row


def assign_seqs(
    entries: Iterable[EncodedEntry], stored: Mapping[str, int], count: int
) -> tuple[list[int], dict[int, EncodedEntry]]:
    """Return the `seq` of each entry, and by `seq` the new ones, numbered from `count`."""
    seqs: list[int] = []
    added: dict[int, EncodedEntry] = {}
    assigned: dict[str, int] = {}
    for entry in entries:
        seq = stored.get(entry.id)
        if seq is None:
            seq = assigned.setdefault(entry.id, count + len(assigned))
            added.setdefault(seq, entry)
        seqs.append(seq)
    return seqs, added


def filter_valid_ids(ids: Sequence[str], label: str) -> list[str]:
    """Return the distinct valid `ids`. An invalid id cannot be stored, so it is just not found."""
    items = check_list(ids, label)
    if not all(isinstance(id, str) for id in items):
        raise InvalidInput(f"{label} must all be strings")
    return list(dict.fromkeys(filter(is_valid_id, items)))


def encode_blobs(blobs: Sequence[Blob]) -> dict[str, bytes]:
    """Return the encoded content by hash. As across calls, the first of a repeated hash wins."""
    encoded: dict[str, bytes] = {}
    for blob in check_list(blobs, "the blobs"):
        if not isinstance(blob, dict) or not isinstance(blob.get("content"), str):
            raise InvalidInput("a blob must be an object with a hash and a string as its content")
        content = blob["content"].encode("utf-8", "surrogatepass")
        if len(content) > codec.MAX_BYTES:
            raise InvalidInput(f"a blob is larger than the limit of {codec.MAX_BYTES >> 20} MiB")
        encoded.setdefault(codec.check_id(blob.get("hash"), "hash"), content)
    return encoded


def decode_blob(hash: str, content: bytes) -> str:
    try:
        return str(content, "utf-8", "surrogatepass")
    except (UnicodeError, TypeError) as error:
        raise Corrupt(f"blob {hash!r} is damaged: {error}") from error

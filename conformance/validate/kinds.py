"""Infers which schema a value is meant to match, even if the value is invalid."""

from typing import get_args

from sessiontck.spec.contracts.session import EntryType
from sessiontck.spec.validation import SCHEMA_DIRECTORY
from sessiontck.spec.values import Json

# The first kind for which a value has all the fields of one group wins.
_IDENTIFYING_FIELDS = {
    "snapshot": ["entries", "version metadata"],
    "entry-row": ["entryId seq", "entryId sessionId", "sessionId seq data"],
    "entry-input": ["entryId"],
    "keyed-record": ["key record"],
    "record": ["sessionId updatedAt"],
    "metadata": ["messageCount compactionCount"],
    "session-row": ["id workspaceKey", "id lastActiveAt", "tags lastActiveAt", "id tags"],
    "workspace-row": ["id name", "name createdAt"],
    "entry": ["id timestamp"],
}


def list_kinds() -> list[str]:
    return sorted(path.stem for path in SCHEMA_DIRECTORY.glob("*.json"))


def infer_kind(value: Json) -> str | None:
    if not isinstance(value, dict):
        return None
    if value.get("type") in get_args(EntryType) and value.keys().isdisjoint({"entryId", "data"}):
        return "entry"
    for kind, groups in _IDENTIFYING_FIELDS.items():
        if any(value.keys() >= set(group.split()) for group in groups):
            return kind
    return "record" if "sessionId" in value and "type" not in value else None


def is_legacy_header(value: Json) -> bool:
    """Whether `value` is the header line of a legacy transcript."""
    return isinstance(value, dict) and value.get("type") == "session"

"""Reads a legacy directory: its index, and the transcript file of each session."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path, PureWindowsPath

from sessiontck.adapters.disk.archives import read_event_lines
from sessiontck.reference.lifecycle.families import list_family_ids
from sessiontck.spec import jsonlines
from sessiontck.spec.contracts.lifecycle import Record
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.values import JsonObject, JsonPath

INDEX_NAME = "sessions.json"

_TOPIC = re.compile(r".+-topic-.+\.jsonl", re.DOTALL)
_NAME_DECORATION = re.compile(r"(-topic-|\.checkpoint\b).*", re.DOTALL)
_TIME_PREFIX = re.compile(r"^\d{4}-\d\d-\d\dT[\d-]+Z_")


class LegacyDirectory:
    """`source` is the index file, its directory, or the parent of a `sessions/` directory."""

    def __init__(self, source: Path | str) -> None:
        self.index = _find_index(Path(source))
        self.directory = self.index.parent
        self.records, duplicate_keys = _read_index(self.index)
        self.duplicate_keys = {path[0]: path[-1] for path in duplicate_keys}
        """By session key: that key if the index repeats it, or one that its record repeats."""
        self.sizes: dict[Path, int] = {}
        """The size of each readable file in the directory, except the index."""
        self.unusable: dict[Path, str] = {}
        """Every other directory entry, with the reason that it is unusable."""
        for path in sorted(self.directory.iterdir()):
            if reason := self._get_unusable_reason(path):
                self.unusable[path] = reason
            elif path != self.index:
                self.sizes[path] = path.stat().st_size
        self._by_name = {path.name: path for path in self.sizes if _may_be_transcript(path.name)}
        self._unprefixed = {
            _TIME_PREFIX.sub("", name): path for name, path in self._by_name.items()
        }

    def find_by_name(self, name: str) -> Path | None:
        """Return the transcript `name`, with or without a fork's or compaction's time prefix."""
        return self._by_name.get(name) or self._unprefixed.get(name)

    def _get_unusable_reason(self, path: Path) -> str | None:
        if not path.is_file():
            return "not a file"
        if path.is_symlink() and not path.resolve().is_relative_to(self.directory.resolve()):
            return "a symlink to a path outside the directory"
        return None if os.access(path, os.R_OK) else "not readable"


class TranscriptLocator:
    """Resolves session ids to transcript files, using the paths in `records`."""

    def __init__(self, source: LegacyDirectory, records: Iterable[Record]) -> None:
        self._source = source
        self._current: defaultdict[str, list[str]] = defaultdict(list)
        self._earlier: defaultdict[str, list[str]] = defaultdict(list)
        self._session_ids: set[str] = set()
        for record in records:
            self._session_ids.update(list_family_ids(record))
            _collect_path(self._current, record)
            for checkpoint in record.get("compactionCheckpoints", ()):
                _collect_path(self._earlier, checkpoint.get("postCompaction", {}))
                _collect_path(self._earlier, checkpoint.get("preCompaction", {}))
        self._ids_by_name = _group_ids_by_name(self._earlier) | _group_ids_by_name(self._current)

    def find_path(self, session_id: str) -> Path | None:
        """Return the session's transcript. A `sessionFile` may be stale, so it is only a hint."""
        current, earlier = self._current[session_id], self._earlier[session_id]
        recorded = self._find_beside_index(map(_get_file_name, current))
        candidates = [
            *(path for path in recorded if _read_header_id(path) == session_id),
            *self._find_beside_index([f"{session_id}.jsonl"]),
            *recorded,
            # A checkpoint may name an older copy under the same id, so its paths come last.
            *self._find_beside_index(map(_get_file_name, earlier)),
        ]
        # A topic file is the transcript only for a record that names it and has no other.
        for path in sorted(candidates, key=lambda path: is_topic_file(path.name)):
            if self._belongs_to(path, session_id):
                return path
        names = filter(_may_be_transcript, current + earlier)
        external = (self._source.directory / name for name in names)
        return next((path for path in external if _read_header_id(path) == session_id), None)

    def _find_beside_index(self, names: Iterable[str]) -> list[Path]:
        return list(filter(None, map(self._source.find_by_name, names)))

    def _belongs_to(self, path: Path, session_id: str) -> bool:
        """Decide by the header, then by the file name, then by which records name the file."""
        header_id = _read_header_id(path)
        if header_id in self._session_ids:
            return header_id == session_id
        stem = path.name.removesuffix(".jsonl")
        for name_id in (stem, _NAME_DECORATION.sub("", _TIME_PREFIX.sub("", stem))):
            if name_id in self._session_ids:
                return name_id == session_id
        return header_id is None and self._ids_by_name.get(path.name, {session_id}) == {session_id}


def is_topic_file(name: str) -> bool:
    return _TOPIC.fullmatch(name) is not None


def _get_file_name(path: str) -> str:
    return PureWindowsPath(path).name  # It accepts both path separators.


def _may_be_transcript(name: str) -> bool:
    return name.endswith(".jsonl") and not name.endswith(".trajectory.jsonl")


def _collect_path(paths: defaultdict[str, list[str]], owner: JsonObject) -> None:
    if "sessionId" in owner and isinstance(path := owner.get("sessionFile"), str):
        paths[owner["sessionId"]].append(path)


def _group_ids_by_name(paths: dict[str, list[str]]) -> dict[str, set[str]]:
    session_ids = defaultdict(set)
    for session_id, recorded in paths.items():
        for path in recorded:
            session_ids[_get_file_name(path)].add(session_id)
    return session_ids


def _read_header_id(path: Path) -> str | None:
    """Return the session id in the file's first event, if that is a `session` header."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 (accepts any string)
        return None
    with closing(read_event_lines(path)) as lines:
        header = next((line.value for line in lines if not line.problem), None) or {}
    header_id = header.get("id")
    return header_id if header.get("type") == "session" and isinstance(header_id, str) else None


def _find_index(source: Path) -> Path:
    for path in (source, source / INDEX_NAME, source / "sessions" / INDEX_NAME):
        if path.is_file():
            return path
    problem = f"holds no {INDEX_NAME}" if source.exists() else "does not exist"
    raise InvalidInput(f"{source} {problem}. Give the directory that contains {INDEX_NAME}.")


def _read_index(path: Path) -> tuple[JsonObject, tuple[JsonPath, ...]]:
    try:
        with path.open("rb") as file:
            data = jsonlines.read_document(file)
        records, duplicate_keys = jsonlines.parse_with_duplicate_keys(data)
    except ValueError as error:
        message = f"{path} cannot be read as JSON: {error}. Repair it, or restore a backup."
        raise InvalidInput(message) from error
    if not isinstance(records, dict):
        raise InvalidInput(f"{path} must be one JSON object that maps session keys to records.")
    return records, duplicate_keys

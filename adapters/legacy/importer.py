"""Imports a legacy directory into a lifecycle store.

Each record, transcript and archive is logged in the transaction that stores it, and the log entry
survives its deletion. So a second run can distinguish a new item from a deleted one.
"""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from io import BytesIO
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from sessiontck.adapters.disk.archives import ArchiveName, read_event_lines
from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.file.identities import Identities
from sessiontck.adapters.legacy.destination import Backend, Destination, ImportTables
from sessiontck.adapters.legacy.source import LegacyDirectory, TranscriptLocator, is_topic_file
from sessiontck.reference import codec
from sessiontck.reference.lifecycle.families import list_family_ids
from sessiontck.reference.lifecycle.markers import format_marker
from sessiontck.reference.lifecycle.storage import StoredEvent, StoredRecord
from sessiontck.spec.contracts.lifecycle import Record
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.jsonlines import describe_duplicate_key
from sessiontck.spec.values import same

_RECORDS_PER_TRANSACTION = 50
_KEY_IN_USE = -1  # Logged instead of a fingerprint when the destination already had the key.
_DUPLICATE_ID_MESSAGE = "an earlier event has the same id"
_REIMPORT_ADVICE = "To reimport it, run again with a new, empty destination directory"
_CHANGED_MESSAGE = f"it has changed since it was imported. {_REIMPORT_ADVICE}"


class Problem(NamedTuple):
    """An item of the source that was not imported, and the reason."""

    path: Path
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"


@dataclass
class Summary:
    """Counts by kind: `record`, `transcript`, `event`, `archive`, `line` and `file`."""

    imported: Counter[str] = field(default_factory=Counter)
    imported_before: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    set_aside: list[Path] = field(default_factory=list)


def import_legacy(
    source: Path | str,
    destination: Path | str,
    *,
    backend: Backend = "sqlite",
    dry_run: bool = False,
    on_problem: Callable[[Problem], object] = lambda problem: None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Summary:
    """Import the items that `destination` lacks. `on_progress` counts bytes of `source`."""
    with os_errors:
        legacy = LegacyDirectory(source)
        with closing(Destination(destination, backend, dry_run=dry_run)) as target:
            target.check_outside_source(legacy.directory)
            return _Import(legacy, target, on_problem, on_progress).run()


class _Import:
    def __init__(
        self,
        source: LegacyDirectory,
        destination: Destination,
        on_problem: Callable[[Problem], object],
        on_progress: Callable[[int, int], object],
    ) -> None:
        self._source = source
        self._destination = destination
        self._on_problem = on_problem
        self._on_progress = on_progress
        self._summary = Summary()
        self._seen_ids: set[str] = set()
        self._set_aside_paths: set[Path] = set()
        self._pending_bytes = dict(source.sizes)
        self._bytes_done, self._total_bytes = 0, sum(source.sizes.values())

    def run(self) -> Summary:
        records = dict(self._iter_valid_records())
        transcripts = TranscriptLocator(self._source, records.values())
        keys = list(records)
        for start in range(0, len(keys), _RECORDS_PER_TRANSACTION):
            with self._destination.transaction() as tables:
                for key in keys[start : start + _RECORDS_PER_TRANSACTION]:
                    self._import_family(tables, key, records[key], transcripts)
        for path in list(self._pending_bytes):
            with self._destination.transaction() as tables:
                if name := ArchiveName.parse(path.name):
                    self._import_archive(tables, path, name)
                else:
                    self._set_aside(path)
            self._finish_file(path)
        with self._destination.transaction():
            if self._summary.skipped["record"]:
                self._set_aside(self._source.index)
        for path, reason in self._source.unusable.items():
            self._report_skip("file", path, reason)
        self._summary.set_aside = sorted(self._set_aside_paths)
        return self._summary

    def _iter_valid_records(self) -> Iterator[tuple[str, Record]]:
        for key, record in self._source.records.items():
            try:
                if key in self._source.duplicate_keys:
                    raise InvalidInput(describe_duplicate_key(self._source.duplicate_keys[key]))
                codec.check_id(key, "session key")
                codec.encode(record)  # Its fingerprint covers the old `sessionFile` too.
                # The marker replaces `sessionFile`, so its old value is not validated.
                stored = record | {"sessionFile": ""} if type(record) is dict else record
                StoredRecord.from_json(stored)
                codec.check_id(record["sessionId"], "session id")
            except InvalidInput as error:
                self._skip_record(key, str(error))
            else:
                yield key, record

    def _import_family(
        self, tables: ImportTables, key: str, record: Record, transcripts: TranscriptLocator
    ) -> None:
        is_new = self._import_record(tables, key, record)
        for id in list_family_ids(record):
            if id in self._seen_ids:
                continue
            path = transcripts.find_path(id)
            logged = tables.get_fingerprint("transcript", id)
            # Skip a transcript that appears after its record was imported and deleted.
            if logged is None and not is_new and not tables.is_referenced(id, ()):
                continue
            self._seen_ids.add(id)
            if path is not None:
                is_complete = self._import_transcript(tables, id, path, logged)
                if not is_complete or is_topic_file(path.name):
                    self._set_aside(path)
                self._finish_file(path)
            elif logged is None and id == record["sessionId"]:
                reason = f"{key!r}: no transcript was found for the session {id!r}"
                self._report_skip("transcript", self._source.index, reason)

    def _import_record(self, tables: ImportTables, key: str, record: Record) -> bool:
        """Store `record` unless `key` has had one. Return whether this is its first import."""
        fingerprint = _hash_content(codec.encode(record))
        if (logged := tables.get_fingerprint("record", key)) == fingerprint:
            self._summary.imported_before["record"] += 1
        elif logged == _KEY_IN_USE or (logged is None and _has_record(tables, key)):
            fingerprint = _KEY_IN_USE
            self._skip_record(key, "the destination had a record of its own under this key")
        elif logged is not None:
            reason = f"another record was imported under this key before. {_REIMPORT_ADVICE}"
            self._skip_record(key, reason)
        else:
            store = str(self._destination.store_path)
            marker = format_marker(_parse_agent_id(key), record["sessionId"], store)
            tables.put_record(key, StoredRecord.from_json(record | {"sessionFile": marker}))
            self._summary.imported["record"] += 1
        if logged is None:
            tables.set_fingerprint("record", key, fingerprint)
        return logged is None

    def _import_transcript(
        self, tables: ImportTables, id: str, path: Path, logged: int | None
    ) -> bool:
        """Return whether every line of `path` has been imported, now or earlier."""
        fingerprint = _hash_content(path)
        if logged == fingerprint:
            self._summary.imported_before["transcript"] += 1
            return True
        appended_count, bad_line_count = 0, self._summary.skipped["line"]
        events = self._read_events(path)
        if has_events := tables.has_events(id):
            events = self._skip_duplicate_ids(path, events)
            lines = (event.data for _, event in events)
            can_append = _consume_prefix(tables.iter_events(id), lines)
        else:
            can_append = logged is None  # Otherwise it has been deleted since its import.
        if not can_append:
            conflict = f"the destination has events of its own for {id!r}. {_REIMPORT_ADVICE}"
            self._report_skip("transcript", path, conflict if logged is None else _CHANGED_MESSAGE)
            return False
        with tables.open_appender(id) as add:
            for number, event in events:
                if add(event):
                    appended_count += 1
                else:
                    self._report_skip("line", path, _DUPLICATE_ID_MESSAGE, number)
        if appended_count:
            self._summary.imported.update(transcript=1, event=appended_count)
        elif has_events:
            self._summary.imported_before["transcript"] += 1
        else:
            self._report_skip("transcript", path, "it holds no events")
            return self._summary.skipped["line"] == bad_line_count
        tables.set_fingerprint("transcript", id, fingerprint)
        return self._summary.skipped["line"] == bad_line_count

    def _import_archive(self, tables: ImportTables, path: Path, name: ArchiveName) -> None:
        fingerprint = _hash_content(path)
        if (logged := tables.get_fingerprint("archive", path.name)) == fingerprint:
            self._summary.imported_before["archive"] += 1
            return
        is_clean = not any(line.problem or line.duplicate_keys for line in read_event_lines(path))
        if not is_clean:
            self._set_aside(path)
        if is_clean and logged is None:
            self._destination.copy_if_new(path, self._iter_archive_paths(path.name, name))
        elif not self._import_archive_events(path, name, is_new=logged is None):
            self._report_skip("archive", path, _CHANGED_MESSAGE)
            self._set_aside(path)
            return
        tables.set_fingerprint("archive", path.name, fingerprint)
        self._summary.imported["archive"] += 1

    def _import_archive_events(self, path: Path, name: ArchiveName, *, is_new: bool) -> bool:
        """Store only the valid lines, since one bad line makes a whole archive unreadable.

        Unless `is_new`, they replace a stored archive that is a prefix of them. Return False if
        there is none.
        """
        name = name._replace(compression="")
        archive_paths = self._iter_archive_paths(str(name), name)
        with tempfile.TemporaryDirectory() as directory:
            with (valid_lines := Path(directory, "events")).open("wb") as file:
                file.writelines(event.data + b"\n" for _, event in self._read_events(path))
            if is_new:
                self._destination.copy_if_new(valid_lines, archive_paths)
                return True
            for stored_path in takewhile(Path.exists, archive_paths):
                with stored_path.open("rb") as stored, valid_lines.open("rb") as events:
                    is_prefix = _consume_prefix(filter(bytes.strip, stored), events)
                if is_prefix:
                    self._destination.overwrite_file(valid_lines, stored_path)
                    return True
        return False

    def _iter_archive_paths(self, first_name: str, name: ArchiveName) -> Iterator[Path]:
        yield self._destination.archive_directory / first_name
        while name := name.increment_time():
            yield self._destination.archive_directory / str(name)

    def _read_events(self, path: Path) -> Iterator[tuple[int, StoredEvent]]:
        for line in read_event_lines(path):
            try:
                if line.problem:
                    raise InvalidInput(line.problem)
                if line.duplicate_keys:
                    raise InvalidInput(describe_duplicate_key(line.duplicate_keys[0][-1]))
                event = StoredEvent.from_json(line.value)
            except InvalidInput as error:
                self._report_skip("line", path, str(error), line.number)
            else:
                self._advance_progress(path, len(event.data))
                yield line.number, event

    def _skip_duplicate_ids(
        self, path: Path, events: Iterable[tuple[int, StoredEvent]]
    ) -> Iterator[tuple[int, StoredEvent]]:
        with closing(Identities.open_temporary()) as seen_ids:
            for number, event in events:
                if event.identity is None or seen_ids.add(event.identity):
                    yield number, event
                else:
                    self._report_skip("line", path, _DUPLICATE_ID_MESSAGE, number)

    def _set_aside(self, path: Path) -> None:
        names = (f"{path.name}.{number}" if number else path.name for number in count())
        self._destination.copy_if_new(path, map(self._destination.aside_directory.joinpath, names))
        self._set_aside_paths.add(path)

    def _skip_record(self, key: str, reason: str) -> None:
        self._report_skip("record", self._source.index, f"{key[:300]!r}: {reason}")

    def _report_skip(self, kind: str, path: Path, reason: str, line: int | None = None) -> None:
        self._summary.skipped[kind] += 1
        self._on_problem(Problem(path, line, reason))

    def _advance_progress(self, path: Path, size: int) -> None:
        if size := min(size, self._pending_bytes.get(path, 0)):
            self._pending_bytes[path] -= size
            self._bytes_done += size
            self._on_progress(self._bytes_done, self._total_bytes)

    def _finish_file(self, path: Path) -> None:
        self._advance_progress(path, self._total_bytes)
        self._pending_bytes.pop(path, None)


def _hash_content(content: bytes | Path) -> int:
    """Hash `content` to 63 bits, for an integer column. An edit may keep size and mtime."""
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
        return int.from_bytes(hashlib.file_digest(stream, "sha256").digest()[:8]) >> 1


def _consume_prefix(stored_events: Iterable[bytes], events: Iterator[bytes]) -> bool:
    """Advance `events` past `stored_events`, and return whether those are a prefix of it."""
    for stored in stored_events:
        if (event := next(events, None)) is None:
            return False
        try:
            if stored != event and not same(codec.decode(stored), codec.decode(event)):
                return False
        except Corrupt:
            return False
    return True


def _has_record(tables: ImportTables, key: str) -> bool:
    try:
        return tables.get_record(key) is not None
    except Corrupt:
        return True


def _parse_agent_id(key: str) -> str:
    """The agent in a key of the usual shape, `agent:<agent>:<rest>`."""
    scheme, _, rest = key.partition(":")
    return (scheme == "agent" and rest.partition(":")[0]) or "main"

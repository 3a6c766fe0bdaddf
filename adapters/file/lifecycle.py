"""The lifecycle contract in plain files, in `lifecycle/` under the location.

records/<key>.jsonl          a log of one line: the record
holders/<session id>/<key>   an empty file for each id in a record's family
transcripts/<id>.jsonl       a log of events, with their identities in <id>.ids
imported/<kind>.<name>       the fingerprint of each imported item
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from sessiontck.adapters.disk.archives import FileArchives
from sessiontck.adapters.disk.directory import open_directory
from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.disk.locks import hold_lock
from sessiontck.adapters.disk.names import from_file_name, to_file_name
from sessiontck.adapters.file.identities import Identities
from sessiontck.adapters.file.journal import Journal
from sessiontck.adapters.file.log import Log, read_log_id
from sessiontck.reference.lifecycle import storage
from sessiontck.reference.lifecycle.base import Lifecycle
from sessiontck.reference.lifecycle.families import list_family_ids
from sessiontck.reference.lifecycle.storage import AddEvent, StoredEvent, StoredRecord
from sessiontck.reference.sources import Clock
from sessiontck.spec.errors import Corrupt

DIRECTORY_NAME = "lifecycle"
_FORMAT_VERSION = 1
_MAX_UNINDEXED_BYTES = 2**16  # The next append indexes a transcript this short quickly.


class FileLifecycle(Lifecycle):
    archives: FileArchives

    def __init__(self, location: Path | str, *, clock: Clock | None = None) -> None:
        super().__init__(FileArchives(location), clock)
        self.directory = open_directory(location, DIRECTORY_NAME, _FORMAT_VERSION)

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator["FileTables"]:
        # A reader takes the lock too: it may have to complete a crashed writer's commit.
        with os_errors, hold_lock(self.directory / ".lock"):
            journal = Journal(self.directory)
            journal.recover()
            try:
                yield FileTables(self.directory, journal)
                journal.commit()
            except BaseException:
                journal.rollback()
                raise


class FileTables:
    def __init__(self, directory: Path, journal: Journal) -> None:
        self._directory = directory
        self._journal = journal

    def get_record(self, key: str) -> bytes | None:
        return next(iter(self.get_record_log(key).read_tail(1)), None)

    def list_records(self) -> Iterable[tuple[str, bytes]]:
        for key in self._iter_ids("records"):
            with suppress(Corrupt):
                if (data := self.get_record(key)) is not None:
                    yield key, data

    def is_referenced(self, session_id: str, ignoring: Collection[str]) -> bool:
        with suppress(FileNotFoundError), os.scandir(self._get_holders_path(session_id)) as holders:
            for holder in holders:
                record = self._directory / "records" / f"{holder.name}.jsonl"
                if (from_file_name(holder.name) or read_log_id(record)) not in ignoring:
                    return True
        return False

    def put_record(self, key: str, record: StoredRecord) -> None:
        old_ids = self._read_family(key)
        for id in old_ids.difference(record.family):
            self._journal.remove_file(self._get_holder_path(id, key))
        for id in record.family:
            # A reset has staged the removal of the record, including the holder files to retain.
            if id not in old_ids or self._journal.will_remove(self._get_holder_path(id, key)):
                self._journal.write(self._get_holder_path(id, key))
        log = self.get_record_log(key)
        self._journal.write(log.path, *log.encode_batch([record.data], 0))

    def remove_record(self, key: str) -> None:
        try:
            holder_paths = [self._get_holder_path(id, key) for id in self._read_family(key)]
        except Corrupt:
            holder_paths = list(self._directory.glob(f"holders/*/{to_file_name(key)}"))
        for path in (*holder_paths, self.get_record_log(key).path):
            self._journal.remove_file(path)

    def list_transcripts(self) -> list[str]:
        return list(self._iter_ids("transcripts"))

    def has_events(self, session_id: str) -> bool:
        return self._get_transcript_log(session_id).path.exists()

    def iter_events(self, session_id: str) -> Iterator[bytes]:
        log, intact_count = self._get_transcript_log(session_id), 0
        try:
            for event in log.iter_records():
                intact_count += 1
                yield event
        except Corrupt as error:
            # The first line is not JSON, so a reader raises here and an archive keeps the rest.
            yield str(error).encode("ascii", "backslashreplace")
            with log.path.open("rb") as file:
                yield from (line.removesuffix(b"\n") for line in islice(file, intact_count, None))

    def open_appender(self, session_id: str) -> AbstractContextManager[AddEvent]:
        log = self._get_transcript_log(session_id)
        return _append_in_place(log) if log.path.exists() else _stage_transcript(log, self._journal)

    def remove_transcript(self, session_id: str) -> None:
        log = self._get_transcript_log(session_id)
        self._journal.remove_file(log.path)
        self._journal.remove_file(_get_index_path(log))

    def get_fingerprint(self, kind: str, name: str) -> int | None:
        """Return the fingerprint that `set_fingerprint` stored, or None."""
        path = self._get_import_path(kind, name)
        return int(path.read_bytes()) if path.exists() else None

    def set_fingerprint(self, kind: str, name: str, fingerprint: int) -> None:
        self._journal.write(self._get_import_path(kind, name), b"%d\n" % fingerprint)

    def get_record_log(self, key: str) -> Log:
        return Log(self._directory / f"records/{to_file_name(key)}.jsonl", key)

    def _get_transcript_log(self, session_id: str) -> Log:
        return Log(self._directory / f"transcripts/{to_file_name(session_id)}.jsonl", session_id)

    def _get_holders_path(self, session_id: str) -> Path:
        return self._directory / f"holders/{to_file_name(session_id)}"

    def _get_holder_path(self, session_id: str, key: str) -> Path:
        return self._get_holders_path(session_id) / to_file_name(key)

    def _get_import_path(self, kind: str, name: str) -> Path:
        return self._directory / f"imported/{kind}.{to_file_name(name)}"

    def _read_family(self, key: str) -> set[str]:
        data = self.get_record(key)
        return set() if data is None else set(list_family_ids(storage.decode_record(key, data)))

    def _iter_ids(self, directory: str) -> Iterator[str]:
        for path in (self._directory / directory).glob("*.jsonl"):
            if id := from_file_name(path.stem) or read_log_id(path):
                yield id


def _get_index_path(log: Log) -> Path:
    return log.path.with_suffix(".ids")


@contextmanager
def _append_in_place(log: Log) -> Iterator[AddEvent]:
    """Append to `log`. The index lags the log, so after a crash it has no extra identity."""
    with closing(Identities.open_file(_get_index_path(log))) as identities:

        def add_event(event: StoredEvent) -> bool:
            _update_index(identities, log)
            if event.identity is not None and event.identity in identities:
                return False
            log.append([event.data])
            return True

        yield add_event


def _update_index(identities: Identities, log: Log) -> None:
    count = log.count_records()
    if identities.event_count > count:
        identities.clear()  # The log was restored from an older copy.
    indexed = identities.event_count
    for line in log.read_tail(count - indexed) if indexed else log.iter_records():
        if (identity := storage.get_identity(storage.decode_event(line))) is not None:
            identities.add(identity)
    identities.set_event_count(count)


@contextmanager
def _stage_transcript(log: Log, journal: Journal) -> Iterator[AddEvent]:
    """Write a new transcript of any length to staged files."""
    _get_index_path(log).unlink(missing_ok=True)  # Its log was removed manually.
    count, file = 0, None
    with ExitStack() as stack:
        identities = stack.enter_context(closing(Identities.open_temporary(str(journal.directory))))

        def add_event(event: StoredEvent) -> bool:
            nonlocal count, file
            if event.identity is not None and not identities.add(event.identity):
                return False
            file = file or stack.enter_context(journal.stage_file(log.path))
            file.writelines(log.encode_batch([event.data], count))
            count += 1
            return True

        yield add_event
        if file and file.tell() > _MAX_UNINDEXED_BYTES:
            with journal.stage_file(_get_index_path(log)) as index:
                identities.copy(index, count)

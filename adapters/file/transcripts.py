"""Transcripts as files: one append-only log for each session."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sessiontck.adapters.disk.directory import open_directory
from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.disk.locks import lock_name
from sessiontck.adapters.disk.names import from_file_name, to_file_name
from sessiontck.adapters.file.log import Log, read_log_id
from sessiontck.reference import codec
from sessiontck.reference.closing import Closing
from sessiontck.reference.transcripts import check_last, decode_messages, encode_messages
from sessiontck.spec.contracts.transcript import Message

_FORMAT_VERSION = 1
_SUFFIX = ".jsonl"


class FileTranscripts(Closing):
    """Transcripts in `location/transcripts`. Nothing is cached or kept open."""

    def __init__(self, location: Path | str) -> None:
        self.folder = open_directory(location, "transcripts", _FORMAT_VERSION)

    def append(self, session_id: str, messages: Sequence[Message]) -> None:
        records = encode_messages(messages)
        with self.lock_log(session_id) as log:
            log.append(records)

    def read(self, session_id: str, last: int | None = None) -> list[Message]:
        check_last(last)
        with self.lock_log(session_id) as log:
            records = list(log.iter_records()) if last is None else log.read_tail(last)
        return decode_messages(records)

    def delete(self, session_id: str) -> None:
        with self.lock_log(session_id) as log:
            log.delete()

    def list_ids(self) -> list[str]:
        with os_errors:
            logs = (path for path in self.folder.iterdir() if path.suffix == _SUFFIX)
            return sorted({id for path in logs if (id := _read_session_id(path)) is not None})

    @contextmanager
    def lock_log(self, session_id: str) -> Iterator[Log]:
        """Yield the log of `session_id` while holding its lock."""
        name = to_file_name(codec.check_id(session_id, "session id"))
        with os_errors, lock_name(self.folder, name):
            yield Log(self.folder / (name + _SUFFIX), session_id)


def _read_session_id(path: Path) -> str | None:
    id = from_file_name(path.stem) or read_log_id(path)
    return id if id is not None and to_file_name(id) == path.stem else None

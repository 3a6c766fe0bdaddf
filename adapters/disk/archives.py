"""Archives as files: `archive/<sessionId>.jsonl.<reason>.<time>`, one event a line."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from sessiontck.adapters.disk.durable import make_directory, open_atomic, os_errors, replace_file
from sessiontck.adapters.disk.names import from_file_name, to_file_name
from sessiontck.reference import codec
from sessiontck.spec.contracts.lifecycle import Archive, Event, Reason
from sessiontck.spec.errors import Corrupt
from sessiontck.spec.jsonlines import Line, read_lines

TEMP_FILE_NAME = ".draft"

_NAME = re.compile(
    r"(?P<stem>[^/\\\0]+)\.jsonl\.(?P<reason>deleted|reset|bak)"
    r"\.(?P<day>\d{4}-\d\d-\d\d)T(?P<time>\d\d-\d\d-\d\d(?:\.\d{3})?)Z(?P<compression>|\.gz|\.zst)",
    re.ASCII,
)
_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)


class ArchiveName(NamedTuple):
    stem: str
    reason: Reason
    time: int  # Milliseconds since the epoch.
    compression: str = ""

    @classmethod
    def parse(cls, name: str) -> Self | None:
        if not (match := _NAME.fullmatch(name)) or os.path.splitdrive(name)[0]:
            return None
        try:
            parsed = datetime.fromisoformat(f"{match['day']}T{match['time'].replace('-', ':')}")
        except ValueError:
            return None
        time = (parsed - _EPOCH) // _MILLISECOND
        return cls(match["stem"], cast(Reason, match["reason"]), time, match["compression"])

    def __str__(self) -> str:
        time = (_EPOCH + self.time * _MILLISECOND).isoformat(timespec="milliseconds")
        return f"{self.stem}.jsonl.{self.reason}.{time.replace(':', '-')}Z{self.compression}"

    def increment_time(self) -> Self:
        return self._replace(time=self.time + 1)


class FileArchives:
    """The `Archives` of every durable built-in backend."""

    def __init__(self, location: Path | str) -> None:
        self.directory = Path(location, "archive").absolute()
        self._temp_path = self.directory / TEMP_FILE_NAME

    def write(self, session_id: str, reason: Reason, time: int, events: Iterable[bytes]) -> Archive:
        name = ArchiveName(to_file_name(session_id), reason, time)
        with os_errors:
            make_directory(self.directory)
            if from_file_name(name.stem) is None:
                key = codec.to_key(session_id)
                replace_file(self._get_id_path(name.stem), key.encode(), temp=self._temp_path)
            while (path := self.directory / str(name)).exists():
                name = name.increment_time()
            with open_atomic(path, temp=self._temp_path) as file:
                file.writelines(event + b"\n" for event in events)
        return Archive(name=path.name, sessionId=session_id, reason=reason, archivedAt=name.time)

    def discard_archive(self, name: str) -> None:
        with suppress(OSError):
            (self.directory / name).unlink()

    def list_archives(self) -> list[Archive]:
        with os_errors:
            if not self.directory.is_dir():
                return []
            with os.scandir(self.directory) as entries:
                files = [entry.name for entry in entries if entry.is_file()]
            return [
                Archive(name=file, sessionId=self._read_id(n), reason=n.reason, archivedAt=n.time)
                for file in files
                if (n := ArchiveName.parse(file))
            ]

    def read(self, name: str) -> list[Event] | None:
        path = self.directory / name
        # Unlike `Path.is_file`, this returns False for a name that the file system rejects.
        if ArchiveName.parse(name) is None or not os.path.isfile(path):  # noqa: PTH113
            return None
        events = []
        with os_errors:
            for line in read_event_lines(path):
                if line.problem:
                    raise Corrupt(f"{path}, line {line.number}: {line.problem}")
                events.append(line.value)
        return events

    def _read_id(self, name: ArchiveName) -> str:
        if (id := from_file_name(name.stem)) is not None:
            return id
        if (file := self._get_id_path(name.stem)).exists():
            return codec.from_key(file.read_bytes().decode())
        return name.stem  # Other programs do not escape the id.

    def _get_id_path(self, stem: str) -> Path:
        """Return the path of the file that stores the full id for the hashed `stem`."""
        return self.directory / f".{stem}.id"


def read_event_lines(path: Path) -> Generator[Line, None, None]:
    """Yield an event or a problem for each line of the JSON Lines file, which may be compressed."""
    number = 0
    try:
        with _open_decompressed(path) as stream:
            for line in read_lines(stream):
                number = line.number
                is_event = line.problem or isinstance(line.value, dict)
                yield line if is_event else Line(number, problem="not a JSON object")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        yield Line(number + 1, problem=f"the rest cannot be decompressed: {error}")


def _open_decompressed(path: Path) -> IO[bytes]:
    if path.suffix == ".gz":
        return cast(IO[bytes], gzip.open(path))
    if path.suffix == ".zst":
        return io.BufferedReader(_ZstdReader(path))
    return path.open("rb")


class _ZstdReader(io.RawIOBase):
    """Unlike `zstandard.open`, raises `EOFError` for a truncated file."""

    _INPUT_BYTES = 256  # Each 4 bytes may decompress to 128 KiB.

    def __init__(self, path: Path) -> None:
        import zstandard

        self._file = path.open("rb")
        self._new_frame = zstandard.ZstdDecompressor().decompressobj
        self._error = zstandard.ZstdError
        self._chunks = self._decompress_chunks()
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._pending = self._pending or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size

    def close(self) -> None:
        self._file.close()
        super().close()

    def _decompress_chunks(self) -> Iterator[bytes]:
        compressed = self._file.read(self._INPUT_BYTES)
        while compressed:
            frame = self._new_frame()
            while not frame.eof:
                if not compressed:
                    raise EOFError("the file ends within a frame")
                try:
                    yield frame.decompress(compressed)
                except self._error as error:
                    raise EOFError(error) from error
                compressed = frame.unused_data or self._file.read(self._INPUT_BYTES)

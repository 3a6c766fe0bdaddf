"""Archived sessions: `cold/<workspace>/<id>/<n>.jsonl.gz` has the entries, `<n>.json` the rest."""

import gzip
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

from sessiontck.adapters.disk.directory import open_directory
from sessiontck.adapters.disk.durable import make_directory, open_atomic, os_errors, replace_file
from sessiontck.adapters.disk.names import to_file_name
from sessiontck.reference import codec
from sessiontck.reference.limits import decode_valid, encode_record, split_entry
from sessiontck.spec.contracts.session import Snapshot
from sessiontck.spec.errors import Corrupt
from sessiontck.spec.values import same

_FORMAT_VERSION = 1
_DIRECTORY = "cold"
_SUFFIX = ".jsonl.gz"


class ColdArchive:
    """Takes no lock: the row transaction around each call excludes other writers."""

    def __init__(self, location: Path | str) -> None:
        self._location = Path(location).absolute()

    def write(self, workspace: str, snapshot: Snapshot) -> str:
        directory = self._get_directory(workspace, snapshot["id"])
        temp = self._location / _DIRECTORY / ".draft"
        with os_errors:
            make_directory(directory)
            number = _find_last_number(directory)
            if not (number and _is_prefix(directory, number, snapshot)):
                number += 1
            # The entries are written last, since their file commits the archive.
            header = codec.encode({**snapshot, "entries": []})
            replace_file(directory / f"{number}.json", header + b"\n", temp=temp)
            path = directory / f"{number}{_SUFFIX}"
            with (
                open_atomic(path, temp=temp) as file,
                gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed,
            ):
                for entry in snapshot["entries"]:
                    compressed.write(encode_record(entry, partial(split_entry, entry)) + b"\n")
        return str(path)

    def read(self, workspace: str, session_id: str) -> Snapshot | None:
        if not (self._location / _DIRECTORY).exists():
            return None
        directory = self._get_directory(workspace, session_id)
        with os_errors:
            number = _find_last_number(directory)
            return _read_archive(directory, number) if number else None

    def _get_directory(self, workspace: str, session_id: str) -> Path:
        root = open_directory(self._location, _DIRECTORY, _FORMAT_VERSION)
        return root / to_file_name(workspace) / to_file_name(session_id)


def _find_last_number(directory: Path) -> int:
    stems = (path.name.removesuffix(_SUFFIX) for path in directory.glob(f"*{_SUFFIX}"))
    return max((int(stem) for stem in stems if stem.isdecimal()), default=0)


def _is_prefix(directory: Path, number: int, snapshot: Snapshot) -> bool:
    """Whether archive `number` is a prefix of `snapshot`, so that replacing it loses nothing."""
    with suppress(Corrupt):
        archived = _read_archive(directory, number)["entries"]
        return same(snapshot["entries"][: len(archived)], archived)
    return False


def _read_archive(directory: Path, number: int) -> Snapshot:
    header, entries = directory / f"{number}.json", directory / f"{number}{_SUFFIX}"
    try:
        snapshot: Snapshot = decode_valid("snapshot", header.read_bytes(), str(header))
        if not entries.stat().st_size:
            raise EOFError("the file is empty")  # gzip would read it as no entries.
        with gzip.open(entries) as lines:
            snapshot["entries"] = [
                decode_valid("entry", line, f"line {count} of {entries}")
                for count, line in enumerate(lines, 1)
                if line.strip()
            ]
    except (FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Corrupt(f"the archive {entries} is damaged: {error}") from error
    return snapshot

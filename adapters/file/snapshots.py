"""Whole snapshots as files: `snapshots/<workspace>/<id>.jsonl`, a header line and the snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sessiontck.adapters.disk import durable
from sessiontck.adapters.disk.directory import open_directory
from sessiontck.adapters.disk.locks import get_stripe, lock_name
from sessiontck.adapters.disk.names import to_file_name
from sessiontck.reference.snapshots.whole import Shelf, StoredSnapshot, WholeSnapshots
from sessiontck.spec.contracts.snapshots import Workspace

_FORMAT_VERSION = 1
_MAX_HEADER_BYTES = 2**13


class FileStorage:
    """Each lock stripe has one temporary file, so crashes leave a bounded number of them."""

    def __init__(self, location: Path | str) -> None:
        self.directory = open_directory(location, "snapshots", _FORMAT_VERSION)

    @contextmanager
    def locked(self, workspace: str, session_id: str) -> Iterator[None]:
        with durable.os_errors, lock_name(self.directory, to_file_name(session_id)):
            yield

    def read(self, workspace: str, session_id: str) -> StoredSnapshot | None:
        with durable.os_errors, suppress(FileNotFoundError):
            data = self._get_path(workspace, session_id).read_bytes()
            header, _, body = data.strip().partition(b"\n")
            return StoredSnapshot(header, body.lstrip())
        return None

    def write(self, workspace: str, session_id: str, record: StoredSnapshot) -> None:
        path = self._get_path(workspace, session_id)
        durable.make_directory(path.parent)
        with durable.open_atomic(path, temp=self._get_temp_path(session_id)) as file:
            file.writelines((record.header, b"\n", record.body, b"\n"))

    def remove(self, workspace: str, session_id: str) -> bool:
        self._get_temp_path(session_id).unlink(missing_ok=True)  # It may contain this session.
        return durable.remove_file(self._get_path(workspace, session_id))

    def headers(self, workspace: str) -> Iterator[bytes]:
        with durable.os_errors:
            directory = self.directory / to_file_name(workspace)
            for path in directory.iterdir() if directory.exists() else ():
                if path.suffix == ".jsonl":
                    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
                        yield file.read(_MAX_HEADER_BYTES).lstrip().partition(b"\n")[0]

    def close(self) -> None:
        """No file stays open between calls."""

    def _get_path(self, workspace: str, session_id: str) -> Path:
        return self.directory / to_file_name(workspace) / f"{to_file_name(session_id)}.jsonl"

    def _get_temp_path(self, session_id: str) -> Path:
        return self.directory / f".draft-{get_stripe(to_file_name(session_id))}"


class FileSnapshots(WholeSnapshots):
    """One workspace of the snapshots in the directory `snapshots` under `location`."""

    def __init__(self, location: Path | str, *, workspace: Workspace = None) -> None:
        super().__init__(Shelf(FileStorage(location)), workspace=workspace)

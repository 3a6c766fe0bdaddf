"""Atomic changes to several files."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sessiontck.adapters.disk import durable
from sessiontck.spec.errors import Corrupt

_Steps = dict[str, str | None]
"""Maps a relative path to the staged file that replaces it, or to None to remove it."""


class Journal:
    """One transaction on the files in a directory. Hold its lock, and call `recover` first.

    New content is written in `staging/`. The list of steps then appears there in one rename, which
    is the commit. The remaining renames and removals are idempotent.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._staging = directory / "staging"
        self._file = self._staging / "journal.json"
        self._steps: _Steps = {}
        self._staged_count = 0

    def recover(self) -> None:
        """Complete a committed transaction, or discard the staged files of an uncommitted one."""
        if not self._staging.exists():
            return
        if self._file.exists():
            try:
                steps = json.loads(self._file.read_bytes())
            except ValueError as error:
                raise Corrupt(f"{self._file} is damaged: {error}") from error
            self._apply_steps(steps)
            self._file.unlink()
            durable.sync_directory(self._staging)  # Replaying the journal would undo later writes.
        shutil.rmtree(self._staging)

    @contextmanager
    def stage_file(self, path: Path) -> Iterator[BinaryIO]:
        """Yield the file that replaces `path` on commit."""
        if not self._staged_count:
            durable.make_directory(self._staging)
        self._staged_count += 1
        name = str(self._staged_count)
        with open(self._staging / name, "wb", opener=durable.open_private) as file:
            self._steps[self._get_relative_path(path)] = name
            yield file
            if file.tell():  # An empty file is only a directory entry, which the commit syncs.
                file.flush()
                durable.sync_descriptor(file.fileno())

    def write(self, path: Path, *parts: bytes | bytearray) -> None:
        with self.stage_file(path) as file:
            file.writelines(parts)

    def remove_file(self, path: Path) -> None:
        self._steps[self._get_relative_path(path)] = None

    def will_remove(self, path: Path) -> bool:
        return self._steps.get(self._get_relative_path(path), "") is None

    def commit(self) -> None:
        if len(self._steps) > 1:
            durable.make_directory(self._staging)
            durable.sync_directory(self._staging)  # The staged files must be durable first.
            durable.replace_file(self._file, json.dumps(self._steps).encode())
        elif self._steps:
            self._apply_steps(self._steps)
        else:
            return
        with suppress(OSError):  # Already committed: the next transaction completes the steps.
            self.recover()

    def rollback(self) -> None:
        if self._staged_count and not self._file.exists():
            shutil.rmtree(self._staging, ignore_errors=True)

    def _apply_steps(self, steps: _Steps) -> None:
        paths = {self.directory / name: staged for name, staged in steps.items()}
        durable.make_directory(*{path.parent for path, staged in paths.items() if staged})
        for path, staged in paths.items():
            with suppress(FileNotFoundError):  # The step was applied before a crash.
                if staged is None:
                    path.unlink()
                else:
                    (self._staging / staged).replace(path)
        for directory in {path.parent for path in paths}:
            with suppress(FileNotFoundError):
                durable.sync_directory(directory)
            with suppress(OSError):
                directory.rmdir()  # Succeeds only if the directory is empty.

    def _get_relative_path(self, path: Path) -> str:
        return "/".join(path.parts[len(self.directory.parts) :])

"""Lock files whose ownership is transferred safely without a guard lock.

A holder suspended inside a guard lock would block its session indefinitely. So every step is one
atomic system call that fails if another process changed the lock first.

    leases/<session>.lock/<unique name>

- Acquiring renames a staged directory to the lock directory, which fails if it has a lock file.
- Renewing renames the lock file, which fails if it was removed.
- Removing unlinks the file that was read, which fails if it was renewed or replaced since.

Nothing is synced to disk: a power loss also terminates every holder.
"""

import errno
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import msgspec

from sessiontck.adapters.disk.directory import open_directory
from sessiontck.adapters.disk.durable import make_directory, open_private, os_errors
from sessiontck.adapters.disk.names import to_file_name
from sessiontck.adapters.leases.holders import Holder
from sessiontck.reference.codec import check_id
from sessiontck.spec.contracts.leases import STALE_MS
from sessiontck.spec.errors import Unavailable

_FORMAT_VERSION = 1
_MAX_LOCK_BYTES = 4096
_MAX_READ_ATTEMPTS = 100


class Lock(NamedTuple):
    path: Path
    holder: Holder | None
    """None if the file is malformed."""
    age_ms: int


class LockFiles:
    """The lock files under one location."""

    def __init__(self, location: Path | str) -> None:
        self._directory = open_directory(location, "leases", _FORMAT_VERSION)
        self._staging = self._directory / ".drafts"
        with os_errors:
            make_directory(self._staging)
            self._remove_stale_staging()

    def read(self, session_id: str) -> list[Lock]:
        """Return the files in the session's lock directory, newest first. Normally there is one."""
        directory = self._get_lock_directory(session_id)
        for _ in range(_MAX_READ_ATTEMPTS):
            try:
                paths = list(directory.iterdir())
            except FileNotFoundError:
                return []
            with suppress(FileNotFoundError):  # Renewed or removed since we listed it.
                return sorted(map(_read_lock, paths), key=lambda lock: lock.age_ms)
        raise Unavailable(f"{directory} lists a file that cannot be opened")

    def try_create(self, session_id: str, holder: Holder) -> Path | None:
        """Create a lock file and return its path, or None if one exists."""
        directory, name = self._get_lock_directory(session_id), uuid4().hex
        staged = self._staging / name
        staged.mkdir(0o700)
        try:
            with open(staged / name, "xb", opener=open_private) as file:
                file.write(msgspec.json.encode(holder))
            with suppress(OSError):
                directory.rmdir()  # Windows cannot rename onto a directory, even an empty one.
            staged.rename(directory)
        except OSError as error:
            shutil.rmtree(staged, ignore_errors=True)
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                return None
            raise
        return renew_lock(directory / name, holder)  # The process may have been suspended.

    def _get_lock_directory(self, session_id: str) -> Path:
        return self._directory / f"{to_file_name(check_id(session_id, 'session id'))}.lock"

    def _remove_stale_staging(self) -> None:
        for staged in self._staging.iterdir():
            with suppress(FileNotFoundError):
                if _get_age_ms(staged.stat()) > STALE_MS:
                    shutil.rmtree(staged, ignore_errors=True)


def renew_lock(path: Path, holder: Holder) -> Path | None:
    """Renew the lock file and return its new path, or None if `holder` no longer owns it."""
    try:
        if _read_lock(path).holder != holder:
            return None
        now = time.time_ns()
        os.utime(path, ns=(now, now))
        return path.rename(path.with_name(uuid4().hex))
    except FileNotFoundError:
        return None


def remove_lock(path: Path) -> bool:
    """Remove the lock file `path`, and return whether it existed."""
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    with suppress(OSError):  # Another holder may have acquired the lock.
        path.parent.rmdir()
    return True


def _read_lock(path: Path) -> Lock:
    with path.open("rb") as file:
        data, age_ms = file.read(_MAX_LOCK_BYTES), _get_age_ms(os.fstat(file.fileno()))
    try:
        return Lock(path, msgspec.json.decode(data, type=Holder), age_ms)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return Lock(path, None, age_ms)


def _get_age_ms(status: os.stat_result) -> int:
    return max(time.time_ns() - status.st_mtime_ns, 0) // 1_000_000

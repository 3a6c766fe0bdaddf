"""Owner-only files and directories, written atomically and durably."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sessiontck.spec.errors import Unavailable

if sys.platform != "win32":
    import fcntl

_TEMP_SUFFIX = ".tmp"
_UNSUPPORTED_ERRNOS = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)


class _OsErrorTranslator:
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            raise Unavailable(f"the store's files cannot be used: {error}") from error


os_errors = _OsErrorTranslator()
"""`with os_errors:` converts an `OSError` to `Unavailable`."""


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files with mode 0o600."""
    return os.open(path, flags, 0o600)


def make_directory(*directories: Path) -> None:
    """Create `directories` and their missing parents. An existing one keeps its mode."""
    missing = [directory for directory in directories if not directory.is_dir()]
    if parents := {directory.parent for directory in missing}:
        make_directory(*parents)
    for directory in missing:
        directory.mkdir(0o700, exist_ok=True)
    for parent in parents:
        sync_directory(parent)


def sync_descriptor(descriptor: int) -> None:
    """Make a file's writes durable. On macOS, `fsync` leaves them in the drive's cache."""
    if sys.platform != "win32" and hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED_ERRNOS:  # Not every file system implements it.
                raise
    os.fsync(descriptor)


def sync_directory(directory: Path) -> None:
    """Make the entries of `directory` durable. Windows has no call for that."""
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            sync_descriptor(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def open_atomic(path: Path, *, temp: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` unless the block raises. Hold a lock on `path`.

    The temporary file has a fixed name, so the next write reuses one that a crash left. Pass one
    `temp` for all the paths under a lock if a path may never be written again.
    """
    temp = temp or _get_temp_path(path)
    try:
        with open(temp, "wb", opener=open_private) as file:
            yield file
            file.flush()
            sync_descriptor(file.fileno())
        temp.replace(path)
    except BaseException:
        with suppress(OSError):
            temp.unlink()
        raise
    sync_directory(path.parent)


def replace_file(path: Path, data: bytes, *, temp: Path | None = None) -> None:
    with open_atomic(path, temp=temp) as file:
        file.write(data)


def remove_file(path: Path) -> bool:
    """Remove `path` and any temporary file that a crash left. Return whether `path` existed."""
    _get_temp_path(path).unlink(missing_ok=True)
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    sync_directory(path.parent)
    return True


def _get_temp_path(path: Path) -> Path:
    return path.with_name(path.name + _TEMP_SUFFIX)

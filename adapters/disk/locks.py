"""File locks for threads and processes, which are released when their holder exits."""

import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

_STRIPE_COUNT = 16

if sys.platform == "win32":
    from filelock import FileLock

    def hold_lock(path: Path | str) -> AbstractContextManager[object]:
        return FileLock(path, mode=0o600)

else:
    import fcntl

    _descriptors: set[int] = set()
    _descriptors_lock = threading.RLock()  # Prevents a fork between `open` and `add`.

    def _close_inherited_descriptors() -> None:
        # A child's copy would keep the lock held after the parent exits.
        while _descriptors:
            os.close(_descriptors.pop())
        _descriptors_lock.release()

    os.register_at_fork(
        before=_descriptors_lock.acquire,
        after_in_parent=_descriptors_lock.release,
        after_in_child=_close_inherited_descriptors,
    )

    @contextmanager
    def hold_lock(path: Path | str) -> Iterator[None]:
        """Hold the lock file `path`, creating it if missing. It is not re-entrant."""
        # filelock polls, so a busy writer starves the rest. Here the kernel wakes a waiter.
        pid = os.getpid()
        with _descriptors_lock:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            _descriptors.add(descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            if os.getpid() == pid:
                fcntl.flock(descriptor, fcntl.LOCK_UN)  # A new child may not have closed its copy.
                with _descriptors_lock:
                    _descriptors.remove(descriptor)
                    os.close(descriptor)


def lock_name(directory: Path, name: str) -> AbstractContextManager[object]:
    """Hold the lock of one file name in `directory`.

    Names share a fixed set of lock files, which are never removed. Hold only one at a time.
    """
    return hold_lock(f"{directory}{os.sep}.lock-{get_stripe(name)}")


def get_stripe(name: str) -> str:
    """Return the lock stripe of `name` as a hex digit."""
    return f"{zlib.crc32(name.encode()) % _STRIPE_COUNT:x}"

"""A set of event identities in a file, so that an append need not read its transcript.

The file starts with the number of indexed events. A binary tree of buckets follows, laid out like
a heap. A digest is stored in the first non-full bucket on the path that its bits select, so a
lookup among a million identities takes about fifteen small reads and constant memory.
"""

import hashlib
import os
import shutil
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Self

from sessiontck.adapters.disk.durable import open_private, sync_descriptor

_DIGEST_BYTES = 16
_BUCKET_BYTES = 32 * _DIGEST_BYTES
_COUNT_BYTES = 16
_SPOOLED_BYTES = 2**22
_FREE_SLOT = bytes(_DIGEST_BYTES)


class Identities:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._unsynced = False
        self.event_count = int.from_bytes(file.read(_COUNT_BYTES), "little")

    @classmethod
    def open_file(cls, path: Path) -> Self:
        """Open the set in `path`, creating the file if it is missing."""
        return cls(open(path, "r+b", buffering=0, opener=_open_or_create))

    @classmethod
    def open_temporary(cls, directory: str | None = None) -> Self:
        """Return an empty set, which spills to a file in `directory` if it grows large."""
        return cls(SpooledTemporaryFile(_SPOOLED_BYTES, buffering=0, dir=directory))

    def __contains__(self, identity: str) -> bool:
        return self._find_free_slot(_hash_identity(identity)) is None

    def add(self, identity: str) -> bool:
        """Add `identity`, and return whether it is new."""
        digest = _hash_identity(identity)
        self._unsynced = True  # Even if present: its writer may have crashed before the sync.
        if (offset := self._find_free_slot(digest)) is None:
            return False
        self._write_at(offset, digest)
        return True

    def set_event_count(self, event_count: int) -> None:
        """Record that the set contains the identities of the first `event_count` events."""
        if self._unsynced:
            sync_descriptor(self._file.fileno())
            self._unsynced = False
        # Little-endian: a torn count is too small, which only causes reindexing.
        self._write_at(0, event_count.to_bytes(_COUNT_BYTES, "little"))
        self.event_count = event_count

    def copy(self, target: IO[bytes], event_count: int) -> None:
        """Write the set to `target`, with `event_count` as its number of indexed events."""
        target.write(event_count.to_bytes(_COUNT_BYTES, "little"))
        self._file.seek(_COUNT_BYTES)
        shutil.copyfileobj(self._file, target)

    def clear(self) -> None:
        self._file.truncate(0)
        self.event_count = 0

    def close(self) -> None:
        self._file.close()

    def _find_free_slot(self, digest: bytes) -> int | None:
        """Return the offset at which to insert `digest`, or None if it is present."""
        bucket, bits = 0, int.from_bytes(digest)
        while True:
            start = self._file.seek(_COUNT_BYTES + bucket * _BUCKET_BYTES)
            slots = self._file.read(_BUCKET_BYTES).ljust(_BUCKET_BYTES, b"\0")
            if digest in slots:
                return None
            if slots.endswith(_FREE_SLOT):
                used = len(slots.rstrip(b"\0"))
                return start + used + -used % _DIGEST_BYTES
            bits, bit = divmod(bits, 2)
            bucket = 2 * bucket + 1 + bit

    def _write_at(self, offset: int, data: bytes) -> None:
        self._file.seek(offset)
        while data:
            data = data[self._file.write(data) :]


def _open_or_create(path: str, flags: int) -> int:
    return open_private(path, flags | os.O_CREAT)


def _hash_identity(identity: str) -> bytes:
    return hashlib.blake2b(identity.encode(), digest_size=_DIGEST_BYTES).digest()

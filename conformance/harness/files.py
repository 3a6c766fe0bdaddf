"""Inspecting the files under a location."""

import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.verdict import Inconclusive

LOCAL_FILES_HINT = 'put the files under the location, or add lacks=["local_files"]'
_PROBE_BYTES = 16_000
_BLOCK_BYTES = 4096


def list_files(directory: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Each regular file. One that the store removes meanwhile is left out."""
    for parent, _, names in os.walk(directory):
        for name in sorted(names):
            with suppress(FileNotFoundError):
                if stat.S_ISREG((status := Path(parent, name).lstat()).st_mode):
                    yield Path(parent, name), status


def read_files(directory: Path) -> dict[str, bytes]:
    """Each file's bytes by its relative path.

    Closing a file drops this process's POSIX locks on it, SQLite's too. So call this only where
    no other process shares the store with an open handle of this one.
    """
    contents = {}
    for path, _ in list_files(directory):
        with suppress(FileNotFoundError):
            contents[str(path.relative_to(directory))] = path.read_bytes()
    return contents


def count_stored_bytes(directory: Path) -> int:
    return sum(status.st_size for _, status in list_files(directory))


def measure_largest_file(directory: Path) -> int:
    return max((status.st_size for _, status in list_files(directory)), default=0)


def require_stored_files(directory: Path) -> None:
    if not count_stored_bytes(directory):
        raise Inconclusive(f"the store has no data under the location; {LOCAL_FILES_HINT}")


def require_stored_messages(case: Case) -> None:
    """Raise `Inconclusive` unless the messages are under the location, and not only an index.

    Random bytes need their space in any encoding, whether compressed or encrypted.
    """

    def append_and_read_blocks(texts: list[str]) -> set[bytes]:
        view = probe.open_view()
        view.append("s", [{"content": text} for text in texts])
        if probe.has_guarantee("durable"):
            probe.close(view)
        return {
            content[offset : offset + _BLOCK_BYTES]
            for content in read_files(probe.location).values()
            for offset in range(0, len(content), _BLOCK_BYTES)
        }

    with case.start_trial() as probe:
        before = append_and_read_blocks(["first"])
        after = append_and_read_blocks([os.urandom(_PROBE_BYTES // 4).hex() for _ in range(4)])
    if len(zlib.compress(b"".join(after - before))) < _PROBE_BYTES // 2:
        raise Inconclusive(f"the messages are not stored under the location; {LOCAL_FILES_HINT}")

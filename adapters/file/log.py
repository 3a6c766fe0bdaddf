"""An append-only file of records, written in atomic batches.

The first line is `{"id":ID}`. Each other line is `["CRC",SIZE,NUMBER,LAST,RECORD]`: the CRC-32 of
all that follows its comma, the record's size in bytes, its number from 1, and the number of its
batch's last record. A record that continues an appended batch starts with a space. Only the last
batch is read to append, or to read the newest records.

A torn write leaves whole lines of an unfinished batch, then at most one line that is shorter than
it says. After a power loss, its unwritten sectors read as NULs. Anything else is corruption.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple
from zlib import crc32

from sessiontck.adapters.disk.durable import open_atomic, remove_file, sync_descriptor
from sessiontck.reference import codec
from sessiontck.spec.errors import Corrupt

_HEAD = re.compile(
    rb'\["(?P<crc>[0-9a-f]{8})",(?P<size>\d{1,18}),(?P<number>\d{1,18}),(?P<last>\d{1,18}),'
)
_NUL_RUN = re.compile(rb"\0+")
_CONTINUATION = b" "
_SECTOR_BYTES = 512
_MAX_HEAD_BYTES = 70
_CRC_START = len(b'["00000000",')
_MAX_HEADER_BYTES = 4096
_BLOCK_BYTES = 4096
_READ_BYTES = 2**16
_WRITE_BYTES = 2**18


class _BatchEnd(NamedTuple):
    """The end of the last complete batch, excluding its newline."""

    offset: int
    record_count: int


class Log:
    """The log of one id. Records are lines from `codec.encode`. Hold a lock around each call."""

    def __init__(self, path: Path, id: str) -> None:
        self.path = path
        # `to_key` escapes surrogate pairs, which JSON would join into one character.
        self._header = b'{"id":%b}\n' % codec.encode(codec.to_key(id))

    def append(self, records: Sequence[bytes]) -> None:
        """Add one batch, durably. If this raises, the log reads as before."""
        if not records:
            return
        if (file := self._open_file("r+b")) is None:
            # The first batch is created with the file, so a log without one is corrupt.
            with open_atomic(self.path) as temp:
                temp.writelines(self.encode_batch(records, 0))
            return
        with file:
            end = self._find_end(file)
            original_size = end.offset + 1
            file.seek(end.offset)
            if file.read(2) != b"\n":
                file.truncate(end.offset)
                file.seek(end.offset)
                _write_blocks(file, [b"\n"])
                sync_descriptor(file.fileno())  # Or a power loss could mix two torn batches.
            try:
                _write_blocks(file, self.encode_batch(records, end.record_count))
                sync_descriptor(file.fileno())
            except BaseException:
                with suppress(OSError):
                    file.truncate(original_size)
                raise

    def encode_batch(self, records: Sequence[bytes], count: int) -> Iterator[bytearray]:
        """Yield, in large blocks, the bytes that append `records` to a log of `count` records."""
        last = count + len(records)
        block = bytearray(b"" if count else self._header)
        for number, record in enumerate(records, count + 1):
            if count and number > count + 1:
                record = _CONTINUATION + record
            checked = b"%d,%d,%d,%b]" % (len(record), number, last, record)
            block += b'["%08x",%b\n' % (crc32(checked), checked)
            if len(block) >= _WRITE_BYTES or number == last:
                yield block
                block = bytearray()

    def iter_records(self) -> Iterator[bytes]:
        """Yield each record, oldest first, with one in memory at a time."""
        if (file := self._open_file("rb", buffering=_READ_BYTES)) is None:
            return
        with file:
            count = self._find_end(file).record_count
            file.seek(len(self._header))
            for number in range(1, count + 1):
                line = file.readline().removesuffix(b"\0")  # The final newline may be unwritten.
                yield self._parse_record(line.removesuffix(b"\n"), number)

    def read_tail(self, last: int) -> list[bytes]:
        """Return the newest `last` records, oldest first."""
        if (file := self._open_file("rb")) is None:
            return []
        with file:
            end = self._find_end(file)
            numbers = range(end.record_count, max(end.record_count - last, 0), -1)
            lines = (text for _, text in _iter_lines_reversed(file, end.offset))
            return [self._parse_record(next(lines, b""), number) for number in numbers][::-1]

    def count_records(self) -> int:
        if (file := self._open_file("rb")) is None:
            return 0
        with file:
            return self._find_end(file).record_count

    def delete(self) -> bool:
        """Remove the log, even if it is corrupt, and return whether it existed."""
        return remove_file(self.path)

    def _open_file(self, mode: str, buffering: int = 0) -> BinaryIO | None:
        try:
            return self.path.open(mode, buffering)  # type: ignore[return-value]
        except FileNotFoundError:
            return None

    def _find_end(self, file: BinaryIO) -> _BatchEnd:
        start = file.read(len(self._header) + _MAX_HEAD_BYTES)
        if not start.startswith(self._header):
            raise self._make_error("the first line")
        first_head = _HEAD.match(start, len(self._header))
        size = file.seek(0, os.SEEK_END)
        if first_head and _has_nul_near_end(file, size, first_head["last"]):
            size = _find_torn_offset(file, size)
        lines = _iter_lines_reversed(file, size)
        for index, (offset, text) in enumerate(lines):
            if index == 0 and _is_truncated(text):
                continue
            if (head := _match_valid_head(text)) is None:
                break
            if head["number"] == head["last"]:
                return _BatchEnd(offset + len(text), int(head["number"]))
        raise self._make_error("the last batch")

    def _parse_record(self, text: bytes, number: int) -> bytes:
        if (head := _match_valid_head(text)) is None or int(head["number"]) != number:
            raise self._make_error(f"line {number + 1}")
        return text[head.end() : -1].removeprefix(_CONTINUATION)

    def _make_error(self, section: str) -> Corrupt:
        return Corrupt(f"{self.path}: {section} is damaged")


def read_log_id(path: Path) -> str | None:
    """Return the id in the log's header, or None if `path` is missing or the header is corrupt."""
    try:
        with path.open("rb") as file:
            header = codec.decode(file.readline(_MAX_HEADER_BYTES))
    except (FileNotFoundError, Corrupt):
        return None
    key = header.get("id") if isinstance(header, dict) else None
    return codec.from_key(key) if isinstance(key, str) else None


def _write_blocks(file: BinaryIO, blocks: Iterable[bytes | bytearray]) -> None:
    # `file` is unbuffered, or `close` would flush data that a rollback has just truncated.
    for block in blocks:
        remaining = memoryview(block)
        while remaining:
            remaining = remaining[file.write(remaining) :]


def _match_valid_head(text: bytes) -> re.Match[bytes] | None:
    """Return the head of the line `text`, or None if its CRC does not match."""
    head = _HEAD.match(text)
    return head if head and int(head["crc"], 16) == crc32(text[_CRC_START:]) else None


def _is_truncated(text: bytes) -> bool:
    """Whether `text`, which follows the last newline, is an incomplete line."""
    head = _HEAD.match(text)
    return head is None or len(text) <= head.end() + int(head["size"])


def _has_nul_near_end(file: BinaryIO, end: int, first_batch_end: bytes) -> bool:
    """Whether the last batch may hold a NUL. Much faster than parsing its lines.

    The first batch, which ends with the record number `first_batch_end`, cannot be torn.
    """
    batch_ends: set[bytes] = set()
    size = _BLOCK_BYTES
    while end and len(batch_ends) < 2 and first_batch_end not in batch_ends:
        start = file.seek(max(end - size, 0))
        if b"\0" in (block := file.read(end - start)):
            return True
        for newline in (block.find(b"\n"), block.rfind(b"\n", 0, -1)):
            if newline >= 0 and (head := _HEAD.match(block, newline + 1)):
                batch_ends.add(head["last"])
        end, size = start, min(size * 2, _READ_BYTES)
    return False


def _find_torn_offset(file: BinaryIO, size: int) -> int:
    """Return the offset of the last batch's first NUL, if unwritten sectors explain its errors.

    Otherwise return `size`, so that the errors are reported as corruption.
    """
    torn_offset, last, starts_batch, spans_batches = size, None, False, False
    for offset, text in _iter_lines_reversed(file, size):
        if head := _HEAD.match(text):
            line_end = offset + head.end() + int(head["size"]) + len(b"]\n")
            if head["number"] == head["last"] and line_end < size:  # The previous batch.
                return size if spans_batches or b"\0" in text else torn_offset
            if last not in (None, head["last"]):
                break
            last = head["last"]
            starts_batch = text[head.end() : head.end() + 1] not in (_CONTINUATION, b"\0", b"")
        spans_batches = starts_batch and not head
        if runs := list(_NUL_RUN.finditer(text)):
            run_ends = {offset + run.end() for run in runs} - {size}
            if any(run_end % _SECTOR_BYTES for run_end in run_ends):
                break
            torn_offset = offset + runs[0].start()
        elif not (_match_valid_head(text) or (offset + len(text) == size and _is_truncated(text))):
            break
    return size


def _iter_lines_reversed(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and text of each line before `end`, last first, except the header."""
    start, remainder, size = end, b"", _BLOCK_BYTES
    while start > 0:
        size = min(size, start)
        start -= size
        file.seek(start)
        remainder, *lines = (file.read(size) + remainder).split(b"\n")
        for text in reversed(lines):
            end -= len(text)
            yield end, text
            end -= 1
        size = max(min(size * 4, _WRITE_BYTES), len(remainder))

import errno
import os
import tracemalloc

import pytest

from sessiontck.adapters.file.log import Log
from sessiontck.spec.errors import Corrupt

FIRST = [b'{"a":1}', b'"b"']
SECOND = [b'{"c":"\xc3\xa9"}', b"[]", b"4"]


@pytest.fixture
def log(tmp_path):
    log = Log(tmp_path / "s.jsonl", "s")
    log.append(FIRST)
    return log


def test_batch_torn_at_any_byte_is_dropped_and_next_append_succeeds(log):
    start = log.path.stat().st_size
    log.append(SECOND)
    intact = log.path.read_bytes()
    for size in range(start - 1, len(intact)):
        log.path.write_bytes(intact[:size])
        expected = FIRST + SECOND if size == len(intact) - 1 else FIRST
        assert (list(log.iter_records()), log.read_tail(9), log.count_records()) == (
            expected,
            expected,
            len(expected),
        )
        log.append([b"5"])
        assert list(log.iter_records()) == [*expected, b"5"]


@pytest.mark.parametrize("byte", [b"\0", b"\n", b"7"])
def test_any_changed_byte_is_corruption_that_append_preserves(log, byte):
    log.append(SECOND)
    intact = log.path.read_bytes()
    for offset in range(len(intact)):
        damaged = intact[:offset] + byte + intact[offset + 1 :]
        if damaged in (intact, intact[:-1] + b"\0"):  # A NUL at the end is a torn write.
            continue
        log.path.write_bytes(damaged)
        try:
            log.append([b"5"])
        except Corrupt:
            assert log.path.read_bytes() == damaged
        assert log.path.read_bytes().startswith(damaged)
        with pytest.raises(Corrupt):
            list(log.iter_records())
        with pytest.raises(Corrupt):
            log.read_tail(9)


@pytest.mark.parametrize("indexes", [[], [0], [0, 1], [0, 2, 3], [0, 1, 3], [0, 2, 1, 3], [0, 3]])
def test_missing_or_reordered_lines_are_corrupt(log, indexes):
    log.append([b"3"])
    lines = log.path.read_bytes().splitlines(keepends=True)
    log.path.write_bytes(b"".join(lines[index] for index in indexes))
    with pytest.raises(Corrupt):
        list(log.iter_records())
    with pytest.raises(Corrupt):
        log.read_tail(9)
    assert log.delete()
    assert list(log.iter_records()) == []


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
def test_batch_is_rolled_back_if_sync_fails(log, monkeypatch, error):
    def raise_error(descriptor):
        raise error

    monkeypatch.setattr(os, "fsync", raise_error)
    with pytest.raises(type(error)):
        log.append(SECOND)
    assert list(log.iter_records()) == FIRST


def test_tails_cross_blocks_and_records_larger_than_a_block(log):
    records = [b'"%b"' % (b"x" * size) for size in (5, 600_000, 4060, 4096, 0, 70_000, 1)]
    log.append(records)
    for last in range(11):
        assert log.read_tail(last) == (FIRST + records)[max(9 - last, 0) :]


def test_streaming_uses_bounded_memory(log):
    log.append([b'"%b"' % (b"x" * 4000)] * 1000)
    tracemalloc.start()
    try:
        assert sum(1 for _ in log.iter_records()) == 1002
        assert tracemalloc.get_traced_memory()[1] < 400_000
    finally:
        tracemalloc.stop()

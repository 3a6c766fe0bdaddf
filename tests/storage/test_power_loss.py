import errno
import fcntl
import os
from itertools import product

import pytest

from sessiontck.adapters.disk.durable import sync_descriptor
from sessiontck.adapters.file import log as log_module
from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.file.log import Log
from sessiontck.adapters.file.snapshots import FileSnapshots
from sessiontck.adapters.file.transcripts import FileTranscripts
from sessiontck.reference.session import Session
from sessiontck.spec.errors import Corrupt

SECTOR = 512
F_FULLFSYNC = 51
HISTORY = [b'"first"', b'"second"']


def make_records(*sizes):
    return [b'"%b"' % (b"x" * size) for size in sizes]


def write_log(directory, *batches):
    """Return a log of `HISTORY` and `batches`, and the offset at which each of those starts."""
    log, offsets = Log(directory / "s.jsonl", "s"), []
    log.append(HISTORY)
    for batch in batches:
        offsets.append(log.path.stat().st_size)
        log.append(batch)
    return log, offsets


def zero_range(path, start, end=None):
    data = bytearray(path.read_bytes())
    data[start:end] = bytes(len(data[start:end]))
    path.write_bytes(data)


def assert_recovers(log, expected):
    assert list(log.iter_records()) == expected
    assert (log.read_tail(1), log.count_records()) == (expected[-1:], len(expected))
    log.append([b"1", b"2"])
    assert list(log.iter_records()) == log.read_tail(99) == [*expected, b"1", b"2"]


def assert_corrupt(log):
    damaged = log.path.read_bytes()
    with pytest.raises(Corrupt):
        list(log.iter_records())
    try:
        log.append([b"1"])
    except Corrupt:
        assert log.path.read_bytes() == damaged
    assert log.path.read_bytes().startswith(damaged)


@pytest.mark.parametrize("sizes", [[2200], [1100, 1100], [5, 2200, 5], [70] * 24], ids=str)
def test_any_subset_of_unwritten_sectors_drops_only_last_batch(tmp_path, sizes):
    log, [_, start] = write_log(tmp_path, [b"3"], make_records(*sizes))
    intact = log.path.read_bytes()
    sectors = range(0, len(intact), SECTOR)
    for is_unwritten in list(product([False, True], repeat=len(sectors)))[1:]:
        log.path.write_bytes(intact)
        for offset, unwritten in zip(sectors, is_unwritten, strict=True):
            if unwritten:
                zero_range(log.path, max(offset, start), offset + SECTOR)
        assert_recovers(log, [*HISTORY, b"3"])


def test_sector_boundary_at_any_byte_of_a_line(tmp_path):
    for size in range(330, 430):
        for sector in (0, 1):
            log, [start] = write_log(tmp_path, make_records(size, 0, 600))
            zero_range(log.path, max(start, sector * SECTOR), (sector + 1) * SECTOR)
            assert_recovers(log, HISTORY)
            log.delete()


def test_nuls_from_any_byte_to_end_of_file(tmp_path):
    log, [start] = write_log(tmp_path, batch := make_records(3, 4))
    intact = log.path.read_bytes()
    for offset in range(start, len(intact)):
        log.path.write_bytes(intact)
        zero_range(log.path, offset)
        assert_recovers(log, HISTORY + batch if offset == len(intact) - 1 else HISTORY)


@pytest.mark.parametrize("continuation", [b" ", b""], ids=["marked", "unmarked"])
def test_unwritten_page_far_from_end_of_large_batch(tmp_path, monkeypatch, continuation):
    with monkeypatch.context() as patch:
        patch.setattr(log_module, "_CONTINUATION", continuation)  # Older logs have no marks.
        log, _ = write_log(tmp_path, make_records(*[300] * 3000))
    zero_range(log.path, 4096, 8192)
    assert_recovers(log, HISTORY)


def test_nul_run_that_ends_within_a_sector_is_corrupt(tmp_path):
    log, [start] = write_log(tmp_path, make_records(1100, 1100))
    zero_range(log.path, start, SECTOR - 1)
    assert_corrupt(log)


def test_changed_byte_beside_unwritten_sector_is_corrupt(tmp_path):
    log, [start] = write_log(tmp_path, [*make_records(1100), b"12345", b"6"])
    zero_range(log.path, start, SECTOR)
    log.path.write_bytes(log.path.read_bytes().replace(b"12345", b"12346"))
    assert_corrupt(log)


@pytest.mark.parametrize("next_sizes", [[5], [5, 5]], ids=str)
@pytest.mark.parametrize("sizes", [[1100], [5, 1100], [1100, 5]], ids=str)
@pytest.mark.parametrize("sector", [0, 1])
def test_zeroed_sector_in_earlier_batch_is_corrupt(tmp_path, sizes, next_sizes, sector):
    log, [start, _] = write_log(tmp_path, make_records(*sizes), make_records(*next_sizes))
    zero_range(log.path, max(start, sector * SECTOR), (sector + 1) * SECTOR)
    assert_corrupt(log)


def test_nuls_from_earlier_batch_to_end_of_file_are_corrupt(tmp_path):
    log, _ = write_log(tmp_path, make_records(1100), make_records(5))
    zero_range(log.path, SECTOR)
    assert_corrupt(log)


def test_zeroed_sector_in_first_batch_is_corrupt(tmp_path):
    log = Log(tmp_path / "s.jsonl", "s")
    log.append(make_records(5, 1100, 5))
    zero_range(log.path, SECTOR, 2 * SECTOR)
    assert_corrupt(log)


def test_lifecycle_accepts_retry_of_torn_event(tmp_path):
    events = [{"id": "a"}, {"id": "b", "text": "x" * 6000}]
    with FileLifecycle(tmp_path) as store:
        store.append_event("s", events[0])
        start = (path := store.directory / "transcripts/s.jsonl").stat().st_size
        store.append_event("s", events[1])
        zero_range(path, start, 4096)
        assert (store.load_events("s"), store.list_transcripts()) == (events[:1], ["s"])
        store.append_event("s", events[1])
        assert store.load_events("s") == events


@pytest.fixture
def sync_calls(monkeypatch):
    """Simulate macOS, and record which kind of sync each call makes."""
    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    return calls


def test_every_sync_on_macos_is_full(tmp_path, sync_calls):
    transcripts, lifecycle = FileTranscripts(tmp_path), FileLifecycle(tmp_path)
    snapshots = FileSnapshots(tmp_path)
    for id in "abc":
        for write, *arguments in [
            (transcripts.append, "s", [{}]),
            (lifecycle.append_event, "s", {"id": id}),
            (snapshots.save, Session(id).to_snapshot()),
        ]:
            sync_calls.clear()
            write(*arguments)
            assert set(sync_calls) == {F_FULLFSYNC}


def test_full_sync_falls_back_only_if_unsupported(sync_calls, monkeypatch):
    codes = [errno.ENOTSUP, errno.EIO]

    def raise_error(descriptor, command):
        raise OSError(codes.pop(0), "simulated")

    monkeypatch.setattr(fcntl, "fcntl", raise_error)
    sync_descriptor(0)
    with pytest.raises(OSError, match="simulated"):
        sync_descriptor(0)
    assert sync_calls == ["fsync"]

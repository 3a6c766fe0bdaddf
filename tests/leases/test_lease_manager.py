"""Behaviour that black-box checks cannot observe: exact timings, lock files and interleavings."""

import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from sessiontck.adapters.damage import corrupt_record
from sessiontck.adapters.leases import LeaseManager, NoopLeaseManager, lockfiles, manager
from sessiontck.spec.errors import InvalidInput, Unavailable


@pytest.fixture
def open_manager(tmp_path):
    managers = []

    def create_manager(**options):
        managers.append(LeaseManager(tmp_path, **options))
        return managers[-1]

    yield create_manager
    for lease_manager in managers:
        lease_manager.close()


@pytest.fixture
def clock():
    """A frozen clock ahead of the system clock, which sets the mtime of new files."""
    tomorrow = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)
    with time_machine.travel(tomorrow, tick=False) as traveller:
        yield traveller


@pytest.fixture
def dead_pid():
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as process:
        return process.pid


def find_lock_file(location):
    (path,) = (location / "leases" / "s.lock").iterdir()
    return path


def rewrite_lock(location, **fields):
    path = find_lock_file(location)
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def run_before_first_call(monkeypatch, module, name, interruption):
    """Run `interruption` as though the caller of `name` had been suspended just before it."""
    original = getattr(module, name)

    def interrupt_then_call(*arguments):
        monkeypatch.setattr(module, name, original)
        interruption()
        return original(*arguments)

    monkeypatch.setattr(module, name, interrupt_then_call)


@pytest.mark.requirement("leases.defaults")
def test_a_lease_is_stale_after_a_minute(open_manager, clock):
    holder, contender = open_manager(), open_manager()
    holder.acquire("s")
    clock.shift(60)
    assert not contender.acquire("s")
    clock.shift(0.01)
    assert contender.acquire("s")


@pytest.mark.requirement("leases.defaults")
def test_the_heartbeat_waits_ten_seconds(open_manager):
    holder, timeouts = open_manager(), []

    class RecordingEvent(threading.Event):
        def wait(self, timeout):
            timeouts.append(timeout)
            return super().wait(timeout)

    holder._closing = RecordingEvent()
    holder.acquire("s")
    holder.close()
    assert timeouts == [10]


@pytest.mark.requirement("leases.noop")
def test_the_noop_manager_grants_everything_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with NoopLeaseManager() as first, NoopLeaseManager() as second:
        assert first.acquire("s") and second.acquire("s") and first.is_owner("s")
        assert not second.peek_locked_by_other("s")
        assert second.inspect("s") == {"locked": False}
        second.force_release("s")
        first.release("s")
        first.release_all()
    assert first.acquire("s")
    assert not list(tmp_path.iterdir())


def test_renewal_prevents_pending_takeover(open_manager, clock, monkeypatch):
    holder, contender = open_manager(), open_manager()
    holder.acquire("s")
    clock.shift(61)
    run_before_first_call(monkeypatch, manager, "remove_lock", lambda: holder.acquire("s"))
    assert not contender.acquire("s")
    assert holder.is_owner("s")


def test_slow_contender_does_not_remove_new_lock(open_manager, clock, monkeypatch):
    holder, slow, fast = open_manager(), open_manager(), open_manager()
    holder.acquire("s")
    clock.shift(61)
    run_before_first_call(monkeypatch, manager, "remove_lock", lambda: fast.acquire("s"))
    assert not slow.acquire("s")
    assert fast.is_owner("s")


def test_manager_suspended_during_acquire_does_not_block_others(open_manager, clock, monkeypatch):
    slow, contender = open_manager(), open_manager()

    def acquire_after_expiry():
        clock.shift(61)
        assert contender.acquire("s")

    run_before_first_call(monkeypatch, lockfiles, "renew_lock", acquire_after_expiry)
    assert not slow.acquire("s")
    assert contender.is_owner("s")


def test_force_release_retries_after_concurrent_renewal(open_manager, monkeypatch):
    holder, operator = open_manager(), open_manager()
    holder.acquire("s")
    run_before_first_call(monkeypatch, manager, "remove_lock", lambda: holder.acquire("s"))
    operator.force_release("s")
    assert operator.inspect("s") == {"locked": False}


@pytest.mark.parametrize("foreign_fields", [{"hostname": "far"}, {"pidSpace": "another container"}])
def test_pid_of_other_host_or_namespace_is_not_probed(
    open_manager, tmp_path, clock, dead_pid, foreign_fields
):
    open_manager().acquire("s")
    rewrite_lock(tmp_path, pid=dead_pid, **foreign_fields)
    os.utime(find_lock_file(tmp_path), (datetime.now().timestamp(),) * 2)
    contender = open_manager()
    assert "alive" not in contender.inspect("s")
    assert not contender.acquire("s")
    clock.shift(61)
    assert contender.acquire("s")


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="needs zombie processes")
def test_lease_of_zombie_process_is_taken_over(open_manager, tmp_path):
    open_manager().acquire("s")
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        rewrite_lock(tmp_path, pid=process.pid)
        assert open_manager().acquire("s")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"null",
        b'{"token": "\xff", "pid": 1, "hostname": "h"}',
        b'{"token": "t", "pid": 0, "hostname": "h"}',
        b'{"token": "t", "pid": 99999999999999999999, "hostname": "h"}',
        b'{"x": ' + b"[" * 100_000,
    ],
    ids=["empty", "null", "not UTF-8", "pid 0", "huge pid", "deep"],
)
def test_malformed_lock_is_valid_until_stale(open_manager, tmp_path, content):
    holder, contender = open_manager(), open_manager()
    holder.acquire("s")
    find_lock_file(tmp_path).write_bytes(content)
    assert contender.inspect("s").keys() == {"locked", "mtimeAgoMs"}
    assert not holder.is_owner("s")
    assert not contender.acquire("s")
    os.utime(find_lock_file(tmp_path), (0, 0))
    assert contender.acquire("s")


def test_foreign_file_does_not_block_session_permanently(open_manager, tmp_path):
    holder = open_manager()
    holder.acquire("s")
    stray = find_lock_file(tmp_path).with_name(".DS_Store")
    stray.touch()
    assert holder.acquire("s")
    holder.release("s")
    os.utime(stray, (0, 0))
    assert open_manager().acquire("s")


def test_damage_makes_the_lock_malformed(open_manager, tmp_path):
    holder = open_manager()
    holder.acquire("s")
    corrupt_record(holder, "s")
    assert "pid" not in holder.inspect("s")


def test_files_are_private_and_releasing_leaves_nothing(open_manager, tmp_path):
    holder = open_manager()
    before = set(tmp_path.rglob("*"))
    holder.acquire("../S")
    assert not open_manager().acquire("../S")
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.rglob("*"))
    holder.release("../S")
    assert set(tmp_path.rglob("*")) == before


def test_open_removes_stale_staging_directories(open_manager, tmp_path):
    open_manager()
    old, recent = (tmp_path / "leases" / ".drafts" / name for name in ("old", "recent"))
    for draft in old, recent:
        draft.mkdir()
        (draft / "lock").touch()
    os.utime(old, (0, 0))
    open_manager()
    assert (old.exists(), recent.exists()) == (False, True)


def test_unusable_lock_directory_raises_unavailable(open_manager, tmp_path):
    holder = open_manager()
    (tmp_path / "leases" / "s.lock").touch()
    with pytest.raises(Unavailable, match=r"s\.lock"):
        holder.acquire("s")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_neither_holds_nor_releases_its_parents_lease(tmp_path):
    program = """
import os, sys
from sessiontck.adapters.leases import LeaseManager
leases = LeaseManager(sys.argv[1])
leases.acquire("s")
if os.fork() == 0:
    print(leases.is_owner("s"), leases.acquire("s"), leases.acquire("own"))
    sys.exit()
os.wait()
print(leases.is_owner("s"), leases.inspect("own"))
"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert output.splitlines() == ["False False True", "True {'locked': False}"]


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "60", True, None])
@pytest.mark.parametrize("name", ["stale_ms", "renew_every_ms"])
def test_invalid_interval_is_rejected(open_manager, name, value):
    with pytest.raises(InvalidInput, match=name):
        open_manager(**{name: value})


def test_heartbeat_interval_above_stale_ms_warns(open_manager):
    with pytest.warns(RuntimeWarning, match="goes stale between heartbeats"):
        open_manager(stale_ms=5000)


@pytest.mark.parametrize("session_id", ["", "x" * 257, 7])
def test_an_id_past_the_limits_is_refused(open_manager, session_id):
    with pytest.raises(InvalidInput, match="session id"):
        open_manager().acquire(session_id)

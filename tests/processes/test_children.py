"""When a child is a fork, and what becomes of one that cannot be."""

import errno
import io
import os
import signal
import sys
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from sessiontck.conformance.harness.case import create_case
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.harness.trace import Trace
from sessiontck.conformance.harness.verdict import Inconclusive
from sessiontck.conformance.processes import child_main, pool
from sessiontck.conformance.processes.children import ChildProcessExited, start_child
from sessiontck.conformance.processes.connection import Connection
from sessiontck.conformance.runner.execute import execute_check

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

ADAPTER = """
import ctypes, mmap, multiprocessing, os, socket, sqlite3, threading, time
from sessiontck.adapters.builtin import file as adapter
libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
def start_native_thread():
    libc.pthread_create(ctypes.byref(thread), None, libc.pause, None)
def stop_native_thread():
    libc.pthread_cancel(thread)
    libc.pthread_join(thread, None)
    while len(os.listdir("/proc/self/task")) > 1:
        time.sleep(0.001)
if os.getpid() != {test_pid}:
    {statement}
"""
UNSAFE_IMPORTS = {
    "native thread": "start_native_thread()",
    "python thread": "threading.Thread(target=threading.Event().wait).start()",
    "socket": "kept = socket.socketpair()",
    "sqlite": "kept = sqlite3.connect(__file__ + '.db'); kept.execute('PRAGMA user_version')",
    "lock file": "kept = open(__file__ + '.lock', 'w')",
    "deleted file": "kept = open(f'{__file__}.{os.getpid()}', 'w'); os.unlink(kept.name)",
    "event descriptor": "kept = os.eventfd(0)",
    "semaphore": "kept = multiprocessing.get_context('fork').Lock()",
    "shared memory": "kept = mmap.mmap(-1, 1)",
}
SAFE_IMPORTS = {
    "nothing": "pass",
    "closed file": "open(__file__).close()",
    "device": "kept = open('/dev/urandom', 'rb')",
    "pool that stops for a fork": (
        "start_native_thread(); os.register_at_fork(before=lambda: "
        "len(os.listdir('/proc/self/task')) > 1 and stop_native_thread())"
    ),
}


@pytest.fixture
def make_case(tmp_path):
    """A case of an adapter whose import, in a child process, also runs `statement`."""

    def make(statement):
        path = tmp_path / "adapter_under_test.py"
        path.write_text(ADAPTER.format(test_pid=os.getpid(), statement=statement))
        target = load_target(f"{path}:adapter")
        stack.enter_context(closing(target.runtime))
        return stack.enter_context(create_case(target, "transcript", Settings(), tmp_path, Trace()))

    with ExitStack() as stack:
        yield make


def exit_after_forking(_case):
    if os.fork() == 0:
        signal.pause()
    os._exit(1)


def is_forked(case):
    with start_child(case, disposable=True) as child:
        return psutil.Process(child.pid).ppid() != os.getpid()


def find_check(requirement):
    return next(check for check in list_checks("transcript") if check.requirement == requirement)


@pytest.mark.parametrize("name", UNSAFE_IMPORTS)
def test_child_is_a_new_process_after_an_unsafe_import(make_case, name):
    assert not is_forked(make_case(UNSAFE_IMPORTS[name]))


@pytest.mark.parametrize("name", SAFE_IMPORTS)
def test_child_is_a_fork_after_a_safe_import(make_case, name):
    assert is_forked(make_case(SAFE_IMPORTS[name]))


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_only_linux_forks(monkeypatch, platform):
    monkeypatch.setattr(child_main, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(child_main.threading, "active_count", lambda: 1)
    monkeypatch.setattr(child_main, "Path", lambda _: Mock(spec=["exists"]))
    assert not child_main._is_fork_safe(())


def test_next_child_is_started_before_it_is_needed(make_case):
    case = make_case(UNSAFE_IMPORTS["socket"])
    with start_child(case, disposable=True) as first:
        running = {process.pid for process in psutil.Process().children()}
    with start_child(case, disposable=True) as second:
        assert second.pid in running - {first.pid}


def test_waiting_for_an_import_uses_no_budget(make_case, monkeypatch):
    case = make_case("pass")
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    acquire = pool.ProcessPool.acquire

    def acquire_slowly(*arguments):
        clock.now += 100
        return acquire(*arguments)

    monkeypatch.setattr(pool.ProcessPool, "acquire", acquire_slowly)
    budget = case.start_budget(4)
    with start_child(case, disposable=True):
        assert not budget.is_spent
        clock.now += 5
        assert budget.is_spent


def test_store_that_cannot_fork_gets_its_crash_checks(make_case, tmp_path):
    case = make_case(UNSAFE_IMPORTS["native thread"])
    result, _ = execute_check(find_check("crashes.interrupted"), case.target, Settings(), tmp_path)
    assert result["outcome"] == "passed"


@pytest.mark.parametrize("statement", ["pass", UNSAFE_IMPORTS["socket"]])
def test_exit_is_seen_although_a_fork_of_the_store_survives(make_case, statement):
    with (
        start_child(make_case(statement), disposable=True) as child,
        pytest.raises(ChildProcessExited),
    ):
        child.call(exit_after_forking)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("raise OSError('address in use')", "address in use"), ("os._exit(7)", "status 7")],
)
def test_adapter_that_fails_to_load_in_a_child_is_inconclusive(
    make_case, tmp_path, statement, cause
):
    case = make_case(statement)
    result, _ = execute_check(find_check("crashes.interrupted"), case.target, Settings(), tmp_path)
    assert (result["outcome"], result["inconclusive"]) == ("unsupported", True)
    assert result["reason"].startswith("the adapter will not load in another process: ")
    assert cause in result["reason"]


def test_import_that_blocks_is_inconclusive_and_not_repeated(make_case, monkeypatch):
    case = make_case("threading.Event().wait()")
    case.settings = Settings(timeout=0.1)
    monkeypatch.setattr(pool, "_LOAD_TIMEOUT_SECONDS", 0)
    for _ in range(2):
        with pytest.raises(Inconclusive, match=r"did not finish within 0\.1 s"):
            is_forked(case)
        monkeypatch.setattr(pool, "TargetProcess", None)


def test_journal_outlives_the_child_that_has_it_open(make_case):
    case = make_case("pass")
    with start_child(case) as child:
        process = psutil.Process(child.pid)
    (journal,) = (one.path for one in process.open_files() if one.path.endswith(".stack"))
    assert os.access(journal, os.F_OK)
    with start_child(case) as child:
        assert child.pid == process.pid
    case.runtime.close()
    assert not process.is_running()
    assert not os.access(journal, os.F_OK)


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL])
def test_sending_to_a_closed_pipe_is_reported_by_receive(code):
    connection = Connection(io.BytesIO(), Mock(**{"flush.side_effect": OSError(code, "closed")}))
    connection.send("call")
    assert connection.receive() == ()

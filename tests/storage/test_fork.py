import fcntl
import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sessiontck.adapters.disk.locks import hold_lock
from sessiontck.adapters.file.lifecycle import FileLifecycle
from sessiontck.adapters.file.transcripts import FileTranscripts
from sessiontck.adapters.sqlite import connection
from sessiontck.adapters.sqlite.stores import (
    SqliteLifecycle,
    SqliteRows,
    SqliteSnapshots,
    SqliteTranscripts,
)
from sessiontck.reference.session import Session
from sessiontck.spec.errors import Unavailable
from tests.storage.forking import TIMEOUT_SECONDS, fork_child, forks_with_threads

pytestmark = forks_with_threads

TRANSCRIPT = (lambda store, id: store.append(id, [{}]), lambda store, id: store.read(id))
LIFECYCLE = (lambda store, id: store.append_event(id, {}), lambda store, id: store.load_events(id))
WRITE_AND_READ = {
    FileTranscripts: TRANSCRIPT,
    FileLifecycle: LIFECYCLE,
    SqliteTranscripts: TRANSCRIPT,
    SqliteLifecycle: LIFECYCLE,
    SqliteRows: (
        lambda store, id: store.put_blobs([{"hash": id, "content": id}]),
        lambda store, id: store.get_blobs([id]),
    ),
    SqliteSnapshots: (
        lambda store, id: store.save(Session(id).to_snapshot()),
        lambda store, id: store.load(id),
    ),
}

EXIT_CHILD_IN_TRANSACTION = """
import os, sys
from sessiontck.adapters.sqlite.stores import SqliteTranscripts

with SqliteTranscripts(sys.argv[1]) as store, store.database.begin_write():
    store.append("s", [{"text": "x" * 5000}] * 1000)  # Exceeds the cache, so it reaches the WAL.
    if (pid := os.fork()) == 0:
        sys.exit()
    assert os.waitpid(pid, 0)[1] == 0
    assert len(store.read("s")) == 1000
"""


@pytest.fixture(params=WRITE_AND_READ, ids=lambda store_class: store_class.__name__)
def open_store(request, tmp_path):
    return lambda: request.param(tmp_path)


def write(store, id):
    WRITE_AND_READ[type(store)][0](store, id)


def assert_stored(open_store, *ids):
    with open_store() as store:
        assert [id for id in ids if not WRITE_AND_READ[type(store)][1](store, id)] == []


def write_after_pause(open_store, id="child"):
    store = open_store()
    yield
    write(store, id)
    yield


@contextmanager
def run_in_thread(context_manager, release):
    """Hold `context_manager` in another thread until the event `release` is set."""
    entered = threading.Event()

    def hold_context():
        with context_manager:
            entered.set()
            assert release.wait(TIMEOUT_SECONDS)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(hold_context)
        assert entered.wait(TIMEOUT_SECONDS)
        try:
            yield
        finally:
            release.set()
            future.result()


@pytest.mark.parametrize("action", ["ignore", "close", "collect", "write"])
def test_child_writes_survive_parent_close(open_store, action):
    handles = [open_store(), open_store()]
    write(handles[0], "before")

    def run_child():
        store = open_store()
        yield
        write(store, "first")
        if action == "close":
            handles[0].close()
        elif action == "collect":
            handles.clear()
            gc.collect()
        elif action == "write":
            store = handles[0]
        write(store, "second")
        yield

    with fork_child(run_child) as resume_child:
        resume_child()
        for index, handle in enumerate(handles):
            write(handle, f"after-{index}")
        for handle in handles:
            handle.close()
        resume_child()
    assert_stored(open_store, "before", "after-0", "after-1", "first", "second")


def test_grandchild_writes_survive_both_ancestors_closing(open_store):
    def run_child():
        store = open_store()
        write(store, "child")
        with fork_child(lambda: write_after_pause(open_store, "grandchild")) as resume_grandchild:
            resume_grandchild()
            store.close()
            yield
            resume_grandchild()

    with open_store() as store, fork_child(run_child) as resume_child:
        resume_child()
        write(store, "parent")
        store.close()
        resume_child()
    assert_stored(open_store, "parent", "child", "grandchild")


def test_unclosed_garbage_handle_does_not_reach_child(open_store):
    write(open_store(), "parent")
    with fork_child(lambda: write_after_pause(open_store)) as resume_child:
        resume_child()
        gc.collect()
        assert_stored(open_store, "parent")
        resume_child()
    assert_stored(open_store, "parent", "child")


def test_retained_exception_does_not_keep_connection_open(tmp_path):
    def open_store():
        return SqliteTranscripts(tmp_path)

    with open_store() as store:
        with pytest.raises(Unavailable) as raised, store.database.begin_write():
            store.database.execute_many("INSERT INTO messages VALUES ('s', 0, ?)", [[b""]] * 2)
        with fork_child(lambda: write_after_pause(open_store)) as resume_child:
            resume_child()
            assert store.list_ids() == []
            store.close()
            del raised
            gc.collect()
            resume_child()
    assert_stored(open_store, "child")


def test_fork_while_threads_open_write_and_close(open_store):
    stop, ids = threading.Event(), []

    def write_until_stopped(name):
        while not stop.is_set():
            with open_store() as store:
                for handle in (store, shared):
                    write(handle, id := f"{name}-{len(ids)}")
                    ids.append(id)

    with open_store() as shared, ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(write_until_stopped, name) for name in "abc"]
        try:
            for id in map(str, range(5)):
                with fork_child(lambda id=id: write_after_pause(open_store, id)) as resume_child:
                    resume_child()
                    resume_child()
                ids.append(id)
        finally:
            stop.set()
        for future in futures:
            future.result()
    assert_stored(open_store, *ids)


def test_fork_waits_for_transaction_that_needs_another_handle(tmp_path):
    @contextmanager
    def use_both_handles():
        with store.database.begin_write():
            yield
            write(other, "other")
            write(store, "parent")

    def open_store():
        return SqliteTranscripts(tmp_path)

    release = threading.Event()
    with open_store() as store, SqliteTranscripts(tmp_path / "other") as other:
        with run_in_thread(use_both_handles(), release):
            threading.Timer(0.1, release.set).start()
            with fork_child(lambda: write_after_pause(open_store)) as resume_child:
                resume_child()
                store.close()
                resume_child()
        assert other.read("other") == [{}]
    assert_stored(open_store, "parent", "child")


@pytest.mark.parametrize("owner", ["forking thread", "other thread"])
def test_child_forked_in_open_transaction_is_refused(tmp_path, monkeypatch, owner):
    monkeypatch.setattr(connection, "_FORK_TIMEOUT_SECONDS", 0)

    def run_child():
        for call in (lambda: SqliteTranscripts(tmp_path), lambda: write(store, "child")):
            with pytest.raises(Unavailable, match="forked during a transaction"):
                call()
        store.close()
        write(SqliteTranscripts(tmp_path / "unrelated"), "child")
        yield

    with SqliteTranscripts(tmp_path) as store:
        transaction = store.database.begin_write()
        if owner == "other thread":
            transaction = run_in_thread(transaction, threading.Event())
        with transaction, fork_child(run_child) as resume_child:
            resume_child()
        write(store, "parent")
        assert store.list_ids() == ["parent"]


def test_child_exit_does_not_roll_back_parent_transaction(tmp_path):
    subprocess.run([sys.executable, "-c", EXIT_CHILD_IN_TRANSACTION, tmp_path], check=True)
    with SqliteTranscripts(tmp_path) as store:
        assert len(store.read("s")) == 1000
        assert store.database.fetch_value("PRAGMA integrity_check") == "ok"


def test_fork_keeps_memory_database_and_pragmas(tmp_path):
    def run_child():
        yield memory.read("s")

    with SqliteTranscripts(":memory:") as memory, SqliteTranscripts(tmp_path) as store:
        write(memory, "s")
        with fork_child(run_child) as resume_child:
            assert resume_child() == memory.read("s") == [{}]
        pragmas = ["synchronous", "fullfsync", "secure_delete"]
        assert [store.database.fetch_value(f"PRAGMA {name}") for name in pragmas] == [2, 1, 1]


def is_locked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_child_does_not_keep_file_lock_of_killed_parent(tmp_path):
    def run_grandchild():
        yield os.getpid()
        yield

    def run_child():
        with hold_lock(tmp_path / "lock"), fork_child(run_grandchild) as resume_grandchild:
            pid = resume_grandchild()
            os.kill(pid, signal.SIGSTOP)  # Or it would exit with its parent.
            yield pid

    with fork_child(run_child) as resume_child:
        grandchild_pid = resume_child()
    try:
        assert not is_locked(tmp_path / "lock")
    finally:
        os.kill(grandchild_pid, signal.SIGKILL)


def test_child_does_not_release_file_lock_of_parent(tmp_path):
    def run_child():
        yield lock.__exit__(None, None, None)

    with (lock := hold_lock(tmp_path / "lock")), fork_child(run_child) as resume_child:
        resume_child()
        assert is_locked(tmp_path / "lock")

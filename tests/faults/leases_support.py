"""A correct lease manager, unlike the built-in one, in small methods for faults to override."""

import atexit
import fcntl
import hashlib
import json
import os
import socket
import threading
import time
from contextlib import contextmanager
from uuid import uuid4

import psutil


def lock_path(location, session_id):
    return location / hashlib.sha256(session_id.encode("utf-8", "surrogatepass")).hexdigest()


def corrupt_lock(location, session_id):
    lock_path(location, session_id).write_text("{half")


class FlockLeases:
    """One JSON file for each lease, read and changed only under a lock on the whole directory."""

    def __init__(self, location, stale_ms=60_000, renew_every_ms=10_000, install_exit_hook=True):
        self.location, self.stale_ms, self.renew_every_ms = location, stale_ms, renew_every_ms
        self.token, self.held, self.closed = uuid4().hex, {}, threading.Event()
        self.heartbeat = threading.Thread(target=self.run_heartbeat, daemon=True)
        self.heartbeat.start()
        if install_exit_hook:
            atexit.register(self.at_exit)

    def acquire(self, session_id):
        with self.lock_directory():
            if self.closed.is_set() or self.is_blocking(self.read(session_id)):
                return False
            self.write(session_id)
            self.held[session_id] = True
            return True

    def release(self, session_id):
        with self.lock_directory():
            if self.is_own(self.read(session_id)):
                self.get_path(session_id).unlink()
            self.held.pop(session_id, None)

    def release_all(self):
        for session_id in list(self.held):
            self.release(session_id)

    def is_owner(self, session_id):
        with self.lock_directory():
            return self.is_own(self.read(session_id))

    def peek_locked_by_other(self, session_id):
        with self.lock_directory():
            return self.is_blocking(self.read(session_id))

    def inspect(self, session_id):
        with self.lock_directory():
            lock = self.read(session_id)
        if lock is None:
            return {"locked": False}
        inspection = {"locked": True, "mtimeAgoMs": lock["age"]}
        if "pid" in lock:
            inspection.update(pid=lock["pid"], hostname=lock["hostname"], alive=self.is_alive(lock))
        return inspection

    def force_release(self, session_id):
        with self.lock_directory():
            self.get_path(session_id).unlink(missing_ok=True)

    def close(self):
        self.closed.set()
        self.heartbeat.join()
        atexit.unregister(self.at_exit)
        self.release_all()

    def at_exit(self):
        self.release_all()

    def run_heartbeat(self):
        while not self.closed.wait(self.renew_every_ms / 1000):
            self.renew_all()

    def renew_all(self):
        with self.lock_directory():
            for session_id in list(self.held):
                self.renew_lease(session_id)

    def renew_lease(self, session_id):
        if self.is_own(self.read(session_id)):
            self.get_path(session_id).touch()

    def is_blocking(self, lock):
        return bool(lock) and not self.is_own(lock) and self.is_fresh(lock) and self.is_alive(lock)

    def is_own(self, lock):
        return bool(lock) and lock.get("token") == self.token

    def is_fresh(self, lock):
        return lock["age"] <= self.stale_ms

    def is_alive(self, lock):
        return "pid" not in lock or psutil.pid_exists(lock["pid"])

    def get_path(self, session_id):
        return lock_path(self.location, session_id)

    def read(self, session_id):
        path = self.get_path(session_id)
        try:
            return self.parse_lock(path.read_text()) | {
                "age": (time.time() - path.stat().st_mtime) * 1e3
            }
        except FileNotFoundError:
            return None

    def parse_lock(self, text):
        try:
            return json.loads(text)
        except ValueError:
            return {}

    def write(self, session_id):
        self.get_path(session_id).write_text(json.dumps(self.make_lock()))

    def make_lock(self):
        return {"token": self.token, "pid": os.getpid(), "hostname": socket.gethostname()}

    @contextmanager
    def lock_directory(self):
        with (self.location / "guard").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

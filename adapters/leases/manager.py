"""The lease manager of the file and SQLite backends."""

import atexit
import os
import threading
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from weakref import WeakSet

from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.leases.holders import Holder
from sessiontck.adapters.leases.lockfiles import Lock, LockFiles, remove_lock, renew_lock
from sessiontck.reference.closing import Closing
from sessiontck.spec.contracts.leases import RENEW_EVERY_MS, STALE_MS, LeaseInspection
from sessiontck.spec.errors import InvalidInput, Unavailable

_managers: "WeakSet[LeaseManager]" = WeakSet()


class LeaseManager(Closing):
    """The leases of one writer. Its threads share them, and a forked child inherits none.

    A thread renews the leases every `renew_every_ms`. Another manager's lease is taken over once
    it is unrenewed for `stale_ms`, or immediately if its holder on this host has exited.
    """

    def __init__(
        self,
        location: Path | str,
        *,
        stale_ms: float = STALE_MS,
        renew_every_ms: float = RENEW_EVERY_MS,
        install_exit_hook: bool = True,
    ) -> None:
        _check_timings(stale_ms, renew_every_ms)
        self.files = LockFiles(location)
        self._stale_ms = stale_ms
        self._renew_every_ms = renew_every_ms
        self._releases_at_exit = install_exit_hook
        self._closed = False
        self._reset_state()
        _managers.add(self)

    def acquire(self, session_id: str) -> bool:
        """Take or renew the lease, without waiting. False if another holds it, or after `close`."""
        with self._mutex, os_errors:
            if self._closed:
                return False
            locks = self.files.read(session_id)
            if self._renew_lease(session_id):
                return True
            if any(map(self._is_active, locks)):
                return False
            for lock in locks:
                remove_lock(lock.path)
            if (path := self.files.try_create(session_id, self._holder)) is None:
                return False
            self._lock_paths[session_id] = path
            self._start_heartbeat()
            return True

    def release(self, session_id: str) -> None:
        """Release the lease, if this manager still holds it."""
        with self._mutex, os_errors:
            if session_id in self._lock_paths:
                remove_lock(self._lock_paths.pop(session_id))

    def release_all(self) -> None:
        """Release every lease, even if removing one of them fails."""
        with self._mutex, os_errors, ExitStack() as stack:
            while self._lock_paths:
                stack.callback(remove_lock, self._lock_paths.popitem()[1])

    def is_owner(self, session_id: str) -> bool:
        """Whether the stored lock names this manager."""
        with os_errors:
            return any(lock.holder == self._holder for lock in self.files.read(session_id))

    def peek_locked_by_other(self, session_id: str) -> bool:
        """Whether another manager's lease would stop `acquire`."""
        with os_errors:
            locks = self.files.read(session_id)
        is_owner = any(lock.holder == self._holder for lock in locks)
        return not is_owner and any(map(self._is_active, locks))

    def inspect(self, session_id: str) -> LeaseInspection:
        """Describe the lock, stale or not."""
        with os_errors:
            locks = self.files.read(session_id)
        if not locks:
            return {"locked": False}
        inspection: LeaseInspection = {"locked": True, "mtimeAgoMs": locks[0].age_ms}
        if holder := locks[0].holder:
            inspection.update({"pid": holder.pid, "hostname": holder.hostname})
            if (alive := holder.is_alive(self._holder)) is not None:
                inspection["alive"] = alive
        return inspection

    def force_release(self, session_id: str) -> None:
        """Remove the lease, whoever holds it."""
        with os_errors:
            while not all(remove_lock(lock.path) for lock in self.files.read(session_id)):
                pass  # It was renewed concurrently.

    def close(self) -> None:
        """Release everything and stop the heartbeat. `acquire` is false from now on."""
        self._closed = True
        self._closing.set()
        self.release_all()
        if heartbeat := self._heartbeat:
            heartbeat.join()

    def _reset_state(self) -> None:
        self._holder = Holder.create_local()
        self._lock_paths: dict[str, Path] = {}
        self._mutex = threading.Lock()
        self._closing = threading.Event()
        self._heartbeat: threading.Thread | None = None

    def _is_active(self, lock: Lock) -> bool:
        # A malformed lock may belong to a live writer, so it expires only by age.
        dead = lock.holder is not None and lock.holder.is_alive(self._holder) is False
        return not dead and lock.age_ms <= self._stale_ms

    def _renew_lease(self, session_id: str) -> bool:
        if session_id not in self._lock_paths:
            return False
        if path := renew_lock(self._lock_paths[session_id], self._holder):
            self._lock_paths[session_id] = path
        else:
            del self._lock_paths[session_id]
        return path is not None

    def _start_heartbeat(self) -> None:
        if self._heartbeat is None:
            thread = threading.Thread(target=self._renew_loop, name="lease heartbeat", daemon=True)
            thread.start()
            self._heartbeat = thread

    def _renew_loop(self) -> None:
        while not self._closing.wait(self._renew_every_ms / 1000):
            with self._mutex:
                session_ids = list(self._lock_paths)
                if not session_ids:
                    self._heartbeat = None  # So that an idle manager can be collected.
                    return
            for session_id in session_ids:
                with self._mutex, suppress(OSError):  # The next heartbeat retries.
                    self._renew_lease(session_id)


def _check_timings(stale_ms: float, renew_every_ms: float) -> None:
    for name, value in {"stale_ms": stale_ms, "renew_every_ms": renew_every_ms}.items():
        if type(value) not in (int, float) or not 0 < value / 1000 <= threading.TIMEOUT_MAX:
            raise InvalidInput(f"{name} must be a positive number of milliseconds, not {value!r}")
    if renew_every_ms >= stale_ms:
        warnings.warn(
            f"with renew_every_ms={renew_every_ms} and stale_ms={stale_ms}, an idle holder's lease "
            "goes stale between heartbeats. Renew about six times in each stale_ms.",
            RuntimeWarning,
            stacklevel=3,
        )


@atexit.register
def _close_at_exit() -> None:
    for manager in list(_managers):
        if manager._releases_at_exit:
            with suppress(Unavailable):  # A dead holder's lease is taken over anyway.
                manager.close()


def _reset_in_child() -> None:
    for manager in _managers:
        manager._reset_state()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_in_child)

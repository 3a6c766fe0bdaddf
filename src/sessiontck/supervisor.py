"""`ProcessSupervisor`: the one owner of workers, children, cleanup processes and servers.

It lies below `adapters` and `conformance`, since both start processes. psutil is imported on
first use, which keeps it out of a run's start-up.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_KILL_TIMEOUT_SECONDS = 5
_WORKER_POLL_SECONDS = 0.25


class ProcessSupervisor:
    """Some processes, all their descendants, and a temporary directory for their files."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="sessiontck-"))
        self._marker = f"SESSIONTCK_SUPERVISOR_{os.urandom(8).hex().upper()}"
        self.environment = {self._marker: "1"}
        """A process that has this in its environment is supervised, whoever started it."""
        self._owner_pid = os.getpid()
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._group_ids: set[int] = set()

    def start_process(
        self, command: Sequence[str], environment: Mapping[str, str] = {}, **options: Any
    ) -> subprocess.Popen[bytes]:
        """`options` are those of `Popen`. The standard streams default to the null device."""
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | options
        variables = {**os.environ, **environment, **self.environment}
        self._processes.add(process := subprocess.Popen(command, env=variables, **options))
        return process

    def kill_process(self, process: subprocess.Popen[bytes]) -> None:
        """Kill and reap this process alone, and close its pipes."""
        self._processes.discard(process)
        process.kill()
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):  # Flushing to a closed pipe: EPIPE, or EINVAL on Windows.
                pipe.close()

    def adopt_group(self, leader_pid: int) -> None:
        """Kill this process group when its leader exits: a fork would keep its pipes open."""
        if sys.platform != "win32":
            self._group_ids.add(leader_pid)
            threading.Thread(target=self._watch_group, args=(leader_pid,), daemon=True).start()

    def kill_all(self) -> None:
        """Kill every supervised process, and wait until they have released their files."""
        import psutil

        # A process can leave its parent, its group or its environment. Few leave all three.
        pending = set()
        for started in list(self._processes):
            if started.poll() is None:
                with suppress(psutil.Error):
                    pending.update(psutil.Process(started.pid).children(recursive=True))
            self.kill_process(started)
        for group_id in list(self._group_ids):
            self.kill_group(group_id)
        killed: set[psutil.Process] = set()
        # Each further scan finds what a process started just before it was killed.
        while pending := {*pending, *filter(self._is_marked, psutil.process_iter())} - killed:
            for process in pending:
                with suppress(psutil.Error):
                    process.kill()
            killed |= pending
        wait_until(lambda: all(_has_exited(one.pid) for one in killed), _KILL_TIMEOUT_SECONDS)

    def close(self) -> None:
        """Kill first: Windows cannot delete a file that a process has open."""
        if os.getpid() == self._owner_pid:  # A fork inherits the owner's exit hooks.
            self.kill_all()
            shutil.rmtree(self.directory, ignore_errors=True)

    def _is_marked(self, process: Any) -> bool:
        import psutil

        # On macOS, psutil lets the last two through for a process that is exiting or protected.
        with suppress(psutil.Error, OSError, SystemError):
            return process.pid != os.getpid() and self._marker in process.environ()
        return False

    def _watch_group(self, leader_pid: int) -> None:
        time.sleep(_WORKER_POLL_SECONDS)  # Importing psutil would compete with the run's start.
        while not _has_exited(leader_pid):
            time.sleep(_WORKER_POLL_SECONDS)
        self.kill_group(leader_pid)

    def kill_group(self, group_id: int) -> None:
        """Kill a group that `adopt_group` has registered."""
        with suppress(KeyError, OSError):  # Only once: afterwards the id may be reused.
            self._group_ids.remove(group_id)
            os.killpg(group_id, signal.SIGKILL)


def wait_until(condition: Callable[[], object], timeout: float) -> bool:
    """Poll `condition`, and return whether it became true within `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (is_met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.005)
    return is_met


def _has_exited(pid: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True

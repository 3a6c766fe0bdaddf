"""Processes that have loaded a target. A load can take seconds, so they are kept between checks."""

import os
import subprocess
import sys
import threading
import weakref
from collections import defaultdict
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.verdict import Inconclusive
from sessiontck.conformance.processes.connection import Connection
from sessiontck.supervisor import ProcessSupervisor

_LOAD_TIMEOUT_SECONDS = 120
_PRELOADED_COUNT = 2
# Its output goes to no file, which a limit on file sizes would cut. With -B, nor does bytecode.
_COMMAND = (sys.executable, "-B", "-P", "-m", "sessiontck.conformance.processes.child_main")


class AdapterLoadError(Inconclusive):
    """The argument is the cause."""

    def __str__(self) -> str:
        return f"the adapter will not load in another process: {self.args[0]}"


class ProcessConfig(NamedTuple):
    spec: str
    is_disposable: bool
    timeout: float
    environment: tuple[tuple[str, str], ...]


class TargetProcess:
    """A process that runs `child_main`. It begins to load the target at once."""

    def __init__(
        self, supervisor: ProcessSupervisor, config: ProcessConfig, modules: list[str]
    ) -> None:
        self.config = config
        self.is_fork_server: bool | None = None
        """None until it has loaded the target."""
        self.journal = supervisor.directory / os.urandom(8).hex()
        environment = {"PYTHONPATH": os.pathsep.join(sys.path), **dict(config.environment)}
        self.popen = popen = supervisor.start_process(
            _COMMAND, environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.connection = Connection(cast(IO[bytes], popen.stdout), cast(IO[bytes], popen.stdin))
        self.connection.send(
            config.spec, config.is_disposable, self.journal, config.timeout, modules
        )

    def receive(self) -> tuple[Any, ...]:
        return self.connection.receive() or ("exited", self.popen.wait())


class ProcessPool:
    """The idle processes of one `Runtime`."""

    def __init__(self, runtime: Runtime) -> None:
        self._supervisor = ProcessSupervisor()
        self._factory_imports = runtime.factory_imports
        self._idle: defaultdict[ProcessConfig, list[TargetProcess]] = defaultdict(list)
        self._load_timeouts: dict[str, str] = {}
        runtime.exits.callback(runtime.resources.pop, ProcessPool)
        runtime.exits.callback(weakref.finalize(self, self._supervisor.close))

    def acquire(self, config: ProcessConfig, count: int) -> list[TargetProcess]:
        """Processes that have loaded the target. Raises `AdapterLoadError`."""
        if cause := self._load_timeouts.get(config.spec):  # Each check would wait for it again.
            raise AdapterLoadError(cause)
        for other in [other for other in self._idle if other.spec != config.spec]:
            self._discard_processes(*self._idle.pop(other))
        idle = self._fill_idle(config, count)
        processes, idle[:] = idle[:count], idle[count:]
        try:
            for process in processes:
                if process.is_fork_server is None:
                    self._wait_for_load(process)
        except BaseException:
            self._discard_processes(*processes)
            raise
        if config.is_disposable and not processes[0].is_fork_server and not config.environment:
            self._fill_idle(config, _PRELOADED_COUNT)  # The next ones load while these are in use.
        return processes

    def release(self, process: TargetProcess) -> None:
        if process.popen.poll() is None:
            self._idle[process.config].append(process)
        else:
            self._discard_processes(process)

    def _fill_idle(self, config: ProcessConfig, count: int) -> list[TargetProcess]:
        idle = self._idle[config]
        modules = self._factory_imports[config.spec]
        idle += (TargetProcess(self._supervisor, config, modules) for _ in range(count - len(idle)))
        return idle

    def _wait_for_load(self, process: TargetProcess) -> None:
        timeout = max(_LOAD_TIMEOUT_SECONDS, process.config.timeout)

        def abort_load() -> None:
            self._load_timeouts[process.config.spec] = (
                f"its import did not finish within {timeout:g} s. Look for a lock that the "
                "import takes, or raise --timeout"
            )
            process.popen.kill()

        (timer := threading.Timer(timeout, abort_load)).start()
        try:
            kind, detail = process.receive()
        finally:
            timer.cancel()
            timer.join()
        if kind == "exited":
            detail = f"{process.config.spec} will not load: it crashed or hung (status {detail})."
        if kind != "loaded":
            raise AdapterLoadError(self._load_timeouts.get(process.config.spec, detail))
        process.is_fork_server = detail

    def _discard_processes(self, *processes: TargetProcess) -> None:
        for process in processes:
            self._supervisor.kill_process(process.popen)
            with suppress(OSError):  # On Windows a descendant may still have it open.
                process.journal.unlink()

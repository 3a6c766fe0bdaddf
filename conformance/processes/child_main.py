"""A child process: it loads a target, then runs the jobs that its parent sends.

For disposable children it is a fork server if that is safe, which saves loading the target again.
"""

import atexit
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.targets import NoVerdict, Target, load_target
from sessiontck.conformance.harness.trace import Trace
from sessiontck.conformance.harness.verdict import Unsupported, Violation, make_assertion_violation
from sessiontck.conformance.processes.connection import Connection
from sessiontck.spec.registry import load_contract


class _ChildProcess:
    def __init__(self) -> None:
        # The pipes move off the standard streams, since a store may print.
        self._descriptors: tuple[int, ...] = os.dup(0), os.dup(1)
        self._parent = Connection(*map(os.fdopen, self._descriptors, ("rb", "wb")))
        _redirect_to_null(0, 1)
        self._is_forking = False
        if sys.platform != "win32":
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.register_at_fork(after_in_child=self._disconnect_foreign_fork)

    def serve(self) -> None:
        spec, is_disposable, journal, timeout, modules = self._parent.receive()
        try:
            target = load_target(spec)
        except NoVerdict as problem:
            self._parent.send("unloadable", str(problem))
            return
        _prepare_process(target, modules)
        is_fork_server = is_disposable and _is_fork_safe(self._descriptors)
        self._parent.send("loaded", is_fork_server)
        message = self._wait_for_fork() if is_fork_server else self._parent.receive()
        target = replace(target, runtime=Runtime())
        target.runtime.resources[Connection] = self._parent
        target.runtime.watchdog.start(journal, timeout)
        while message:
            kind, *details = message
            if kind == "begin":
                contract, settings, location = details
                case = Case[Any](target, contract, settings, location, Trace()).copy_for_client()
                self._parent.send("begun", os.getpid())
            elif kind == "call":
                self._parent.send("returned", *_run_job(case, *details), case.trace.drain())
            else:
                atexit._run_exitfuncs()
                os._exit(0)  # Returning would finalize the handles, which would close them.
            message = self._parent.receive()

    def _wait_for_fork(self) -> tuple[Any, ...]:
        """Fork for each "begin" message, and return it in the fork. Report each fork's exit."""
        while message := self._parent.receive():
            if message[0] == "begin":  # Any other was meant for a fork that has been killed.
                self._is_forking = True
                pid = os.fork()
                self._is_forking = False
                if pid == 0:
                    return message
                self._parent.send("exited", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)

    def _disconnect_foreign_fork(self) -> None:
        """A store's own fork must not hold the pipes, or the parent would miss this one's exit."""
        if not self._is_forking:
            _redirect_to_null(*self._descriptors)
            self._descriptors = ()


def _redirect_to_null(*descriptors: int) -> None:
    with Path(os.devnull).open("r+b", buffering=0) as null:
        for descriptor in descriptors:
            os.dup2(null.fileno(), descriptor)


def _is_fork_safe(own_descriptors: tuple[int, ...]) -> bool:
    """Whether a fork would lack no thread, and share no file, socket or memory with the next."""
    process = Path("/proc/self")
    if sys.platform != "linux" or threading.active_count() > 1 or not process.exists():
        return False
    for link in list((process / "fd").iterdir()):
        # A device such as /dev/urandom has no state. The listing's own descriptor is closed.
        if int(link.name) not in own_descriptors and link.exists() and not link.is_char_device():
            return False
    if b" rw-s " in (process / "maps").read_bytes():  # A `multiprocessing.Lock`, for example.
        return False
    # A thread pool that supports fork, such as that of numpy's OpenBLAS, stops before each one.
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.kill(pid, signal.SIGKILL)  # A library's fork handler may block in it.
    os.waitpid(pid, 0)
    return len(list((process / "task").iterdir())) == 1


def _prepare_process(target: Target, modules: list[str]) -> None:
    """Do once what each fork would repeat. `modules` were imported by the target's factories."""
    for module in modules:
        with suppress(Exception):  # The factory will import it again, and report the error.
            import_module(module)
    for contract in target.adapter.contracts:
        for operation in load_contract(contract).operations.values():
            if operation.validator:
                operation.validator.compile_schema()


def _run_job(case: Case, job: Callable[..., Any], arguments: Any) -> tuple[Any, Exception | None]:
    try:
        return job(case, *arguments), None
    except (Violation, Unsupported) as verdict:
        return None, verdict
    except Exception as error:
        if isinstance(error, AssertionError) and case.settings.is_user_check:
            return None, make_assertion_violation(error)
        return None, RuntimeError(f"in a child process: {traceback.format_exc(limit=-2)}")
    finally:
        case.runtime.watchdog.reset()


if __name__ == "__main__":
    try:
        _ChildProcess().serve()
    except BaseException:
        os._exit(1)  # A normal exit would wait for the store's threads.
    os._exit(0)

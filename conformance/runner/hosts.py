"""The machines that workers run on: this one, and those behind the gateways of `--tx`.

xdist would run the checks in a gateway's own process, so that one crash would take the machine
out of the run. Here that process is a `Host`, which starts workers and outlives them.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import execnet

from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.harness.watchdog import read_crash_report
from sessiontck.conformance.processes.orphan_cleanup import clean_up_orphaned_locations
from sessiontck.conformance.processes.run_scope import supervise_processes
from sessiontck.conformance.report.model import Failure, make_failure
from sessiontck.conformance.runner.xdist_compat import silence_remote_errors
from sessiontck.supervisor import ProcessSupervisor

_SERVE = f"from {__name__} import serve; serve(channel)"


class Host:
    def __init__(self, supervisor: ProcessSupervisor) -> None:
        self._supervisor = supervisor
        self._worker_pids: dict[str, int] = {}

    def register_worker(self, worker_id: str, pid: int) -> str:
        """Supervise a new worker, and return the path of its journal."""
        self._supervisor.adopt_group(pid)
        self._worker_pids[worker_id] = pid
        return str(self._get_journal_path(worker_id))

    def read_worker_crash(self, worker_id: str, timeout: float) -> Failure:
        report = read_crash_report(self._get_journal_path(worker_id), timeout)
        return make_failure(report.violation, report.calls)

    def clean_up_worker(self, worker_id: str) -> None:
        """Kill the children of a worker that has ended, and clean up the locations that it left."""
        self._supervisor.kill_group(self._worker_pids[worker_id])
        clean_up_orphaned_locations(self._supervisor, worker_id)

    def kill_workers(self) -> None:
        self._supervisor.kill_all()

    def _get_journal_path(self, worker_id: str) -> Path:
        return self._supervisor.directory / f"{worker_id}.journal"


@contextmanager
def connect_to_host(gateway_spec: str, group: execnet.Group, name: str) -> Iterator[Host]:
    """The host behind a gateway. Workers reach it by `popen//via=name`. Raises `NoVerdict`."""
    silence_remote_errors()  # xdist reports a lost worker, and `_RemoteHost` a lost host.
    try:
        # The host serves the controller and each of its workers at once, which takes threads.
        gateway = group.makegateway(f"{gateway_spec}//id={name}//execmodel=thread")
        channel = gateway.remote_exec(_SERVE)
        channel.receive()
    except Exception as error:  # execnet has no common class, and lets the socket's through.
        cause = str(error).strip().rpartition("\n")[2] or type(error).__name__
        raise NoVerdict(
            f"cannot connect to gateway {gateway_spec}: {cause}\n"
            "A gateway is socket=HOST:PORT or ssh=HOST, and its Python needs sessiontck."
        ) from error
    try:
        yield cast(Host, _RemoteHost(gateway_spec, channel))
    finally:
        with suppress(OSError, EOFError, channel.RemoteError):
            channel.send(None)
            channel.waitclose()


class _RemoteHost:
    """Calls the methods of the `Host` that `serve` keeps."""

    def __init__(self, gateway_spec: str, channel: execnet.Channel) -> None:
        self._spec = gateway_spec
        self._channel = channel

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            self._channel.send((method, arguments))
            return json.loads(self._channel.receive())
        except (OSError, EOFError) as error:
            hint = "Check that machine, and run again."
            raise NoVerdict(f"the connection to --tx {self._spec} was lost.\n{hint}") from error


def serve(channel: execnet.Channel) -> None:
    """Runs in the gateway's process until the run ends or the connection does."""
    with supervise_processes() as supervisor, suppress(EOFError):
        host = Host(supervisor)
        channel.send("ready")
        for method, arguments in iter(channel.receive, None):
            channel.send(json.dumps(getattr(host, method)(*arguments)))


def detach_from_terminal(channel: "execnet.Channel") -> None:
    """Runs first in a worker, so that it gets no Ctrl-C and writes nothing to the terminal.

    execnet sends this function's source, so it can use no other name of this module.
    """
    import os
    import sys

    if sys.platform != "win32":
        os.setsid()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    channel.send(os.getpid())

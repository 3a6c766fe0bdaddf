"""A server that the kit starts from a command, and that its child processes then share."""

import atexit
import hashlib
import json
import os
import secrets
import shutil
import socket
import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple

import psutil

from sessiontck.spec.errors import Unavailable
from sessiontck.spec.redaction import redact
from sessiontck.spec.routes import SCRATCH_PREFIX
from sessiontck.spec.text import sanitize_line
from sessiontck.supervisor import ProcessSupervisor, wait_until

_HOST = "127.0.0.1"
_START_TIMEOUT_SECONDS = 25
_STOP_TIMEOUT_SECONDS = 5
_MAX_DETAIL_LENGTH = 160


class Address(NamedTuple):
    owner_pid: int
    """The process that started the server."""
    port: int
    directory: str
    token: str
    scoped_token: str

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self.port}/stores/{{store}}"

    @property
    def data(self) -> Path:
        return Path(self.directory, "data")


class ServerProcess:
    """`{port}` and `{data}` in the command are filled in, and `{tokens}` with a file of scopes."""

    def __init__(self, command: Sequence[str]) -> None:
        with socket.create_server((_HOST, 0)) as probe:
            port = probe.getsockname()[1]
        self._supervisor = ProcessSupervisor()
        atexit.register(self.close)
        directory = self._supervisor.directory
        token = os.environ.get("SESSIONTCK_TOKEN") or secrets.token_urlsafe()
        self.address = Address(os.getpid(), port, str(directory), token, secrets.token_urlsafe())
        self.address.data.mkdir()
        tokens = directory / "tokens.json"
        tokens.write_text(json.dumps({self.address.scoped_token: ["default"]}))
        for name, value in {"port": port, "data": self.address.data, "tokens": tokens}.items():
            command = [word.replace(f"{{{name}}}", str(value)) for word in command]
        self._command = command
        self._working_directory = Path.cwd()
        self._output = directory / "output"
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._output.open("wb") as output:
            try:
                self._process = process = self._supervisor.start_process(
                    self._command,
                    {"SESSIONTCK_TOKEN": self.address.token},
                    cwd=self._working_directory,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                )
            except OSError as error:
                raise Unavailable(f"cannot run {self._command[0]}: {error.strerror}") from None
        if not wait_until(
            lambda: self._is_ready() or process.poll() is not None, _START_TIMEOUT_SECONDS
        ):
            self.kill()
            event = f"did not answer on {_HOST}:{{port}} within {_START_TIMEOUT_SECONDS} s"
            raise self._make_error(event)
        if process.poll() is not None and not self._is_ready():
            raise self._make_error(f"exited with status {process.returncode}")

    def kill(self) -> None:
        self._supervisor.kill_all()
        wait_until(lambda: not self._is_listening(), _STOP_TIMEOUT_SECONDS)
        self._process = None

    def restart_if_exited(self) -> None:
        """If the server has exited, start it on empty data for the later checks, and raise."""
        process = self._process
        # In a fork the running server is not a child, so `poll` would report an exit.
        if os.getpid() != self.address.owner_pid or (process and process.poll() is None):
            return
        error = process and self._make_error(f"exited with status {process.returncode}")
        self.kill()
        shutil.rmtree(self.address.data, ignore_errors=True)
        self.address.data.mkdir(exist_ok=True)
        self.start()
        if error:
            raise error

    def close(self) -> None:
        self._supervisor.close()

    def _is_ready(self) -> bool:
        """An open port is not enough: a container's is open before its server has started."""
        with (
            suppress(OSError, HTTPException),
            closing(HTTPConnection(_HOST, self.address.port, timeout=2)) as probe,
        ):
            probe.request("GET", f"/stores/{SCRATCH_PREFIX}probe/capabilities")
            return probe.getresponse().status not in (502, 503)
        return False

    def _is_listening(self) -> bool:
        with suppress(OSError), socket.create_connection((_HOST, self.address.port), 1):
            return True
        return False

    def _make_error(self, event: str) -> Unavailable:
        output = self._output.read_bytes().decode(errors="replace")
        output = redact(output, self.address.token, self.address.scoped_token)
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        # Runtimes end a crash with a stack or their version, so the last line seldom says why.
        lines = [line for line in lines if "error" in line.lower()] or lines
        detail = f": {sanitize_line(lines[-1][:_MAX_DETAIL_LENGTH])}" if lines else ""
        return Unavailable(f"the server {event}{detail}")


def launch_server(command: Sequence[str]) -> tuple[Address, ServerProcess | None]:
    """Start the server, unless an ancestor of this process has: then give its address alone."""
    # Each pytest worker has a server of its own, which it can kill without harm to the others.
    worker = [os.environ.get(f"PYTEST_XDIST_{name}") for name in ("TESTRUNUID", "WORKER")]
    digest = hashlib.sha256(json.dumps([command, worker]).encode()).hexdigest()
    variable = f"SESSIONTCK_SERVER_{digest[:16].upper()}"
    if inherited := os.environ.get(variable):
        address = Address(*json.loads(inherited))
        if address.owner_pid != os.getpid() and psutil.pid_exists(address.owner_pid):
            return address, None
    server = ServerProcess(command)
    server.start()
    os.environ[variable] = json.dumps(server.address)
    return server.address, server

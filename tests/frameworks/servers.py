"""Temporary database servers on the loopback, for the frameworks' stores."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import pytest

from tests.cli.user import wait_until
from tests.postgres.cluster import find_binaries, find_free_port, run_cluster


@contextmanager
def run_servers(*names):
    """Start `"redis"` or `"postgres"`, and set `REDIS_URL` or `POSTGRES_DSN` to its address."""
    with ExitStack() as stack:
        variables = {}
        if "redis" in names:
            program = _require_program("redis-server", shutil.which("redis-server"))
            variables["REDIS_URL"] = stack.enter_context(_run_redis(program))
        if "postgres" in names:
            binaries = _require_program("PostgreSQL", find_binaries())
            variables["POSTGRES_DSN"] = stack.enter_context(run_cluster(binaries))
        stack.enter_context(patch.dict(os.environ, variables))
        yield


def _require_program(name, path):
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def _run_redis(program):
    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    port = find_free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory(prefix="redis-") as directory,
        subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            assert wait_until(is_listening), "redis-server did not start"
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()

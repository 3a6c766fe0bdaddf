"""A temporary PostgreSQL cluster on the loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def find_binaries():
    """Return the directory of the server's binaries, which Debian keeps off the PATH, or None."""
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    initdb = shutil.which("initdb") or debian
    return initdb and Path(initdb).resolve().parent


@contextmanager
def run_cluster(binaries):
    """Start a server and yield its DSN. Stop and remove it afterwards."""
    # Not under `tmp_path`: the server cannot run as root, and other users cannot access that.
    with tempfile.TemporaryDirectory(prefix="postgres-") as directory:
        account = {}
        if os.geteuid() == 0:
            account = {"user": "nobody", "extra_groups": []}
            shutil.chown(directory, "nobody")

        def run_program(program, *arguments):
            command = [binaries / program, "-D", "data", *arguments]
            process = subprocess.run(
                command, cwd=directory, capture_output=True, text=True, **account
            )
            log = Path(directory, "log")
            assert process.returncode == 0, process.stderr + (
                log.read_text() if log.exists() else ""
            )

        password, port = secrets.token_hex(), find_free_port()
        Path(directory, "password").write_text(password)
        Path(directory, "password").chmod(0o644)
        run_program(
            "initdb",
            *["--username=tck", "--auth=md5", "--pwfile=password"],
            *["--encoding=UTF8", "--no-locale", "--no-sync"],
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run_program("pg_ctl", "--wait", "--log=log", "-o", options, "start")
        try:
            yield f"postgresql://tck:{password}@127.0.0.1:{port}/postgres?gssencmode=disable"
        finally:
            run_program("pg_ctl", "--wait", "--mode=immediate", "stop")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]

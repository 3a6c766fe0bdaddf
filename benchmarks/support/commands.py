"""Runs a command-line program, to be timed as a whole process."""

import os
import subprocess
import sysconfig
from collections.abc import Callable
from pathlib import Path

_SCRIPTS = Path(sysconfig.get_path("scripts"))


def make_command(directory: Path, line: str, status: int = 0) -> Callable[[], str]:
    """Return a function that runs the command `line` in `directory` and returns its stdout."""
    program, *arguments = line.split()
    # Other pytest plugins stay out, and bytecode is kept: their cost would hide ours.
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run() -> str:
        words = [_SCRIPTS / program, *arguments]
        process = subprocess.run(
            words, cwd=directory, env=environment, capture_output=True, text=True
        )
        if process.returncode != status:
            raise RuntimeError(
                f"{line} ended in {process.returncode}:\n{process.stdout}{process.stderr}"
            )
        return process.stdout

    return run

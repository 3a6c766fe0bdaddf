"""Running the command line under an address-space limit."""

import subprocess
import sys

import pytest

LIMIT_KIB = 512 * 2**10


def run_with_memory_limit(*arguments, **options):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces RLIMIT_AS")
    shell = ["sh", "-c", f'ulimit -v {LIMIT_KIB} && exec "$@"', "sh"]
    command = [*shell, sys.executable, "-m", "sessiontck", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def write_sparse_file(path, prefix, size):
    with path.open("wb") as file:
        file.write(prefix)
        file.truncate(size)
    return path

import os
import shutil
import tempfile
from pathlib import Path

_IN_MEMORY = Path("/dev/shm")


def pytest_configure():
    """Use tmpfs if it has enough free space: no test can observe whether an fsync reached disk."""
    if os.access(_IN_MEMORY, os.W_OK) and shutil.disk_usage(_IN_MEMORY).free > 2**31:
        tempfile.tempdir = os.environ["TMPDIR"] = str(_IN_MEMORY)

"""A store's directory, with a file that records its format version."""

from pathlib import Path

from sessiontck.adapters.disk.durable import make_directory, os_errors, replace_file
from sessiontck.adapters.disk.locks import hold_lock
from sessiontck.adapters.formats import check_format_version
from sessiontck.spec.errors import Corrupt

_VERSION_FILE = ".format"


def open_directory(location: Path | str, name: str, version: int) -> Path:
    """Return the absolute path of `location/name`. Create it, or check its format version."""
    directory = Path(location, name).absolute()
    marker = directory / _VERSION_FILE
    with os_errors:
        if not marker.exists():
            make_directory(directory)
            with hold_lock(directory / f"{_VERSION_FILE}.lock"):
                if not marker.exists():
                    replace_file(marker, b"%d\n" % version)
        try:
            stored = int(marker.read_text("utf-8-sig"))
        except ValueError:
            stored = 0
    if stored < 1:
        raise Corrupt(f"{marker} must contain the format version, such as {version}")
    check_format_version(directory, stored, version)
    return directory

import pytest

from sessiontck.adapters.disk.directory import open_directory
from sessiontck.spec.errors import Corrupt, Unavailable


@pytest.mark.requirement("formats.versioned")
def test_newer_directory_is_rejected_unmodified(tmp_path):
    directory = open_directory(tmp_path, "store", 2)
    before = {path: path.read_bytes() for path in directory.iterdir()}
    with pytest.raises(Unavailable, match=r"version 2.*up to 1"):
        open_directory(tmp_path, "store", 1)
    assert {path: path.read_bytes() for path in directory.iterdir()} == before


@pytest.mark.parametrize("content", [b"", b"\xff", b"0"])
def test_invalid_version_file_is_corrupt(tmp_path, content):
    (open_directory(tmp_path, "store", 1) / ".format").write_bytes(content)
    with pytest.raises(Corrupt, match="format version"):
        open_directory(tmp_path, "store", 1)

import re
from pathlib import PureWindowsPath

import pytest

from sessiontck.adapters.disk.names import from_file_name, to_file_name
from sessiontck.adapters.file.transcripts import FileTranscripts

pytestmark = pytest.mark.requirement("files.names")

IDS = [
    *["a", "A", "%41", "a.", "a ", "a/b", "a\\b", "a:b", "a_b", "a%2fb", "a%2Fb", ".", "..", "~"],
    *["con", "CON", "%63on", "nul.txt", "com1", "lpt9", "con\n", "\0", ".format", "a.jsonl.tmp"],
    *["é", "e\u0301", "ß", "ss", "\u212a", "k", "\ud83d", "\ud83d\ude00", "😀"],
    *["x" * 128, "x" * 129, "x" * 255 + "a", "x" * 255 + "A", "😀" * 256, "\ud800" * 256],
    *["x" * 200 + "\ud83d\ude00", "x" * 200 + "😀", to_file_name("x" * 129)],
]


def test_different_ids_have_different_names_where_case_folds():
    assert len({to_file_name(id).casefold() for id in IDS}) == len(IDS)


def test_every_name_is_short_and_valid_on_windows():
    for name in map(to_file_name, IDS):
        assert re.fullmatch(r"[a-z0-9_%~-]{1,128}", name)
        assert PureWindowsPath(name).stem not in {"con", "nul", "com1", "lpt9"}


def test_name_decodes_to_id_unless_hashed():
    for id in IDS:
        assert from_file_name(to_file_name(id)) == (None if "~" in to_file_name(id) else id)


@pytest.mark.parametrize("name", ["", "A", "%61", "%ff", "%", "con", "a b"])
def test_non_canonical_name_decodes_to_none(name):
    assert from_file_name(name) is None


def test_store_isolates_ids_within_its_directory(tmp_path):
    store = FileTranscripts(tmp_path)
    for number, id in enumerate(IDS):
        store.append(id, [{"n": number}])
    assert [store.read(id) for id in IDS] == [[{"n": number}] for number in range(len(IDS))]
    assert store.list_ids() == sorted(IDS)
    assert {path.parent for path in tmp_path.rglob("*.jsonl")} == {tmp_path / "transcripts"}

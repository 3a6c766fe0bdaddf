"""The bridge and the blob codec, on rows in memory."""

import json
from collections import Counter
from importlib.resources import files
from random import Random

import pytest

from sessiontck.conformance.suites.snapshots.support import (
    make_chain,
    make_messages,
    make_snapshot,
    strip_entry,
)
from sessiontck.reference.rows import MemoryRows
from sessiontck.reference.session import tree
from sessiontck.reference.snapshots import blobs, bridge
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.spec.errors import Corrupt, InvalidInput, NotFound
from sessiontck.spec.values import deep_copy, same

VECTORS = json.loads(files("sessiontck.spec").joinpath("vectors/blob-hashes.json").read_bytes())
MARKERS = ["replacementHashes", "replacementHashes_", "$snapshot", "$snapshot__", "_", "extra"]


def make_random_tree(random):
    entries = []
    for n in range(random.randrange(1, 40)):
        earlier = [entry["id"] for entry in entries[-4:]]
        parent = random.choice([*earlier * 9, "gone", None])
        entries += make_chain(f"{random.choice('mmmmmttcfx')}{n}", parent)
    return make_snapshot(entries, leaf=random.choice(entries)["id"])


@pytest.mark.requirement("bridge.identity")
@pytest.mark.parametrize("seed", range(40))
def test_reassemble_inverts_explode(seed):
    random = Random(seed)
    saved = make_random_tree(random)
    for fields in (saved, saved["metadata"], *saved["entries"]):
        for key in random.sample(MARKERS, 2):
            fields[key] = random.choice([None, 0, ["sha256:00"], {"id": key}])
    rows, argument = MemoryRows(), deep_copy(saved)
    bridge.explode_snapshot(argument, "w", rows)
    assert same(argument, saved)
    assert same(bridge.reassemble_snapshot("s", rows), saved)


def test_rows_have_the_documented_shape():
    saved = make_snapshot("m1 c1", title="T", sdkVersion="1") | {"unknown": 1}
    assert bridge.session_row_from_snapshot(saved, "w") == {
        "id": "s",
        "workspaceKey": "w",
        "leafId": "c1",
        "title": "T",
        "tags": [],
        "createdAt": 10,
        "lastActiveAt": 20,
        "extra": {"sdkVersion": "1", "$snapshot": {"unknown": 1}},
    }
    assert bridge.entry_to_input(*make_chain("f1", "m1")) == {
        "entryId": "f1",
        "parentId": "m1",
        "type": "compaction",
        "createdAt": 30,
        "data": {"summary": "summary f1", "compactedCount": 1},
    }


@pytest.mark.parametrize("seed", range(150))
def test_window_keeps_the_context_behind_a_boundary(seed):
    random = Random(seed)
    saved, rows = make_random_tree(random), MemoryRows()
    bridge.explode_snapshot(saved, "w", rows)
    window = bridge.reassemble_snapshot(
        "s",
        rows,
        max_entries=random.randrange(1, 8),
        can_start_history=lambda message: message["role"] != "tool",
        strip_inactive_replacements=True,
    )["entries"]
    assert same(
        bridge.hydrate_stripped_replacements("s", window, rows), saved["entries"][-len(window) :]
    )
    full_tree, window_tree, leaf = (
        tree.index_entries(saved["entries"]),
        tree.index_entries(window),
        saved["leafId"],
    )
    assert leaf in window_tree
    if tree.find_boundary(full_tree, leaf):
        assert tree.build_context(window_tree, leaf) == tree.build_context(full_tree, leaf)


def test_session_with_a_cycle_still_loads():
    rows = MemoryRows()
    entries = make_chain("c1 c2") + make_chain("m1 m2", "m2")
    bridge.explode_snapshot(make_snapshot(entries), "w", rows)
    window = bridge.reassemble_snapshot("s", rows, max_entries=3, strip_inactive_replacements=True)
    assert window["entries"] == entries[1:]


def test_rows_that_violate_snapshot_schema_are_corrupt():
    for data in ("text", {"no message": 1}):
        rows = MemoryRows()
        bridge.explode_snapshot(make_snapshot([]), "w", rows)
        rows.append_entry("s", {"entryId": "e", "type": "message", "data": data, "createdAt": 1})
        with pytest.raises(Corrupt):
            bridge.reassemble_snapshot("s", rows)


def test_hydration_helpers():
    store = IncrementalSnapshots(MemoryRows())
    store.save(make_snapshot("f1"))
    assert bridge.supports_replacement_hydration(store)
    assert not bridge.supports_replacement_hydration(store.rows)
    assert not bridge.has_stripped_replacements(make_chain("m1 c1"))
    assert bridge.has_stripped_replacements([strip_entry(*make_chain("c1"))])
    with pytest.raises(NotFound):
        store.hydrate_replacements("s", [strip_entry(*make_chain("f1"))])


@pytest.mark.requirement("bridge.blob-codec")
def test_codec_stores_equal_messages_once():
    rows = MemoryRows()
    data = {"summary": "s", "replacement": [{"a": 1, "b": [2]}, "other", {"b": [2], "a": 1}]}
    argument = deep_copy(data)
    encoded = blobs.encode_replacement_to_blobs("compaction", argument, rows)
    first, second, third = encoded["replacementHashes"]
    assert argument == data
    assert set(encoded) == {"summary", "replacementHashes"}
    assert first == third != second
    assert rows.blobs == {first: b'{"a":1,"b":[2]}', second: b'"other"'}
    assert blobs.encode_replacement_to_blobs("compaction", encoded, rows) == encoded
    assert blobs.encode_replacement_to_blobs("message", data, rows) == data
    decoded = blobs.decode_replacement_from_blobs("compaction", encoded, rows)
    assert decoded == data == blobs.decode_replacement_from_blobs("compaction", data, rows)
    assert decoded["replacement"][0] is not decoded["replacement"][2]


@pytest.mark.requirement("bridge.missing-blob")
def test_missing_blob_is_corrupt():
    store = IncrementalSnapshots(MemoryRows())
    store.save(make_snapshot("m1 c1"))
    store.rows.blobs.popitem()
    with pytest.raises(Corrupt, match="sha256:"):
        store.load("s")
    assert store.delete("s")


@pytest.mark.requirement("bridge.hash")
@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["description"])
def test_hash_vector(vector):
    assert blobs.serialise_message(vector["message"]) == vector["text"]
    assert blobs.hash_message_content(vector["text"]) == vector["hash"]


class CountingRows(MemoryRows):
    def __init__(self):
        super().__init__()
        self.read_counts = Counter()

    def _load_seqs(self, session_id, select):
        rows = super()._load_seqs(session_id, select)
        self.read_counts.update(loads=1, rows=len(rows))
        return rows


@pytest.mark.requirement("bridge.flat-cost")
@pytest.mark.parametrize("suffix", ["c1 ma mb", "ma mb mc"])
def test_save_and_window_read_the_same_at_any_length(suffix):
    def count_reads(size):
        store = IncrementalSnapshots(CountingRows(), max_load_entries=5)
        entries = make_messages(size) + make_chain(suffix, f"m{size - 1}")
        store.save(make_snapshot(entries[:-1]))
        store.rows.read_counts.clear()
        store.save(make_snapshot(entries))
        assert store.load("s")["entries"] == entries[-5:]
        return store.rows.read_counts

    assert count_reads(20) == count_reads(2000)


def test_cursor_hides_neither_a_repeated_nor_an_inserted_entry():
    store = IncrementalSnapshots(MemoryRows())
    store.save(make_snapshot("m1 m2"))
    for ids in ("m1 m2 m1", "m1 m2 m2"):
        with pytest.raises(InvalidInput, match="used twice"):
            store.save(make_snapshot(ids))
    store.save(make_snapshot("m1 m3 m2"))
    assert [entry["id"] for entry in store.load("s")["entries"]] == ["m1", "m2", "m3"]


def test_cursor_is_ignored_after_session_is_partly_recreated():
    rows = MemoryRows()
    store, other = IncrementalSnapshots(rows), IncrementalSnapshots(rows)
    store.save(make_snapshot("m1 m2"))
    other.delete("s")
    other.save(make_snapshot(make_chain("m2", "m1")))
    store.save(make_snapshot("m1 m2 m3"))
    assert rows.get_entry_count("s") == 3

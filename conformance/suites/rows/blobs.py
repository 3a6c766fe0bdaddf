"""Blobs: round trips, deduplication, and retention when a session is deleted."""

import json

from sessiontck.conformance.harness.files import count_stored_bytes
from sessiontck.conformance.kit import Inconclusive, assert_json_equal, check, require
from sessiontck.conformance.suites.rows.support import (
    RowsCase,
    add_session,
    make_blob,
    make_entry,
    make_session,
)
from sessiontck.spec.contracts.rows import Blob
from sessiontck.spec.values import Json, deep_copy


def get_hashes(*blobs: Blob) -> list[str]:
    return [item["hash"] for item in blobs]


def map_blobs(*blobs: Blob) -> dict[str, str]:
    return {item["hash"]: item["content"] for item in blobs}


def make_compaction(*blobs: Blob) -> Json:
    data = {"summary": "s", "compactedCount": 1, "replacementHashes": get_hashes(*blobs)}
    return make_entry("c", type="compaction", data=data)


@check("rows.blobs", name="blobs_come_back_by_hash")
def blobs_round_trip(case: RowsCase) -> None:
    contents = ['{"b": 1,  "a": 1.0}', "", "null", "0", '"\\ud83d é \U0001f600 \u2028"', "a\r\n"]
    blobs = [make_blob(content) for content in contents]
    store = case.open()
    store.put_blobs([])
    store.put_blobs([make_blob(content) for content in contents[:2] * 2])
    store.put_blobs([make_blob(content) for content in contents])
    store = case.reopen(store)
    hashes = get_hashes(*blobs, make_blob("unknown"), blobs[0])
    assert_json_equal(store.get_blobs(hashes), map_blobs(*blobs))
    assert_json_equal(store.get_blobs(get_hashes(blobs[0])), map_blobs(blobs[0]))
    assert_json_equal(store.get_blobs([]), {})


@check("rows.lookups-complete", profile="standard", name="thousands_of_blobs_come_back")
def thousands_of_blobs_round_trip(case: RowsCase) -> None:
    blobs = [make_blob(str(n)) for n in range(case.select_by_profile(103, 2003, 40_003))]
    store = case.open()
    store.put_blobs(deep_copy(blobs))
    assert_json_equal(store.get_blobs(get_hashes(make_blob("unknown"), *blobs)), map_blobs(*blobs))


@check("rows.blobs-kept", name="deletion_spares_blobs_in_use")
def deletion_keeps_referenced_blobs(case: RowsCase) -> None:
    shared, private, _ = blobs = [make_blob(text) for text in ('"shared"', '"private"', '"unused"')]
    store = case.open()
    store.put_blobs(deep_copy(blobs))
    add_session(store, "deleted", [make_compaction(shared, shared)])
    store.append_entry("deleted", make_compaction(shared))
    add_session(store, "kept", [make_compaction(private, shared)], workspaceKey="w1", archived=True)
    store.append_entry("kept", make_compaction(private) | {"entryId": "newer"})
    store = case.reopen(store)
    store.delete_session("deleted")
    assert_json_equal(store.get_blobs(get_hashes(*blobs)), map_blobs(*blobs))


@check("rows.blobs-put-again", name="deletion_between_put_and_append_spares_the_blob")
def deletion_keeps_blob_put_again(case: RowsCase) -> None:
    shared = make_blob('"shared"')
    store = case.open()
    deleter = case.open() if case.has_guarantee("shared") else store
    store.put_blobs([deep_copy(shared)])
    add_session(store, "deleted", [make_compaction(shared)])
    store.create_session(make_session("saving"))
    store.put_blobs([deep_copy(shared)])
    deleter.delete_session("deleted")
    store.append_entry("saving", make_compaction(shared))
    assert_json_equal(store.get_blobs(get_hashes(shared)), map_blobs(shared))


@check("rows.blobs-stored-once", needs=["local_files", "durable"])
def repeated_blob_takes_its_space_once(case: RowsCase) -> None:
    size, repeats = 2**18, 30
    image = make_blob(json.dumps(case.random.randbytes(size // 2).hex()))

    def put_and_measure(put_count: int) -> int:
        store = case.open()
        for _ in range(put_count):
            store.put_blobs([deep_copy(image)])
        case.close(store)
        return count_stored_bytes(case.location)

    if (initial_bytes := put_and_measure(1)) < size // 4:
        raise Inconclusive("the blob is in no file under the location, despite local_files")
    growth = put_and_measure(repeats) - initial_bytes
    message = f"putting a blob of {size:,} bytes {repeats} more times added {growth:,} bytes"
    require(growth < size * repeats // 4, message)

"""Appending entries (singly, in batches and in transactions) and loading them."""

from contextlib import suppress

from sessiontck.conformance.kit import (
    BackendError,
    Unsupported,
    Violation,
    assert_json_equal,
    assert_raises,
    check,
    try_call,
)
from sessiontck.conformance.suites.common.columns import LARGE_TIMESTAMP, iter_page_ranges
from sessiontck.conformance.suites.common.support import assert_sessions, assert_tail
from sessiontck.conformance.suites.common.timestamps import list_future_milliseconds
from sessiontck.conformance.suites.rows.support import (
    Abort,
    Interrupt,
    RowsCase,
    add_session,
    assert_seqs,
    get_ids,
    make_blob,
    make_entries,
    make_entry,
    make_rows,
    make_session,
    make_stored_session,
    make_workspace,
)
from sessiontck.spec.contracts.rows import FullRowStore
from sessiontck.spec.errors import NotFound
from sessiontck.spec.values import Json, JsonObject, deep_copy

_STRIPPED = {"summary": "s", "compactedCount": 1, "replacementStripped": True}
_INVALID_DATA = {"stripped": _STRIPPED, "not-json": {"summary": Abort}}
_BLOB = make_blob("1")


@check("rows.entry-round-trip", name="entry_rows_come_back")
def entry_rows_round_trip(case: RowsCase) -> None:
    payloads: list[Json] = [None, False, 0, "", [], {}, "null", '{"a":1}', {"seq": 9, "type": "x"}]
    inputs = [make_entry(f"e{n}", data=data) for n, data in enumerate(payloads)]
    inline = {"summary": "", "replacement": [{"a": 1}, None]}
    unstripped = {"replacement": [], "replacementStripped": False}
    lookalike = {"message": deep_copy(_STRIPPED), "replacementStripped": True}
    inputs += [
        make_entry("child", parentId="e0", createdAt=0),
        make_entry("orphan", parentId="gone", createdAt=LARGE_TIMESTAMP),
        make_entry("clear", type="clear", data={}),
        make_entry("inline", type="compaction", data=inline),
        make_entry("emptied", type="compaction", data={"compactedCount": 0, "replacement": []}),
        make_entry("bare", type="compaction", data=None),
        make_entry("whole", type="compaction", data=unstripped),
        make_entry("lookalike", data=lookalike),
    ]
    store = case.open()
    add_session(store, "s", deep_copy(inputs))
    store = case.reopen(store)
    expected = make_rows("s", inputs)
    assert_json_equal(store.load_entries("s"), expected)
    assert_json_equal(store.load_tail_entries("s", 99), expected)
    assert_json_equal(store.load_entries_before("s", 99, 99), expected)
    assert_json_equal(store.load_entries_by_ids("s", get_ids(inputs, "entryId")), expected)


@check("rows.seq-dense")
def seq_counts_each_session_from_zero(case: RowsCase) -> None:
    store = case.open()
    second = case.open() if case.has_guarantee("shared") else store
    store.create_session(make_session("a"))
    store.create_session(make_session("b"))
    inputs = [make_entry(f"{0xFFF0 - 0x1111 * n:04x}", createdAt=100 - n) for n in range(12)]
    for seq, item in enumerate(inputs):
        assert_json_equal((second if seq % 3 else store).append_entry("a", deep_copy(item)), seq)
        assert_json_equal(store.append_entry("b", make_entry(f"e{seq}")), seq)
    store = case.reopen(store)
    assert_json_equal(store.load_entries("a"), make_rows("a", inputs))
    assert_json_equal(store.load_tail_entries("a", 1), make_rows("a", inputs)[-1:])
    assert_json_equal(store.append_entry("a", make_entry("next")), 12)


@check("rows.append-idempotent")
def repeated_entry_keeps_its_seq(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", make_entries(3))
    for _ in range(2):
        assert_json_equal(store.append_entry("s", make_entry("e0")), 0)
        assert_json_equal(store.append_entry("s", make_entry("e2")), 2)
        changed = make_entry("e1", type="clear", data={}, createdAt=99)
        assert_json_equal(store.append_entry("s", changed), 1)
        store = case.reopen(store)
    assert_json_equal(store.get_session("s"), make_stored_session("s", entryCount=3))
    assert_json_equal(store.count_entries_by_type("s", "clear"), 0)
    assert_json_equal(store.append_entry("s", make_entry("e3")), 3)
    assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(4)))


@check("rows.entry-identity")
def entry_id_counts_within_its_session(case: RowsCase) -> None:
    store = case.open()
    ids = ["e", "E", "7", "007", "7.0", "a_b", "a-b", "b:c", "x" * 127 + "1", "x" * 127 + "2"]
    first_inputs = [make_entry(id, data="the same") for id in ids]
    second_inputs = [make_entry(id) for id in ("c", "7", "e")]
    add_session(store, "a", deep_copy(first_inputs))
    add_session(store, "a:b", deep_copy(second_inputs))
    expected = make_rows("a", first_inputs)
    assert_json_equal(store.load_entries("a"), expected)
    assert_json_equal(store.load_entries("a:b"), make_rows("a:b", second_inputs))
    for row in expected:
        assert_json_equal(store.load_entries_by_ids("a", [row["entryId"]]), [row])


@check("rows.append-unknown-session")
def append_needs_the_session(case: RowsCase) -> None:
    store = case.open()
    with assert_raises(NotFound):
        store.append_entry("s", make_entry("e0"))
    assert_json_equal(store.get_session("s"), None)
    add_session(store, "s", [make_entry("first")])
    assert_json_equal(store.load_entries("s"), make_rows("s", [make_entry("first")]))
    (case.open() if case.has_guarantee("shared") else store).delete_session("s")
    with assert_raises(NotFound):
        store.append_entry("s", make_entry("e1"))
    assert_json_equal(store.list_all_session_ids(), [])


@check("rows.stripped-refused")
def stripped_entry_is_refused(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", make_entries(1))
    with assert_raises():
        store.append_entry("s", make_entry("e1", type="compaction", data=deep_copy(_STRIPPED)))
    assert_json_equal(store.append_entry("s", make_entry("e1")), 1)
    assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(2)))


@check("rows.batch")
def batch_is_a_run_of_appends(case: RowsCase) -> None:
    store = case.open()
    add_session(store, "s", make_entries(2))
    assert_json_equal(store.append_entries("s", []), [])
    e0_again, e2_again = make_entry("e0", data="again"), make_entry("e2", data="again")
    batch = [make_entry("e2"), e0_again, make_entry("e3"), e2_again]
    for _ in range(2):
        assert_json_equal(store.append_entries("s", deep_copy(batch)), [2, 0, 3, 2])
    with assert_raises():
        store.append_entries("s", [make_entry("c", type="compaction", data=deep_copy(_STRIPPED))])
    with assert_raises(NotFound):
        store.append_entries("unknown", make_entries(2))
    assert_json_equal(store.append_entry("s", make_entry("e4")), 4)
    assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(5)))
    assert_json_equal(store.count_entries_by_type("s", "message"), 5)


@check("rows.batch-atomic", needs=["atomic_batch"], each=_INVALID_DATA)
def failed_batch_stores_nothing(case: RowsCase, invalid_data: JsonObject) -> None:
    if invalid_data is not _STRIPPED:
        case.require_in_process()
    store = case.open()
    add_session(store, "s", make_entries(1))
    batch = [make_entry(f"new{n}") for n in range(case.select_by_profile(3, 1003, 1003))]
    batch.append(make_entry("c", type="compaction", data=dict(invalid_data)))
    if try_call(store.append_entries, "s", batch):
        raise Unsupported("the store accepted the invalid entry, so the batch did not fail")
    assert_json_equal(store.append_entry("s", make_entry("e1")), 1)
    assert_json_equal(case.reopen(store).load_entries("s"), make_rows("s", make_entries(2)))


@check("rows.batch-atomic", needs=["atomic_batch"])
def failed_batch_stores_nothing_in_a_transaction(case: RowsCase) -> None:
    store = case.open()
    store.create_session(make_session("s"))
    batch = [make_entry("e0"), make_entry("c", type="compaction", data=deep_copy(_STRIPPED))]
    with suppress(BackendError), store.transaction(), assert_raises():
        store.append_entries("s", batch)
    assert_json_equal(store.load_entries("s"), [])


def _write_every_table(store: FullRowStore) -> None:
    store.upsert_workspace(make_workspace("w"))
    store.put_blobs([deep_copy(_BLOB)])
    add_session(store, "new", make_entries(1))
    assert_json_equal(store.append_entry("s", make_entry("e1")), 1)
    assert_json_equal(store.touch_session("s", "e1", 50, title="T")["leafPersisted"], True)
    assert_json_equal(store.delete_session("deleted"), True)
    assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(2)))


@check("rows.transaction", each={"error": Abort, "interrupt": Interrupt})
def transaction_is_all_or_nothing(case: RowsCase, error_class: type[BaseException]) -> None:
    store = case.open()
    add_session(store, "s", make_entries(1))
    add_session(store, "deleted", make_entries(1))
    with suppress(error_class):
        with store.transaction():
            _write_every_table(store)
            raise error_class
        raise Violation("the transaction swallowed the exception that ended it")
    assert_json_equal(store.get_session("s"), make_stored_session("s", entryCount=1))
    assert_json_equal(store.get_session("new"), None)
    assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(1)))
    assert_json_equal(store.load_entries("deleted"), make_rows("deleted", make_entries(1)))
    assert_json_equal(store.get_workspace("w"), None)
    assert_json_equal(store.get_blobs([_BLOB["hash"]]), {})
    with store.transaction():
        _write_every_table(store)
    store = case.reopen(store)
    touched = make_stored_session("s", entryCount=2, leafId="e1", lastActiveAt=50, title="T")
    assert_json_equal(store.get_session("s"), touched)
    assert_json_equal(store.load_entries("new"), make_rows("new", make_entries(1)))
    assert_json_equal(store.get_session("deleted"), None)
    assert_json_equal(store.get_blobs([_BLOB["hash"]]), {_BLOB["hash"]: "1"})


@check("rows.transaction", name="refusal_does_not_quietly_undo_a_transaction")
def error_causes_no_silent_rollback(case: RowsCase) -> None:
    """A failed call may abort the whole transaction, as in PostgreSQL, but that must raise."""
    store = case.open()
    store.create_session(make_session("s"))
    committed = []
    with suppress(BackendError):
        with store.transaction():
            store.append_entry("s", make_entry("e0"))
            try_call(store.append_entry, "unknown", make_entry("e0"))
            store.append_entry("s", make_entry("e1"))
        committed = make_entries(2)
    assert_json_equal(store.load_entries("s"), make_rows("s", committed))


def _open_with_five_entries(case: RowsCase) -> FullRowStore:
    store = case.open()
    add_session(store, "s", make_entries(5))
    add_session(store, "other", [*make_entries(6), make_entry("theirs")])
    return store


@check("rows.load-since")
def since_is_inclusive(case: RowsCase) -> None:
    store = _open_with_five_entries(case)
    for since, expected in [(0, [0, 1, 2, 3, 4]), (3, [3, 4]), (4, [4]), (5, []), (2**31 - 1, [])]:
        assert_seqs(store.load_entries("s", since), expected)


@check("rows.load-tail")
def tail_is_the_newest_entries(case: RowsCase) -> None:
    store = _open_with_five_entries(case)
    for count, expected in [(2, [3, 4]), (1, [4]), (0, [])]:
        assert_seqs(store.load_tail_entries("s", count), expected)
    for count in (5, 6, 2**31 - 1):
        assert_seqs(store.load_tail_entries("s", count), [0, 1, 2, 3, 4])


@check("rows.load-before")
def before_is_the_newest_below(case: RowsCase) -> None:
    store = _open_with_five_entries(case)
    for before, limit, expected in [
        (4, 2, [2, 3]),
        (2, 3, [0, 1]),
        (1, 1, [0]),
        (99, 2, [3, 4]),
        (3, 2**31 - 1, [0, 1, 2]),
        (3, 0, []),
        (0, 2, []),
        (-1, 2, []),
    ]:
        assert_seqs(store.load_entries_before("s", before, limit), expected)


@check("rows.load-by-ids", name="named_entries_come_once_in_order")
def load_by_ids_is_unique_and_ordered(case: RowsCase) -> None:
    store = _open_with_five_entries(case)
    assert_seqs(store.load_entries_by_ids("s", ["e4", "e0", "unknown", "e4", "e2"]), [0, 2, 4])
    assert_seqs(store.load_entries_by_ids("s", ["theirs", "e"]), [])
    assert_seqs(store.load_entries_by_ids("s", []), [])


@check("rows.counts")
def counts_agree(case: RowsCase) -> None:
    store = _open_with_five_entries(case)
    types = ["compaction", "clear", "compaction", "message"]
    for n, entry_type in enumerate(types):
        store.append_entry("s", make_entry(f"x{n}", type=entry_type, data={"type": "clear"}))
        assert_json_equal(store.get_entry_count("s"), 6 + n)
    store = case.reopen(store)
    assert_json_equal(store.get_entry_count("s"), 9)
    assert_json_equal(store.get_session("s"), make_stored_session("s", entryCount=9))
    counts = {row["id"]: row["entryCount"] for row in store.list_sessions("default")}
    assert_json_equal(counts, {"s": 9, "other": 7}, "entryCount by id")
    for entry_type, count in [("message", 6), ("compaction", 2), ("clear", 1)]:
        assert_json_equal(store.count_entries_by_type("s", entry_type), count)
    assert_json_equal(store.count_entries_by_type("other", "clear"), 0)


@check("rows.lookups-complete", profile="standard")
def long_session_is_loaded_in_full(case: RowsCase) -> None:
    store = case.open()
    store.create_session(make_session("s"))
    count = 0
    for stage in iter_page_ranges(case, "appending the entries"):
        pending = [make_entry(f"e{n}") for n in stage]
        with suppress(Unsupported):
            seqs = store.append_entries("s", pending)
            assert_json_equal(seqs, list(range(count, count + len(pending))))
            count, pending = count + len(pending), []
        for item in pending:
            assert_json_equal(store.append_entry("s", item), count)
            count += 1
        assert_json_equal(store.load_entries("s"), make_rows("s", make_entries(count)))
        assert_seqs(store.load_entries("s", 1), range(1, count))
        assert_seqs(store.load_tail_entries("s", count - 1), range(1, count))
        assert_seqs(store.load_tail_entries("s", 2), [count - 2, count - 1])
        assert_seqs(store.load_entries_before("s", count - 1, count - 2), range(1, count - 1))
        assert_json_equal(store.get_entry_count("s"), count)
        assert_json_equal(store.count_entries_by_type("s", "message"), count)
        ids = [f"e{n}" for n in range(2 * count)] * 2
        case.random.shuffle(ids)
        assert_seqs(store.load_entries_by_ids("s", ids), range(count))
        assert_json_equal(store.append_entry("s", make_entry("e0")), 0)
    assert_json_equal(store.delete_session("s"), True)
    store.create_session(make_session("s"))
    assert_json_equal(store.load_entries("s"), [])


@check("environment.clock")
def future_rows_are_loaded(case: RowsCase) -> None:
    store, times = case.open(), list_future_milliseconds()
    store.create_session(make_session("s", createdAt=times[0], lastActiveAt=times[-1]))
    messages = [{"content": at} for at in times]
    for at in times:
        store.append_entry("s", make_entry(f"e{at}", data={"content": at}, createdAt=at))
    view = assert_sessions(case, case.make_view(store), {"s": messages})
    assert_tail(view, "s", messages, 2)
    assert_json_equal(view.store.list_recent_session_ids("default", 9), ["s"])
    assert_json_equal(get_ids(view.store.list_sessions("default")), ["s"])

"""Row stores that get entries, transactions or blobs wrong."""

import os
from contextlib import ExitStack, contextmanager, nullcontext

from sessiontck.adapters.sqlite.stores import SqliteRows
from sessiontck.spec.errors import NotFound
from tests.faults import fault
from tests.faults.rows_support import Rows, rows_fault


@rows_fault(caught_by=["entry_rows_come_back"])
class FalsyDataBecomesAnObject(Rows):
    def append_entry(self, id, entry):
        return self.inner.append_entry(id, entry | {"data": entry["data"] or {}})


@rows_fault(caught_by=["entry_rows_come_back", "context_survives_the_bridge"])
class DropsParentIds(Rows):
    append_entries = None

    def append_entry(self, id, entry):
        return self.inner.append_entry(id, {k: v for k, v in entry.items() if k != "parentId"})


@rows_fault(caught_by=["seq_counts_each_session_from_zero"])
class SortsById(Rows):
    def load_entries(self, *arguments):
        return sorted(self.inner.load_entries(*arguments), key=lambda row: row["entryId"])


@rows_fault(caught_by=["seq_counts_each_session_from_zero"])
class CountsInTheHandle(Rows):
    def append_entry(self, id, entry):
        seq = self.inner.append_entry(id, entry)
        counters = self.__dict__.setdefault("counters", {})
        counters[id] = counters.get(id, seq - 1) + 1
        return counters[id]


@rows_fault(caught_by=["racing_appends_are_dense"], racy=True)
class ReadsTheMaximumFirst(Rows):
    def append_entry(self, id, entry):
        existing = self.load_entries_by_ids(id, [entry["entryId"]])
        seq = existing[0]["seq"] if existing else self.get_entry_count(id)
        self.inner.append_entry(id, entry)
        return seq


@rows_fault(caught_by=["repeated_entry_keeps_its_seq"])
class RepeatGetsTheLastSeq(Rows):
    def append_entry(self, id, entry):
        self.inner.append_entry(id, entry)
        return self.get_entry_count(id) - 1


@rows_fault(caught_by=["entry_id_counts_within_its_session"])
class EntryIdsAreGlobal(Rows):
    def append_entry(self, id, entry):
        if entry["entryId"] not in self.shared_state:
            self.shared_state[entry["entryId"]] = self.inner.append_entry(id, entry)
        return self.shared_state[entry["entryId"]]


@rows_fault(caught_by=["append_needs_the_session"])
class AppendCreates(Rows):
    def append_entry(self, id, entry):
        self.create_session({"id": id, "tags": [], "createdAt": 0, "lastActiveAt": 0})
        return self.inner.append_entry(id, entry)


@rows_fault(caught_by=["stripped_entry_is_refused"])
class AcceptsStrippedEntries(Rows):
    def append_entry(self, id, entry):
        if entry["type"] == "compaction":
            entry = entry | {"data": entry["data"] | {"replacementStripped": False}}
        return self.inner.append_entry(id, entry)


@rows_fault(caught_by=["batch_is_a_run_of_appends"])
class BatchRepliesWithARange(Rows):
    def append_entries(self, id, entries):
        first = self.get_entry_count(id)
        self.inner.append_entries(id, entries)
        return list(range(first, first + len(entries)))


@rows_fault(caught_by=["failed_batch_stores_nothing"])
class BatchIsALoop(Rows):
    def append_entries(self, id, entries):
        return [self.append_entry(id, entry) for entry in entries]


@rows_fault(caught_by=["transaction_is_all_or_nothing", "transaction_is_its_callers_alone"])
class TransactionDoesNothing(Rows):
    def transaction(self):
        return nullcontext()


@rows_fault(caught_by=["failed_batch_stores_nothing_in_a_transaction"])
class BatchHasNoSavepoint(Rows):
    nested = False

    @contextmanager
    def transaction(self):
        with self.inner.transaction():
            self.nested = True
            yield

    def append_entries(self, id, entries):
        with nullcontext() if self.nested else self.inner.transaction():
            return [self.append_entry(id, entry) for entry in entries]


@rows_fault(caught_by=["transaction_is_all_or_nothing"])
class CommitsWhenInterrupted(Rows):
    @contextmanager
    def transaction(self):
        with ExitStack() as stack:
            stack.enter_context(self.inner.transaction())
            try:
                yield
            except BaseException as error:
                if not isinstance(error, Exception):
                    stack.close()
                raise


@rows_fault(caught_by=["refusal_does_not_quietly_undo_a_transaction"])
class ErrorRollsBackSilently(Rows):
    def transaction(self):
        self.stack = ExitStack()
        self.stack.enter_context(self.inner.transaction())
        return self.stack

    def append_entry(self, id, entry):
        try:
            return self.inner.append_entry(id, entry)
        except NotFound:
            with self.stack:
                raise


@rows_fault(caught_by=["transaction_is_its_callers_alone"], racy=True)
class RollbackUndoesOtherClientsWrites(Rows):
    @contextmanager
    def transaction(self):
        counts = {id: self.get_entry_count(id) for id in self.list_all_session_ids()}
        try:
            yield
        except BaseException:
            with self.inner.transaction():
                for id, count in counts.items():
                    row, kept = self.get_session(id), self.load_entries(id)[:count]
                    self.delete_session(id)
                    self.create_session(row)
                    self.append_entries(id, kept)
            raise


@rows_fault(caught_by=["since_is_inclusive"])
class SinceIsExclusive(Rows):
    def load_entries(self, id, since=None):
        return self.inner.load_entries(id, None if since is None else since + 1)


@rows_fault(caught_by=["tail_is_the_newest_entries"])
class TailOfZeroIsEverything(Rows):
    def load_tail_entries(self, id, count):
        return self.load_entries(id)[-count:]


@rows_fault(caught_by=["before_is_the_newest_below"])
class BeforeReturnsTheOldest(Rows):
    def load_entries_before(self, id, before, limit):
        return [row for row in self.load_entries(id) if row["seq"] < before][:limit]


@rows_fault(caught_by=["named_entries_come_once_in_order"])
class ReturnsIdsInArgumentOrder(Rows):
    def load_entries_by_ids(self, id, ids):
        return [row for entry_id in ids for row in self.inner.load_entries_by_ids(id, [entry_id])]


@rows_fault(caught_by=["long_session_is_loaded_in_full", "thousands_of_blobs_come_back"])
class LooksUpInUnmergedChunks(Rows):
    def load_entries_by_ids(self, id, ids):
        chunks = (ids[start : start + 999] for start in range(0, len(ids), 999))
        return [row for chunk in chunks for row in self.inner.load_entries_by_ids(id, chunk)]

    def get_blobs(self, hashes):
        return self.inner.get_blobs(hashes[:999])


@rows_fault(caught_by=["counts_agree"])
class ClearsAreNotCounted(Rows):
    def get_entry_count(self, id):
        return sum(self.count_entries_by_type(id, kind) for kind in ("message", "compaction"))


@rows_fault(caught_by=["blobs_come_back_by_hash"])
class EmptyBlobIsAbsent(Rows):
    def get_blobs(self, hashes):
        return {hash: text for hash, text in self.inner.get_blobs(hashes).items() if text}


def _get_referenced_hashes(rows):
    data = (row["data"] for row in rows if row["type"] == "compaction")
    return {hash for fields in data for hash in fields.get("replacementHashes", [])}


@rows_fault(caught_by=["deletion_spares_blobs_in_use"])
class DeletesSharedBlobs(Rows):
    def delete_session(self, id):
        for hash in _get_referenced_hashes(self.load_entries(id)):
            del self.blobs[hash]
        return self.inner.delete_session(id)


@rows_fault(caught_by=["deletion_between_put_and_append_spares_the_blob"])
class CollectsByReferencesAlone(Rows):
    def delete_session(self, id):
        with self.inner.transaction():
            unused = _get_referenced_hashes(self.load_entries(id))
            existed = self.inner.delete_session(id)
            for other in self.list_all_session_ids():
                unused -= _get_referenced_hashes(self.load_entries(other))
            for hash in unused:
                self.blobs.pop(hash, None)
            return existed


@fault("rows", caught_by=["repeated_blob_takes_its_space_once"])
class StoresEveryPut(SqliteRows):
    def put_blobs(self, blobs):
        copies = [blob | {"hash": os.urandom(8).hex()} for blob in blobs]
        super().put_blobs(blobs + copies)

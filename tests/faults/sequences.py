"""Faults that show only after a sequence of particular calls.

`tests/fuzz/test_sequences.py` has the shortest program that exposes each.
"""

from functools import partial

from sessiontck.adapters import memory
from sessiontck.adapters.memory import delete_location, get_shared
from sessiontck.reference.session import Session
from sessiontck.reference.session.tree import strip_replacement
from sessiontck.spec.errors import Conflict
from tests.faults import IN_MEMORY, fault
from tests.faults.rows_support import Rows
from tests.faults.session_support import make_store_class
from tests.faults.snapshots_support import Incremental, Whole

wrong = partial(fault, lacks=IN_MEMORY, cleanup=delete_location, caught_by=[])
# One for each contract must fall to the short runs of the quick profile.
plainly_wrong = partial(wrong, caught_by=["random_programs", "plain_programs"])


class Wrapper:
    def __init__(self, location):
        self.inner = self.open(location)
        self.shared_state = get_shared(location, dict)  # What every handle sees.
        self.own = {}  # What only this one does.

    def __getattr__(self, name):
        return getattr(self.inner, name)


class Transcripts(Wrapper):
    open = staticmethod(memory.open_transcripts)


class Lifecycle(Wrapper):
    open = staticmethod(memory.open_lifecycle)


@wrong("transcript")
class CacheGoesByLength(Transcripts):
    """A cached read counts as fresh if the session is as long as it was."""

    def read(self, id, last=None):
        stored = self.inner.read(id, last)
        if last is not None or not stored:
            return stored
        if len(self.own.get(id, ())) != len(stored):
            self.own[id] = stored
        return self.own[id]


@plainly_wrong("transcript")
class SecondDeleteIsSkipped(Transcripts):
    """A tombstone outlives the session's re-creation, and a delete that finds one stops there."""

    def delete(self, id):
        if id not in self.shared_state and self.inner.read(id):
            self.shared_state[id] = "deleted"
            self.inner.delete(id)


@wrong("transcript")
class TailIndexMissesOtherWriters(Transcripts):
    """A handle that has made a tail read extends its index only by its own appends."""

    def append(self, id, messages):
        self.inner.append(id, messages)
        if id in self.own and messages:
            self.own[id] = (self.own[id][0] + messages, len(self.inner.read(id)))

    def read(self, id, last=None):
        stored = self.inner.read(id)
        if not last:
            return self.inner.read(id, last)
        if (
            id not in self.own
            or self.own[id][1] != len(stored)
            or self.own[id][0][-1:] != stored[-1:]
        ):
            self.own[id] = (stored, len(stored))
        return self.own[id][0][-last:]


class _StripForgetsTheCounter(Session):
    def _strip_entries(self, compactions):
        for entry in compactions:
            self._entries[entry["id"]] = strip_replacement(entry)

    def _apply_purge(self, history, strippable):
        Session._strip_entries(self, strippable)
        return super()._apply_purge(history, []) | {"strippedReplacements": len(strippable)}


@wrong("session")
def superseded_replacement_stays_counted(location):
    return make_store_class(_StripForgetsTheCounter)()


class _BranchIsForgottenByTheNextAppend(Session):
    def append(self, message):
        self._leaf_id = next(reversed(self._entries), None)
        super().append(message)


@plainly_wrong("session")
def appends_after_the_last_entry(location):
    return make_store_class(_BranchIsForgottenByTheNextAppend)()


class _RemovedChildIsStillCounted(Session):
    def remove_last(self):
        parents = {entry.get("parentId") for entry in self.entries()}
        self._once_parents = getattr(self, "_once_parents", set()) | parents
        if self.leaf_id not in self._once_parents:
            super().remove_last()


@wrong("session")
def only_one_message_can_be_taken_back(location):
    return make_store_class(_RemovedChildIsStillCounted)()


@plainly_wrong("snapshots")
class RevisionsStartAgain(Whole):
    """Revisions count a session's saves, so a re-created one has the numbers of the old."""

    def __init__(self, location):
        super().__init__(location)
        self.numbers = {}

    def load(self, id):
        self.numbers[id] = self.shared_state.get(id)
        return super().load(id)

    def save(self, snapshot):
        id, before = snapshot["id"], self.peek_snapshot(snapshot["id"])
        try:
            super().save(snapshot)
        except Conflict:
            if self.numbers.get(id) != self.shared_state.get(id):
                raise
            super().load(id)
            super().save(snapshot)
        self.numbers[id] = self.shared_state[id] = self.shared_state.get(id, 0) + (
            before != snapshot
        )

    def delete(self, id):
        self.shared_state.pop(id, None)
        self.numbers.pop(id, None)
        return super().delete(id)


@wrong("snapshots")
class CursorIsCheckedOnlyByTheSessionRow(Incremental):
    """If the session is there, so is everything before the cursor; but it may be a new one."""

    def _from_cursor(self, snapshot, cursor):
        ids = [entry["id"] for entry in snapshot["entries"]]
        if (
            cursor is None
            or cursor.entry_id not in ids
            or not self.rows.get_session(snapshot["id"])
        ):
            return snapshot
        rest = snapshot["entries"][ids.index(cursor.entry_id) :]
        stripped_before = any("replacementStripped" in entry for entry in snapshot["entries"])
        return snapshot if stripped_before else snapshot | {"entries": rest}


@plainly_wrong("rows")
class IdempotencyKeysOutliveTheSession(Rows):
    append_entries = transaction = None

    def append_entry(self, id, entry):
        key = id, entry["entryId"]
        if key not in self.shared_state or not self.inner.get_session(id):
            self.shared_state[key] = self.inner.append_entry(id, entry)
        return self.shared_state[key]


@wrong("rows")
class DeleteTakesSharedBlobs(Rows):
    """It spares a blob that was put again, but never looks at the other sessions."""

    def delete_session(self, id):
        rows = self.inner.load_entries(id)
        for hash in (hash for row in rows for hash in row["data"].get("replacementHashes", ())):
            if not self.inner._pending_puts[hash]:
                self.inner.blobs.pop(hash, None)
        return self.inner.delete_session(id)


@plainly_wrong("lifecycle")
class ReplacedRecordStillHolds(Lifecycle):
    """A put adds to the index of holders, and never takes from it."""

    def put_record(self, key, record):
        old = self.inner.get_record(key)
        self.inner.put_record(key, record)
        if old:
            self.inner.tables._holders.setdefault(old["sessionId"], set()).add(key)


@wrong("lifecycle")
class SecondArchiveReplacesTheFirst(Lifecycle):
    def read_archive(self, name):
        archives = self.inner.list_archives()
        id = next(archive["sessionId"] for archive in archives if archive["name"] == name)
        return self.inner.read_archive([a for a in archives if a["sessionId"] == id][-1]["name"])

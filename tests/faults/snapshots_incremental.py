"""Incremental snapshot stores that lose entries, or get a window, archive or lease wrong."""

from sessiontck.adapters.sqlite.stores import SqliteRows, SqliteSnapshots
from sessiontck.reference.session import tree
from sessiontck.reference.snapshots import bridge
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.spec.errors import LeaseDenied
from tests.faults import fault
from tests.faults.rows_entries import CollectsByReferencesAlone
from tests.faults.snapshots_support import Incremental, incremental_fault, merge_metadata


@incremental_fault(caught_by=["shortened_session_loses_nothing", "save_goes_on_without_the_cursor"])
class CursorIsACount(Incremental):
    def save(self, snapshot):
        count = self.rows.get_entry_count(snapshot["id"])
        super().save(snapshot | {"entries": snapshot["entries"][count:]})


@incremental_fault(
    caught_by=[
        "stored_entry_is_never_rewritten",
        "two_writers_both_keep_their_turns",
        "saving_a_window_loses_nothing",
        "save_keeps_what_it_leaves_out",
        "stored_compaction_may_be_saved_stripped",
    ]
)
class ReplacesTheSession(Incremental):
    def save(self, snapshot):
        with self.rows.transaction():
            self.delete(snapshot["id"])
            super().save(snapshot)


@incremental_fault(caught_by=["counts_cover_what_is_stored"])
class KeepsTheSavedCounts(Incremental):
    def save(self, snapshot):
        super().save(merge_metadata(snapshot, saved=snapshot["metadata"]["messageCount"]))

    def load(self, id):
        if loaded := super().load(id):
            loaded["metadata"]["messageCount"] = loaded["metadata"].pop("saved")
        return loaded


@incremental_fault(caught_by=["unknown_leaf_leaves_the_stored_one"])
class UnknownLeafBecomesTheLastEntry(Incremental):
    def save(self, snapshot):
        leaf = tree.resolve_leaf(tree.index_entries(snapshot["entries"]), snapshot.get("leafId"))
        super().save(snapshot | {"leafId": leaf} if leaf else snapshot)


@incremental_fault(caught_by=["cursor_names_the_last_saved_entry"])
class CursorMovesBeforeTheWrite(Incremental):
    def save(self, snapshot):
        self.__dict__[snapshot["id"]] = snapshot["entries"][-1]["id"]
        super().save(snapshot)

    def get_persisted_cursor(self, id):
        return super().get_persisted_cursor(id) and self.__dict__[id]


@incremental_fault(
    caught_by=[
        "deleted_session_is_made_again_whole",
        "stripped_entry_of_a_deleted_session_is_refused",
    ]
)
class TrustsItsCursor(Incremental):
    def _from_cursor(self, snapshot, cursor):
        ids = [entry["id"] for entry in snapshot["entries"]]
        start = ids.index(cursor.entry_id) if cursor and cursor.entry_id in ids else 0
        return snapshot | {"entries": snapshot["entries"][start:]}


class _CollectsWithoutTransactions(CollectsByReferencesAlone):
    def __getattr__(self, name):
        if name == "transaction":
            raise AttributeError(name)
        return super().__getattr__(name)


@incremental_fault(caught_by=["deletion_takes_nothing_from_a_racing_save"], racy=True)
class CollectsBlobsDuringASave(Incremental):
    open_rows = _CollectsWithoutTransactions


class _NoTransactions(SqliteRows):
    transaction = read_transaction = None


@fault(
    "snapshots",
    caught_by=["killed_save_is_whole_or_absent", "load_never_sees_half_a_save"],
    racy=True,
)
class CommitsEveryStatement(IncrementalSnapshots):
    def __init__(self, location):
        super().__init__(_NoTransactions(location))


@fault("snapshots", caught_by=["save_costs_what_it_adds"])
class NeverFindsItsCursor(SqliteSnapshots):
    def _from_cursor(self, snapshot, cursor):
        return snapshot


@fault("snapshots", caught_by=["save_costs_what_it_adds"])
class RewritesAnIndexOfIds(SqliteSnapshots):
    def __init__(self, location):
        super().__init__(location)
        self.index = location / "ids"

    def save(self, snapshot):
        super().save(snapshot)
        self.index.write_text(" ".join(entry["id"] for entry in snapshot["entries"]))


@incremental_fault(caught_by=["window_is_the_newest_entries"])
class CountsOnlyTheWindow(Incremental):
    def load(self, id):
        loaded = super().load(id)
        return loaded and merge_metadata(
            loaded, messageCount=len(tree.list_messages(loaded["entries"]))
        )


@incremental_fault(caught_by=["window_does_not_begin_with_a_tool_result"])
class DropsEveryToolResult(Incremental):
    def load(self, id):
        loaded = super().load(id)
        kept = [e for e in loaded["entries"] if e.get("message", {}).get("role") != "tool"]
        return loaded | {"entries": kept}


@incremental_fault(caught_by=["window_holds_the_leaf_and_its_boundary", "context_is_what_it_was"])
class WindowNeverWidens(Incremental):
    max_factor = 1

    def load(self, id):
        loaded = super().load(id)
        if loaded and self._max_load_entries:
            del loaded["entries"][: -self._max_load_entries * self.max_factor]
        return loaded


@incremental_fault(caught_by=["window_holds_the_leaf_and_its_boundary"])
class WindowWidensByAFewPages(WindowNeverWidens):
    max_factor = 5


@incremental_fault(caught_by=["window_reaches_a_distant_boundary"])
class WindowWideningIsBounded(WindowNeverWidens):
    max_factor = 500


@incremental_fault(caught_by=["stripping_follows_the_window"])
class WindowIsNotStripped(Incremental):
    def load(self, id):
        self._strip = self._strip and not self._max_load_entries
        return super().load(id)


@incremental_fault(caught_by=["only_inactive_replacements_are_stripped"])
class StripsAllButTheNewest(Incremental):
    def load(self, id):
        loaded = super().load(id)
        entries = loaded["entries"]
        for n in [n for n, entry in enumerate(entries) if entry["type"] == "compaction"][:-1]:
            entries[n] = tree.strip_replacement(entries[n]) if self._strip else entries[n]
        return loaded


@incremental_fault(caught_by=["without_a_leaf_the_last_entrys_chain_stays_whole"])
class NoLeafMeansNoChain(StripsAllButTheNewest):
    def load(self, id):
        loaded = Incremental.load(self, id)
        return loaded if "leafId" in loaded else super().load(id)


@incremental_fault(caught_by=["restoring_adds_only_what_is_missing"])
class ArchivesOnlyOnce(Incremental):
    def archive_session(self, id):
        return (
            ":memory:" if self._archives.read(*self._make_key(id)) else super().archive_session(id)
        )


@incremental_fault(caught_by=["damaged_snapshot_stays_until_deleted"])
class CannotDeleteADamagedRow(Incremental):
    def delete(self, id):
        return self._has_session(*self._make_key(id)) and super().delete(id)


@incremental_fault(caught_by=["hydration_puts_replacements_back"])
class HydratesInPlace(Incremental):
    def hydrate_replacements(self, id, entries):
        entries[:] = super().hydrate_replacements(id, entries)
        return entries


@incremental_fault(caught_by=["hydration_keeps_to_its_workspace"])
class HydratesAcrossWorkspaces(Incremental):
    def hydrate_replacements(self, id, entries):
        return bridge.hydrate_stripped_replacements(id, entries, self.rows)


@incremental_fault(caught_by=["archives_keep_to_their_workspace"])
class RestoresAcrossWorkspaces(Incremental):
    def restore_archived_session(self, id):
        archived = self._archives.read("alpha", id)
        self.save(archived)
        return len(archived["entries"])


@incremental_fault(caught_by=["archiving_copies_and_marks"])
class ArchivingMovesTheEntries(Incremental):
    def archive_session(self, id):
        path = super().archive_session(id)
        emptied = self.load(id) | {"entries": []}
        self.delete(id)
        self.save(emptied)
        return path


@fault("snapshots", caught_by=["archive_is_not_cut_to_the_window"])
class ArchivesWhatItLoads(SqliteSnapshots):
    def archive_session(self, id):
        return self._archives.write(self._make_key(id)[0], self.load(id))


@incremental_fault(caught_by=["restoring_adds_only_what_is_missing"])
class RestoresByCount(Incremental):
    def restore_archived_session(self, id):
        archived = self._archives.read(*self._make_key(id))
        if self.rows.get_entry_count(id) >= len(archived["entries"]):
            return 0
        return super().restore_archived_session(id)


@incremental_fault(caught_by=["write_without_the_lease_is_denied"])
class DeleteNeedsNoLease(Incremental):
    def delete(self, id):
        return self.rows.delete_session(id)


@incremental_fault(caught_by=["write_without_the_lease_is_denied"])
class AcquiresOnlyOnce(Incremental):
    def _require_lease(self, id):
        if id not in self.__dict__.setdefault("held", set()):
            super()._require_lease(id)
            self.held.add(id)


@incremental_fault(caught_by=["write_without_the_lease_is_denied"])
class PeeksButNeverAcquires(Incremental):
    def _require_lease(self, id):
        if self._write_lease.peek_locked_by_other(id):
            raise LeaseDenied(id)


@incremental_fault(caught_by=["hydration_reaches_behind_the_window"])
class HydratesFromTheWindow(Incremental):
    def hydrate_replacements(self, id, entries):
        window = {entry["id"]: entry for entry in self.load(id)["entries"]}
        return [
            window[entry["id"]] if "replacementStripped" in entry else entry for entry in entries
        ]

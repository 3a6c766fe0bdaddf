"""Stores of whole snapshots that get saving, listing, workspaces or conflicts wrong."""

import shutil
import zlib
from contextlib import nullcontext, suppress

from sessiontck.adapters.file.snapshots import FileStorage
from sessiontck.adapters.memory import get_shared
from sessiontck.reference.paging import paginate
from sessiontck.reference.snapshots.whole import MemoryStorage, Shelf, WholeSnapshots
from sessiontck.spec.errors import Conflict, Corrupt
from sessiontck.spec.values import deep_copy
from tests.faults import fault
from tests.faults.snapshots_support import Whole, merge_metadata, whole_fault


@whole_fault(caught_by=["new_session_loads_as_saved"])
class KeepsOnlyKnownFields(Whole):
    def save(self, snapshot):
        known = ("version", "id", "entries", "metadata", "leafId")
        super().save({key: value for key, value in snapshot.items() if key in known})


@whole_fault(caught_by=["new_session_loads_as_saved"])
class EmptySessionIsAbsent(Whole):
    def load(self, id):
        loaded = super().load(id)
        return loaded if loaded and loaded["entries"] else None


@whole_fault(caught_by=["new_session_loads_as_saved", "context_is_what_it_was"])
class DropsReplacements(Whole):
    def save(self, snapshot):
        entries = [{k: v for k, v in e.items() if k != "replacement"} for e in snapshot["entries"]]
        super().save(snapshot | {"entries": entries})


@whole_fault(caught_by=["long_session_and_replacement_load_as_saved"])
class LoadsAThousandEntries(Whole):
    def load(self, id):
        loaded = super().load(id)
        return loaded and loaded | {"entries": loaded["entries"][:1000]}


@whole_fault(caught_by=["text_in_snapshots_is_exact"])
class TitleEndsAtNul(Whole):
    def save(self, snapshot):
        title = snapshot["metadata"].get("title")
        super().save(merge_metadata(snapshot, title=title.split("\0")[0]) if title else snapshot)


@whole_fault(caught_by=["listings_follow_another_handle"])
class ListingIsRefreshedByOwnSaves(Whole):
    ids = ()

    def save(self, snapshot):
        super().save(snapshot)
        self.ids = super().list()

    def list(self):
        return [*self.ids]


@whole_fault(caught_by=["later_saves_carry_every_change"])
class SkipsASaveWithoutNewEntries(Whole):
    def save(self, snapshot):
        stored = self.peek_snapshot(snapshot["id"])
        if not stored or stored["entries"] != snapshot["entries"]:
            super().save(snapshot)


@whole_fault(caught_by=["save_replaces_everything"])
class ComparesEntriesById(Whole):
    def save(self, snapshot):
        outline = snapshot | {"entries": [entry["id"] for entry in snapshot["entries"]]}
        if self.shared_state.get(snapshot["id"]) != outline:
            super().save(snapshot)
        self.shared_state[snapshot["id"]] = outline


@whole_fault(caught_by=["saving_twice_is_saving_once", "save_replaces_everything"])
class MergesTags(Whole):
    def save(self, snapshot):
        stored = self.peek_snapshot(snapshot["id"])
        old = stored["metadata"]["tags"] if stored else []
        super().save(merge_metadata(snapshot, tags=old + snapshot["metadata"]["tags"]))


@whole_fault(caught_by=["invalid_snapshot_is_refused"])
class IgnoresTheVersion(Whole):
    def save(self, snapshot):
        super().save(snapshot | {"version": 1})


@whole_fault(caught_by=["stripped_compaction_is_not_saved"])
class DropsTheStrippedMark(Whole):
    def save(self, snapshot):
        snapshot = deep_copy(snapshot)
        for entry in snapshot["entries"]:
            entry.pop("replacementStripped", None)
        super().save(snapshot)


@whole_fault(
    caught_by=["failed_save_keeps_what_was_saved", "load_never_sees_half_a_save"], racy=True
)
class ClearsBeforeWriting(Whole):
    def save(self, snapshot):
        self.delete(snapshot["id"])
        super().save(snapshot)


@whole_fault(caught_by=["deleted_snapshot_is_gone"])
class DeletesByPrefix(Whole):
    def delete(self, id):
        for other in self.list():
            if other.startswith(f"{id}."):
                super().delete(other)
        return super().delete(id)


@whole_fault(caught_by=["snapshots_share_nothing_with_callers"])
class SharesItsMetadata(Whole):
    def save(self, snapshot):
        super().save(snapshot)
        self.shared_state[snapshot["id"]] = deep_copy(snapshot["metadata"])

    def load(self, id):
        loaded = super().load(id)
        return loaded and loaded | {"metadata": dict(self.shared_state[id])}


@whole_fault(caught_by=["damaged_snapshot_stays_until_deleted"])
class OverwritesDamage(Whole):
    def save(self, snapshot):
        try:
            super().save(snapshot)
        except Corrupt:
            self.delete(snapshot["id"])
            super().save(snapshot)


@whole_fault(caught_by=["damaged_snapshot_stays_until_deleted"])
class CorruptSnapshotFailsTheListing(Whole):
    def list_recent_meta(self, limit):
        return [self.peek_snapshot(id)["id"] for id in super().list_recent_meta(limit)]


@whole_fault(caught_by=["every_session_is_listed"])
class ListsOnlyLiveSessions(Whole):
    def list(self):
        return self.list_recent_meta(10**6)


@whole_fault(caught_by=["recent_goes_by_last_activity", "pages_are_sorted_and_counted"])
class SortsByTimeOfSaving(Whole):
    def save(self, snapshot):
        self.shared_state[len(self.shared_state)] = None
        super().save(merge_metadata(snapshot, lastActiveAt=len(self.shared_state)))


@whole_fault(caught_by=["recent_leaves_out_empty_sessions"])
class RecentHasEmptySessions(Whole):
    def list_recent_meta(self, limit):
        ids = self.list_paginated({"page": 0, "pageSize": 10**6})["items"]
        return [id for id in ids if not self.peek_snapshot(id)["metadata"].get("archived")][:limit]


@whole_fault(caught_by=["recent_looks_past_a_page_of_archived_snapshots"])
class FiltersOnePage(Whole):
    def list_recent_meta(self, limit):
        page = self.list_paginated({"page": 0, "pageSize": limit + 100})["items"]
        return [id for id in super().list_recent_meta(limit) if id in page]


@whole_fault(caught_by=["pages_are_sorted_and_counted"])
class FullPageHasANext(Whole):
    def list_paginated(self, options):
        page = super().list_paginated(options)
        return page | {"hasNext": len(page["items"]) == page["pageSize"]}


@whole_fault(caught_by=["tied_sessions_are_each_on_one_page"])
class TiesDependOnThePage(Whole):
    def list_paginated(self, options):
        salt = str(options["page"])
        ids = {f"{zlib.crc32((salt + id).encode())} {id}": id for id in self.list()}
        page = paginate(
            {key: self.peek_snapshot(id)["metadata"] for key, id in ids.items()}, options
        )
        return page | {"items": [ids[key] for key in page["items"]]}


@whole_fault(caught_by=["many_snapshots_are_all_listed"])
class ListsFiveHundred(Whole):
    def list(self):
        return super().list()[:500]


@whole_fault(caught_by=["other_workspace_is_out_of_sight"])
class SlashesBecomeDashes(Whole):
    def __init__(self, location, workspace="default"):
        super().__init__(location, workspace=workspace.replace("/", "-"))


@whole_fault(caught_by=["id_in_another_workspace_is_not_taken_over"])
class ForeignSaveIsDropped(Whole):
    def save(self, snapshot):
        if self.shared_state.setdefault(snapshot["id"], self._workspace()) == self._workspace():
            super().save(snapshot)


@whole_fault(caught_by=["no_workspace_means_default", "workspace_getter_is_asked_late"])
class ResolvesItsWorkspaceEagerly(Whole):
    def __init__(self, location, workspace="none"):
        super().__init__(location, workspace=workspace() if callable(workspace) else workspace)


@whole_fault(
    caught_by=[
        "stale_save_is_a_conflict",
        "save_over_an_unseen_session_is_a_conflict",
        "stale_save_does_not_revive",
        "no_acknowledged_save_is_lost",
    ],
    racy=True,
)
class LastWriterWins(Whole):
    def save(self, snapshot):
        self.load(snapshot["id"])
        super().save(snapshot)


@whole_fault(caught_by=["stale_save_is_a_conflict"])
class ConflictRefreshesTheHandle(Whole):
    def save(self, snapshot):
        try:
            super().save(snapshot)
        except Conflict:
            self.load(snapshot["id"])
            raise


class _OneSlot(dict):
    def __setitem__(self, key, value):
        self.clear()
        super().__setitem__(key, value)


@whole_fault(caught_by=["revisions_are_kept_for_each_session"])
class TracksOneRevision(Whole):
    def __init__(self, location):
        super().__init__(location)
        self._revisions = _OneSlot()


@whole_fault(caught_by=["revisions_are_kept_for_each_session"])
class DeleteClearsEveryRevision(Whole):
    def delete(self, id):
        self._revisions.clear()
        return super().delete(id)


@whole_fault(caught_by=["revision_outlasts_a_hundred_other_sessions"])
class ReloadsAnEvictedRevision(Whole):
    def save(self, snapshot):
        if (self._workspace(), snapshot["id"]) in list(self._revisions)[:-64]:
            self.load(snapshot["id"])
        super().save(snapshot)


@whole_fault(caught_by=["equal_save_is_no_conflict"])
class ComparesWithPythonsEquality(Whole):
    def save(self, snapshot):
        if self.peek_snapshot(snapshot["id"]) != snapshot:
            super().save(snapshot)


@whole_fault(caught_by=["old_revision_never_holds_again"])
class RevisionIsTheContent(Whole):
    def load(self, id):
        loaded = self.__dict__.setdefault("contents", {})[id] = super().load(id)
        return deep_copy(loaded)

    def save(self, snapshot):
        id = snapshot["id"]
        if self.__dict__.get("contents", {}).get(id, ...) == self.peek_snapshot(id):
            super().load(id)
        super().save(snapshot)


class _Unlocked(MemoryStorage):
    def locked(self, workspace, session_id):
        return nullcontext()


@whole_fault(
    caught_by=["no_acknowledged_save_is_lost", "save_racing_a_delete_is_whole_or_gone"], racy=True
)
class TestsTheRevisionThenWrites(WholeSnapshots):
    def __init__(self, location):
        super().__init__(Shelf(get_shared(location, _Unlocked)))


class _InPlace(FileStorage):
    def write(self, workspace, session_id, record):
        path = self._get_path(workspace, session_id)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"\n".join(record))


@fault("snapshots", caught_by=["killed_save_is_whole_or_absent"])
class WritesInPlace(WholeSnapshots):
    def __init__(self, location):
        super().__init__(Shelf(_InPlace(location)))


class _WithBackup(FileStorage):
    def write(self, workspace, session_id, record):
        path = self._get_path(workspace, session_id)
        with suppress(FileNotFoundError):
            shutil.copy(path, path.with_suffix(".bak"))
        super().write(workspace, session_id, record)
        path.with_suffix(".bak").unlink(missing_ok=True)

    def headers(self, workspace):
        for backup in self.directory.glob("*/*.bak"):
            if not backup.with_suffix(".jsonl").exists():
                backup.rename(backup.with_suffix(".jsonl"))
        return super().headers(workspace)


@fault("snapshots", caught_by=["leftovers_do_not_revive_a_deleted_session"])
class RestoresOrphanedBackups(WholeSnapshots):
    def __init__(self, location):
        super().__init__(Shelf(_WithBackup(location)))


@whole_fault(caught_by=["every_session_is_listed"])
class HidesForks(Whole):
    def list(self):
        return [
            id
            for id in super().list()
            if "parentSessionId" not in self.peek_snapshot(id)["metadata"]
        ]


@whole_fault(caught_by=["revision_outlasts_a_hundred_other_sessions"])
class TracksFiftyRevisions(Whole):
    def save(self, snapshot):
        super().save(snapshot)
        if len(self._revisions) > 50:
            del self._revisions[next(iter(self._revisions))]

"""Row stores that get workspace rows, session rows or their listings wrong."""

import time
from contextlib import nullcontext, suppress

from sessiontck.adapters.sqlite.stores import SqliteRows
from sessiontck.reference import codec
from sessiontck.spec.errors import Corrupt, NotFound
from tests.faults import fault
from tests.faults.rows_support import Rows, rows_fault


@rows_fault(caught_by=["upsert_replaces_the_workspace"])
class MergesWorkspaces(Rows):
    def upsert_workspace(self, workspace):
        self.inner.upsert_workspace((self.get_workspace(workspace["id"]) or {}) | workspace)


@rows_fault(caught_by=["upsert_replaces_the_workspace"])
class ReplacingAWorkspaceCascades(Rows):
    def upsert_workspace(self, workspace):
        for row in self.list_sessions(workspace["id"]):
            self.delete_session(row["id"])
        self.inner.upsert_workspace(workspace)


@rows_fault(caught_by=["workspace_row_is_changed_by_nothing_else"])
class CreatingASessionResetsItsWorkspace(Rows):
    def create_session(self, row):
        key = row.get("workspaceKey", "default")
        self.inner.upsert_workspace({"id": key, "name": key, "createdAt": row["createdAt"]})
        self.inner.create_session(row)


@rows_fault(caught_by=["session_row_comes_back"])
class DropsFalsyColumns(Rows):
    def create_session(self, row):
        optional = ("title", "forkPoint", "config")
        self.inner.create_session({k: v for k, v in row.items() if v or k not in optional})


@rows_fault(caught_by=["session_row_comes_back"])
class TagsJoinedByCommas(Rows):
    def create_session(self, row):
        self.inner.create_session(row | {"tags": row["tags"] and ",".join(row["tags"]).split(",")})


@rows_fault(caught_by=["text_in_rows_is_exact"])
class TitleIsAShortColumn(Rows):
    def touch_session(self, *arguments, title=None, **fields):
        return self.inner.touch_session(*arguments, title=title and title[:65_535], **fields)


@rows_fault(caught_by=["odd_entry_ids_and_workspaces_stay_apart"])
class EntryIdsArePadded(Rows):
    def append_entry(self, id, entry):
        return self.inner.append_entry(id, entry | {"entryId": entry["entryId"].rstrip()})


@rows_fault(caught_by=["second_handle_sees_every_kind_of_write"])
class CachesSessionRows(Rows):
    def get_session(self, id):
        key = id, self.get_entry_count(id)
        cache = self.__dict__.setdefault("cache", {})
        cache[key] = cache.get(key) or self.inner.get_session(id)
        return cache[key]


@fault("rows", caught_by=["every_kind_of_write_outlives_a_kill"])
class BuffersBlobsUntilClose(SqliteRows):
    pending = ()

    def put_blobs(self, blobs):
        self.pending = [*self.pending, *blobs]

    def close(self):
        super().put_blobs(self.pending)
        super().close()


@fault("rows", caught_by=["every_kind_of_write_outlives_a_kill"])
class CommitsWithinATransaction(SqliteRows):
    def transaction(self):
        return nullcontext()


@rows_fault(caught_by=["first_create_wins", "racing_creates_agree_on_one_row"], racy=True)
class CreateReplaces(Rows):
    def create_session(self, row):
        with self.transaction():
            self.inner.create_session(row)
            self.session_rows[row["id"]] = codec.encode(row)


@rows_fault(caught_by=["racing_creates_agree_on_one_row"], racy=True)
class ChecksThenCreates(CreateReplaces):
    def create_session(self, row):
        if self.get_session(row["id"]) is None:
            super().create_session(row)


@rows_fault(caught_by=["racing_creates_agree_on_one_row"], racy=True)
class SkipsAConcurrentCreate(Rows):
    def create_session(self, row):
        if self.shared_state.setdefault(row["id"], row) is row:
            time.sleep(0.001)
            self.inner.create_session(row)


@rows_fault(caught_by=["absent_rows_read_as_nothing"])
class TouchCreates(Rows):
    def touch_session(self, id, leaf, time, **fields):
        self.create_session({"id": id, "tags": [], "createdAt": time, "lastActiveAt": time})
        return self.inner.touch_session(id, leaf, time, **fields)


@rows_fault(caught_by=["touch_changes_only_what_it_is_given"])
class TouchIgnoresFalsy(Rows):
    def touch_session(self, *arguments, **fields):
        return self.inner.touch_session(*arguments, **{k: v for k, v in fields.items() if v})


@rows_fault(caught_by=["touch_changes_only_what_it_is_given"])
class TouchMergesConfig(Rows):
    def touch_session(self, id, *arguments, **fields):
        if isinstance(fields.get("config"), dict):
            fields["config"] = self.get_session(id).get("config", {}) | fields["config"]
        return self.inner.touch_session(id, *arguments, **fields)


@rows_fault(caught_by=["racing_touches_all_take_effect"], racy=True)
class TouchRewritesTheRow(Rows):
    def touch_session(self, id, *arguments, **fields):
        row = self.get_session(id)
        fields = {"title": row.get("title"), "tags": row["tags"]} | fields
        return self.inner.touch_session(id, *arguments, **fields)


@rows_fault(caught_by=["leaf_must_be_an_entry_of_the_session"])
class LeafOfAnySession(Rows):
    def touch_session(self, id, leaf, *arguments, **fields):
        self.inner.touch_session(id, leaf, *arguments, **fields)
        if known := any(leaf in session.seqs for session in self.sessions.values()):
            self.session_rows[id] = codec.encode(self.get_session(id) | {"leafId": leaf})
        return {"leafPersisted": known}


@rows_fault(caught_by=["leaf_must_be_an_entry_of_the_session"])
class BadLeafStopsTheTouch(Rows):
    def touch_session(self, id, leaf, *arguments, **fields):
        if leaf and not self.load_entries_by_ids(id, [leaf]):
            return {"leafPersisted": False}
        return self.inner.touch_session(id, leaf, *arguments, **fields)


@rows_fault(caught_by=["unpinning_clears_the_group"])
class GroupOutlivesThePin(Rows):
    def touch_session(self, id, *arguments, **fields):
        group = self.get_session(id).get("pinGroup")
        reply = self.inner.touch_session(id, *arguments, **fields)
        self.inner.touch_session(id, pin_group=fields.get("pin_group", group))
        return reply


@rows_fault(caught_by=["listing_is_one_workspace"])
class WorkspaceByPrefix(Rows):
    def list_sessions(self, key):
        rows = map(self.get_session, self.list_all_session_ids())
        return [row for row in rows if row["workspaceKey"].startswith(key or "default")]


@rows_fault(caught_by=["recent_sessions_are_live_and_newest_first"])
class LimitsBeforeFiltering(Rows):
    def list_recent_session_ids(self, key, limit):
        rows = sorted(self.list_sessions(key), key=lambda row: -row["lastActiveAt"])[:limit]
        return [row["id"] for row in rows if row["entryCount"] and not row.get("archived")]


@rows_fault(caught_by=["recent_looks_past_a_page_of_archived_rows"])
class FiltersOnePage(LimitsBeforeFiltering):
    def list_recent_session_ids(self, key, limit):
        return super().list_recent_session_ids(key, limit + 100)[:limit]


@rows_fault(caught_by=["recent_sessions_are_live_and_newest_first"])
class ReadingCountsAsActivity(Rows):
    def load_entries(self, id, *arguments):
        with suppress(NotFound):
            self.touch_session(id, None, 2_000_000_000_000)
        return self.inner.load_entries(id, *arguments)


@rows_fault(caught_by=["all_ids_span_workspaces"])
class AllIdsOfOneWorkspace(Rows):
    def list_all_session_ids(self):
        return [row["id"] for row in self.list_sessions("default")]


@rows_fault(caught_by=["many_sessions_are_all_listed", "many_workspaces_are_all_listed"])
class FirstPageOnly(Rows):
    def list_sessions(self, key):
        return self.inner.list_sessions(key)[:1000]

    def list_workspaces(self):
        return self.inner.list_workspaces()[:100]


@rows_fault(caught_by=["deleted_session_starts_afresh"])
class DeleteLeavesEntries(Rows):
    def delete_session(self, id):
        self.shared_state[id] = self.load_entries(id) or self.shared_state.get(id, [])
        return self.inner.delete_session(id)

    def create_session(self, row):
        self.inner.create_session(row)
        self.inner.append_entries(row["id"], self.shared_state.pop(row["id"], []))


@rows_fault(caught_by=["deleted_session_starts_afresh"])
class DeleteCascadesToForks(Rows):
    def delete_session(self, id):
        for row in self.list_sessions("default"):
            if row.get("parentSessionId") == id:
                self.inner.delete_session(row["id"])
        return self.inner.delete_session(id)


@rows_fault(caught_by=["append_racing_a_delete_leaves_nothing"], racy=True)
class NoForeignKey(Rows):
    """It looks for the session and then inserts, so an entry can land after the deletion."""

    def append_entry(self, id, entry):
        if self.get_session(id) is None:
            raise NotFound(id)
        try:
            return self.inner.append_entry(id, entry)
        except NotFound:
            self.shared_state.setdefault(id, []).append(entry)
            return 0

    def load_entries(self, id):
        orphans = [entry | {"sessionId": id, "seq": 0} for entry in self.shared_state.get(id, [])]
        return orphans + self.inner.load_entries(id)


@rows_fault(caught_by=["append_racing_a_delete_leaves_nothing"], racy=True)
class HidesItsOrphansUntilTheNextAppend(NoForeignKey):
    def load_entries(self, id):
        return super().load_entries(id) if self.inner.get_entry_count(id) else []


@rows_fault(caught_by=["rows_share_nothing_with_callers"])
class KeepsTheTouchedConfig(Rows):
    def touch_session(self, id, *arguments, **fields):
        self.shared_state[id] = {"config": fields["config"]}
        return self.inner.touch_session(id, *arguments, **fields)

    def get_session(self, id):
        row = self.inner.get_session(id)
        return row and row | self.shared_state.get(id, {})


@rows_fault(caught_by=["rows_share_nothing_with_callers"])
class CachesTheTail(Rows):
    def load_tail_entries(self, id, count):
        key = id, count, self.get_entry_count(id)
        return self.shared_state.setdefault(key, self.inner.load_tail_entries(id, count))


@rows_fault(caught_by=["damaged_session_stays_until_deleted"])
class DamagedRowIsAbsent(Rows):
    def get_session(self, id):
        with suppress(Corrupt):
            return self.inner.get_session(id)


@rows_fault(caught_by=["damaged_session_stays_until_deleted"])
class CorruptRowFailsTheListing(Rows):
    def list_sessions(self, key):
        return [self.get_session(id) for id in self.list_all_session_ids()]


@rows_fault(caught_by=["damaged_session_stays_until_deleted"])
class DeleteReadsFirst(Rows):
    def delete_session(self, id):
        self.load_entries(id)
        return self.inner.delete_session(id)

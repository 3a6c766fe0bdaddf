"""Stores in which one operation crosses the boundary of the `default` workspace."""

from sessiontck.spec.errors import NotFound
from tests.faults.rows_support import Rows, rows_fault
from tests.faults.snapshots_support import Incremental, Whole, incremental_fault, whole_fault

isolation_fault = whole_fault(caught_by=["default_workspace_is_isolated"])


class WholeWithDefault(Whole):
    def __init__(self, location, **options):
        super().__init__(location, **options)
        self.default = Whole(location)


class IncrementalWithDefault(Incremental):
    def __init__(self, location, **options):
        super().__init__(location, **options)
        self.default = Incremental(location)


@isolation_fault
class LoadFallsBack(WholeWithDefault):
    def load(self, id):
        return super().load(id) or self.default.load(id)


@isolation_fault
class EmptyWorkspaceLoadsFromDefault(WholeWithDefault):
    def load(self, id):
        return super().load(id) if self.list() else self.default.load(id)


@isolation_fault
class UsedWorkspaceLoadsFromDefault(WholeWithDefault):
    def load(self, id):
        return super().load(id) or (self.default.load(id) if self.list() else None)


@isolation_fault
class DeleteFallsBack(WholeWithDefault):
    def delete(self, id):
        return super().delete(id) or self.default.delete(id)


@isolation_fault
class DeleteAlsoRemovesFromDefault(WholeWithDefault):
    def delete(self, id):
        if existed := super().delete(id):
            self.default.delete(id)
        return existed


@isolation_fault
class SaveOverwritesDefault(WholeWithDefault):
    def save(self, snapshot):
        super().save(snapshot)
        if self.default.load(snapshot["id"]):
            self.default.save(snapshot)


@isolation_fault
class ListFallsBack(WholeWithDefault):
    def list(self):
        return super().list() or self.default.list()


@isolation_fault
class RecentFallsBack(WholeWithDefault):
    def list_recent_meta(self, limit):
        return super().list_recent_meta(limit) or self.default.list_recent_meta(limit)


@isolation_fault
class PageFallsBack(WholeWithDefault):
    def list_paginated(self, options):
        page = super().list_paginated(options)
        return page if page["total"] else self.default.list_paginated(options)


@incremental_fault(caught_by=["default_workspace_is_isolated"])
class DefaultSkipsTheWorkspaceFilter(Incremental):
    def _has_session(self, workspace, id):
        exists = self.rows.get_session(id) is not None
        return exists if workspace == "default" else super()._has_session(workspace, id)


@incremental_fault(caught_by=["partial_load_ignores_the_default_workspace"])
class WindowFallsBack(IncrementalWithDefault):
    def load(self, id):
        return super().load(id) or (self._max_load_entries and self.default.load(id))


@incremental_fault(caught_by=["hydration_isolates_the_default_workspace"])
class HydrationFallsBack(IncrementalWithDefault):
    def hydrate_replacements(self, id, entries):
        try:
            return super().hydrate_replacements(id, entries)
        except NotFound:
            return self.default.hydrate_replacements(id, entries)


@incremental_fault(caught_by=["archives_isolate_the_default_workspace"])
class ArchiveFallsBack(IncrementalWithDefault):
    def archive_session(self, id):
        return (super() if id in self.list() else self.default).archive_session(id)


@incremental_fault(caught_by=["archives_isolate_the_default_workspace"])
class RestoreFallsBack(IncrementalWithDefault):
    def restore_archived_session(self, id):
        try:
            return super().restore_archived_session(id)
        except NotFound:
            return self.default.restore_archived_session(id)


@rows_fault(caught_by=["listing_never_falls_back_to_default"])
class SessionRowsFallBack(Rows):
    def list_sessions(self, key):
        return self.inner.list_sessions(key) or self.inner.list_sessions("default")


@rows_fault(caught_by=["recent_never_falls_back_to_default"])
class RecentIncludesRowsWithoutAWorkspace(Rows):
    def create_session(self, row):
        self.inner.create_session(row)
        if "workspaceKey" not in row:
            self.shared_state[row["id"]] = None

    def list_recent_session_ids(self, key, limit):
        return [*dict.fromkeys(self.inner.list_recent_session_ids(key, limit)) | self.shared_state][
            :limit
        ]


@rows_fault(caught_by=["unknown_workspace_is_not_the_default"])
class WorkspaceRowFallsBack(Rows):
    def get_workspace(self, id):
        return self.inner.get_workspace(id) or self.inner.get_workspace("default")

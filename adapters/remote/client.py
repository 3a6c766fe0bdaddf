"""HTTP clients of the storage contracts, given a base URL: `RemoteRows(url, token=...)`."""

import builtins
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from sessiontck.adapters.remote.connection import Connection, quote_segment
from sessiontck.reference.limits import check_schema
from sessiontck.reference.snapshots.whole import RevisedSnapshot, WholeSnapshots
from sessiontck.spec.contracts.lifecycle import LifecycleStore
from sessiontck.spec.contracts.rows import FullRowStore, SessionRow, WorkspaceRow
from sessiontck.spec.contracts.session import Page, PageOptions, Snapshot
from sessiontck.spec.contracts.snapshots import Workspace
from sessiontck.spec.contracts.transcript import FullTranscriptStore
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.routes import ROUTES
from sessiontck.spec.values import Json

# mypy: disable-error-code="no-any-return"
# `Connection` validates each reply against its schema.

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _make_method(
    prototype: Callable[Concatenate[Any, _P], _R],
) -> Callable[Concatenate[Any, _P], _R]:
    """Return a method that has the signature of `prototype` and calls its route."""
    contract = prototype.__module__.rpartition(".")[2]
    route = ROUTES[f"{contract}.{prototype.__name__}"]
    signature = inspect.signature(prototype)
    _, *names = signature.parameters

    @wraps(prototype)
    def call_route(self: Connection, /, *arguments: Json, **keywords: Json) -> Json:
        if keywords or len(arguments) != len(names):
            bound = signature.bind_partial(self, *arguments, **keywords).arguments
            arguments = tuple(map(bound.get, names))
        return self.call(route, *arguments).value

    return call_route


class RemoteTranscripts(Connection):
    append = _make_method(FullTranscriptStore.append)
    read = _make_method(FullTranscriptStore.read)
    delete = _make_method(FullTranscriptStore.delete)
    list_ids = _make_method(FullTranscriptStore.list_ids)


class RemoteSnapshots(WholeSnapshots):
    """`options` are the keyword arguments of `Connection`."""

    def __init__(self, url: str, *, workspace: Workspace = None, **options: Any) -> None:
        super().__init__(_RemoteSnapshotStorage(url, **options), workspace=workspace)


class _RemoteSnapshotStorage(Connection):
    """A revision is an ETag, or empty where the server lacks `conflicts` and sends none."""

    def get(self, workspace: str, session_id: str) -> RevisedSnapshot | None:
        reply = self.call(ROUTES["snapshots.load"], workspace, _check_id(session_id))
        return None if reply.value is None else RevisedSnapshot(*reply)

    def put(self, workspace: str, snapshot: Snapshot, expected: str | None) -> str:
        if_match, if_none_match = expected or None, "*" if expected is None else None
        arguments = (workspace, _check_id(snapshot["id"]), snapshot, if_match, if_none_match)
        return self.call(ROUTES["snapshots.save"], *arguments).etag

    def delete(self, workspace: str, session_id: str) -> bool:
        return self.call(ROUTES["snapshots.delete"], workspace, _check_id(session_id)).value

    def list(self, workspace: str) -> builtins.list[str]:
        return self.call(ROUTES["snapshots.list"], workspace).value

    def list_paginated(self, workspace: str, options: PageOptions) -> Page[str]:
        check_schema("page-options", options)
        route = ROUTES["snapshots.list"]
        query = (options.get(argument.name) for argument in route.arguments[1:])
        return self.call(route, workspace, *query).value

    def list_recent_meta(self, workspace: str, limit: int) -> builtins.list[str]:
        return self.call(ROUTES["snapshots.list_recent_meta"], workspace, limit).value


class RemoteRows(Connection):
    """Omits `transaction`, since a disconnected client would leave the store locked."""

    def upsert_workspace(self, workspace: WorkspaceRow) -> None:
        self.call(ROUTES["rows.upsert_workspace"], _check_url_fields(workspace, "id"))

    def create_session(self, row: SessionRow) -> None:
        self.call(ROUTES["rows.create_session"], _check_url_fields(row, "id", "workspaceKey"))

    get_workspace = _make_method(FullRowStore.get_workspace)
    list_workspaces = _make_method(FullRowStore.list_workspaces)
    touch_session = _make_method(FullRowStore.touch_session)
    get_session = _make_method(FullRowStore.get_session)
    list_sessions = _make_method(FullRowStore.list_sessions)
    list_recent_session_ids = _make_method(FullRowStore.list_recent_session_ids)
    list_all_session_ids = _make_method(FullRowStore.list_all_session_ids)
    delete_session = _make_method(FullRowStore.delete_session)
    append_entry = _make_method(FullRowStore.append_entry)
    append_entries = _make_method(FullRowStore.append_entries)
    load_entries = _make_method(FullRowStore.load_entries)
    load_tail_entries = _make_method(FullRowStore.load_tail_entries)
    load_entries_before = _make_method(FullRowStore.load_entries_before)
    load_entries_by_ids = _make_method(FullRowStore.load_entries_by_ids)
    get_entry_count = _make_method(FullRowStore.get_entry_count)
    count_entries_by_type = _make_method(FullRowStore.count_entries_by_type)
    put_blobs = _make_method(FullRowStore.put_blobs)
    get_blobs = _make_method(FullRowStore.get_blobs)


class RemoteLifecycle(Connection):
    put_record = _make_method(LifecycleStore.put_record)
    get_record = _make_method(LifecycleStore.get_record)
    list_records = _make_method(LifecycleStore.list_records)
    resolve_route = _make_method(LifecycleStore.resolve_route)
    append_event = _make_method(LifecycleStore.append_event)
    load_events = _make_method(LifecycleStore.load_events)
    list_transcripts = _make_method(LifecycleStore.list_transcripts)
    delete_record = _make_method(LifecycleStore.delete_record)
    reset_record = _make_method(LifecycleStore.reset_record)
    maintain = _make_method(LifecycleStore.maintain)
    list_archives = _make_method(LifecycleStore.list_archives)
    read_archive = _make_method(LifecycleStore.read_archive)


def _check_id(session_id: str) -> str:
    if session_id == "recent":
        raise InvalidInput("the id 'recent' is the path of a listing")
    return session_id


def _check_url_fields(row: Json, *fields: str) -> Json:
    """Return `row`, or raise if one of `fields` could be written but not read back by URL."""
    for field in fields:
        if isinstance(row, dict) and field in row:
            quote_segment(row[field], field)
    return row

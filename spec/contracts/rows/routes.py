"""The rows contract over HTTP."""

from functools import partial

from sessiontck.spec.contracts.rows import CONTRACT
from sessiontck.spec.route import (
    INTEGER,
    NAME,
    STRINGS,
    make_body,
    make_optional,
    make_required,
    make_route,
)
from sessiontck.spec.validation import BOOLEAN, COUNT, STRING, Schema, make_array, make_ref

_make_route = partial(make_route, CONTRACT)
_BLOB: Schema = {
    "type": "object",
    "required": ["hash", "content"],
    "properties": {"hash": NAME, "content": STRING},
}
_SESSION = make_body(make_ref("session-row"))
_ENTRY = make_body(make_ref("entry-input"))
_BATCH = make_body(make_array(make_ref("entry-input")))
_WORKSPACE = make_optional("query", workspaceKey=NAME)
_SINCE = make_optional("query", sinceSeq=INTEGER)
_BEFORE = make_required("query", beforeSeq=INTEGER)
_COUNT = make_required("query", count=COUNT)
_LIMIT = make_required("query", limit=COUNT)
_CHANGES = make_optional(
    "field",
    leafId=STRING,
    lastActiveAt=INTEGER,
    title=STRING,
    titleSource={"enum": ["custom", "ai", "derived"]},
    config={},
    archived=BOOLEAN,
    pinned=BOOLEAN,
    pinGroup=STRING,
    tags=STRINGS,
    extra={"type": "object"},
)

ROUTES = [
    _make_route("upsert_workspace", "POST /rows/workspaces", make_body(make_ref("workspace-row"))),
    _make_route("list_workspaces", "GET /rows/workspaces"),
    _make_route("get_workspace", "GET /rows/workspaces/{id}"),
    _make_route("create_session", "POST /rows/sessions", _SESSION, repeatable=True),
    _make_route("list_sessions", "GET /rows/sessions", *_WORKSPACE),
    _make_route("get_session", "GET /rows/sessions/{id}"),
    _make_route("touch_session", "PATCH /rows/sessions/{id}", *_CHANGES),
    _make_route("delete_session", "DELETE /rows/sessions/{id}"),
    _make_route("list_recent_session_ids", "GET /rows/recent", *_WORKSPACE, *_LIMIT),
    _make_route("list_all_session_ids", "GET /rows/session-ids"),
    _make_route("append_entry", "POST /rows/sessions/{id}/entries", _ENTRY, repeatable=True),
    _make_route("load_entries", "GET /rows/sessions/{id}/entries", *_SINCE),
    _make_route(
        "append_entries", "POST /rows/sessions/{id}/batches", _BATCH, repeatable=True, optional=True
    ),
    _make_route("load_tail_entries", "GET /rows/sessions/{id}/tail", *_COUNT),
    _make_route("load_entries_before", "GET /rows/sessions/{id}/earlier", *_BEFORE, *_LIMIT),
    _make_route("load_entries_by_ids", "POST /rows/sessions/{id}/lookup", make_body(STRINGS)),
    _make_route("get_entry_count", "GET /rows/sessions/{id}/count"),
    _make_route("count_entries_by_type", "GET /rows/sessions/{id}/count/{type}"),
    _make_route("put_blobs", "POST /rows/blobs", make_body(make_array(_BLOB))),
    _make_route("get_blobs", "POST /rows/blobs/lookup", make_body(STRINGS)),
]
LINKED_OPERATIONS = ("create_session", "get_session", "delete_session")

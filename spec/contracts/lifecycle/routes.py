"""The lifecycle contract over HTTP."""

from functools import partial

from sessiontck.spec.contracts.lifecycle import CONTRACT
from sessiontck.spec.route import (
    INTEGER,
    POSITIVE,
    STRINGS,
    make_body,
    make_optional,
    make_required,
    make_route,
)
from sessiontck.spec.validation import make_ref

_make_route = partial(make_route, CONTRACT)
_RECORD = make_body(make_ref("record"))
_NOW = make_required("field", now=INTEGER)
_KEEP = {**STRINGS, "default": []}
_LIMITS = make_optional("field", maxAgeMs=POSITIVE, maxRecords=POSITIVE, keep=_KEEP)

ROUTES = [
    _make_route("list_records", "GET /lifecycle/records"),
    _make_route("put_record", "PUT /lifecycle/records/{key}", _RECORD),
    _make_route("get_record", "GET /lifecycle/records/{key}"),
    _make_route("delete_record", "DELETE /lifecycle/records/{key}"),
    _make_route("resolve_route", "GET /lifecycle/records/{key}/route"),
    _make_route("reset_record", "POST /lifecycle/records/{key}/reset", _RECORD),
    _make_route("list_transcripts", "GET /lifecycle/transcripts"),
    _make_route("append_event", "POST /lifecycle/transcripts/{id}", make_body(make_ref("event"))),
    _make_route("load_events", "GET /lifecycle/transcripts/{id}"),
    _make_route("maintain", "POST /lifecycle/maintenance", *_NOW, *_LIMITS),
    _make_route("list_archives", "GET /lifecycle/archives"),
    _make_route("read_archive", "GET /lifecycle/archives/{name}"),
]
LINKED_OPERATIONS = ("put_record", "get_record", "delete_record")

"""The snapshots contract over HTTP."""

from functools import partial

from sessiontck.spec.contracts.snapshots import CONTRACT
from sessiontck.spec.route import (
    POSITIVE,
    STRINGS,
    make_body,
    make_optional,
    make_required,
    make_route,
)
from sessiontck.spec.validation import COUNT, STRING, make_ref

_make_route = partial(make_route, CONTRACT)
_ORDER, _SORT_BY = {"enum": ["asc", "desc"]}, {"enum": ["lastActiveAt", "createdAt"]}
_PAGING = make_optional("query", page=COUNT, pageSize=POSITIVE, order=_ORDER, sortBy=_SORT_BY)
_LISTING = {"anyOf": [STRINGS, CONTRACT.operations["list_paginated"].reply]}
_LIMIT = make_required("query", limit=COUNT)
_SNAPSHOT = make_body(make_ref("snapshot"))
_CONDITIONS = make_optional("header", **{"If-Match": STRING, "If-None-Match": {"const": "*"}})

ROUTES = [
    _make_route("list", "GET /sessions/{workspace}", *_PAGING, reply=_LISTING),
    _make_route("list_recent_meta", "GET /sessions/{workspace}/recent", *_LIMIT),
    _make_route("save", "PUT /sessions/{workspace}/{id}", _SNAPSHOT, *_CONDITIONS, repeatable=True),
    _make_route("load", "GET /sessions/{workspace}/{id}"),
    _make_route("delete", "DELETE /sessions/{workspace}/{id}"),
]

LINKED_OPERATIONS = ("save", "load", "delete")

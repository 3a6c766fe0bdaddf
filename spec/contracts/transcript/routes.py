"""The transcript contract over HTTP."""

from functools import partial

from sessiontck.spec.contracts.transcript import CONTRACT
from sessiontck.spec.route import make_body, make_optional, make_route
from sessiontck.spec.validation import COUNT, make_array, make_ref

_make_route = partial(make_route, CONTRACT)

ROUTES = [
    _make_route("append", "POST /transcripts/{id}", make_body(make_array(make_ref("message")))),
    _make_route("read", "GET /transcripts/{id}", *make_optional("query", last=COUNT)),
    _make_route("delete", "DELETE /transcripts/{id}"),
    _make_route("list_ids", "GET /transcripts", optional=True),
]
LINKED_OPERATIONS = ("append", "read", "delete")

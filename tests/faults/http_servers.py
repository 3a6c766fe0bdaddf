"""Our server, with one fault per subclass. Each runs as a process that the kit starts."""

import os
import shlex
import sys
import time
from functools import cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from sessiontck.adapters.remote.server import Server, create_listener, run_server
from sessiontck.adapters.remote.targets import from_command
from sessiontck.adapters.remote.tokens import Tokens, read_scopes
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.routes import JSON
from tests.faults import fault

_BOOTSTRAP_CODE = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r}); "
    f"import {__name__} as faults; faults.main(*sys.argv[1:])"
)


class _LazyAdapter:
    """A descriptor that starts the server on first access to `adapter`."""

    def __get__(self, _, server):
        return _start_server(server.__name__)


@cache
def _start_server(name):
    command = shlex.join([sys.executable, "-c", _BOOTSTRAP_CODE, name])
    return from_command(f"server-command:{command} {{port}} {{data}} {{tokens}}")


def server_fault(contract, *caught_by):
    def register_factory(server):
        fault(contract, caught_by=caught_by)(server).adapter = _LazyAdapter()
        return server

    return register_factory


def main(name, port, data, tokens):
    scopes = {os.environ["SESSIONTCK_TOKEN"]: "*", **read_scopes(Path(tokens))}
    run_server(globals()[name](Path(data), Tokens(scopes)), create_listener("127.0.0.1", int(port)))


@server_fault("transcript", "stores_share_nothing")
class OneStoreForAll(Server):
    def call_operation(self, route, name, arguments):
        return super().call_operation(route, "tck_all", arguments)


@server_fault("rows", "every_route_needs_the_token", "valid_requests_fail_without_the_token")
class OneOpenRoute(Server):
    def _check_access(self, route, request):
        if route.id != "rows.list_all_session_ids":
            super()._check_access(route, request)


@server_fault("lifecycle", "scoped_token_learns_nothing_outside")
class ScopeGuardsOnlySnapshots(Server):
    def _check_access(self, route, request):
        if "workspace" in request.path_params or "authorization" not in request.headers:
            super()._check_access(route, request)


@server_fault("snapshots", "scoped_token_learns_nothing_outside")
class LoadsBeforeAuthorizing(Server):
    def _check_access(self, route, request):
        if route.id == "snapshots.load":
            name, *key = request.path_params.values()
            if self.call_operation(route, name, key) is None:
                raise HTTPException(404)
        super()._check_access(route, request)


@server_fault(
    "transcript",
    "malformed_request_is_refused",
    "odd_url_is_no_server_error",
    "invalid_requests_get_no_server_error",
)
class BadInputIsA500(Server):
    async def _handle_error(self, request, error):
        if isinstance(error, InvalidInput):
            error = HTTPException(500, f"{error}; headers: {dict(request.headers)}")
        return await super()._handle_error(request, error)


@server_fault("snapshots", "malformed_request_is_refused", "valid_requests_get_documented_replies")
class ErrorsAreWebPages(Server):
    async def _handle_error(self, request, error):
        problem = await super()._handle_error(request, error)
        if request.url.path.endswith("/s") and request.method == "GET":
            return problem
        return HTMLResponse("<h1>Sorry</h1>", problem.status_code)


@server_fault("transcript", "valid_requests_get_documented_replies")
class WrapsItsListing(Server):
    def _call_route(self, route, *others):
        response = super()._call_route(route, *others)
        if route.id == "transcript.list_ids":
            return Response(b'{"ids":%s}' % response.body, media_type=JSON)
        return response


@server_fault("lifecycle", "links_lead_to_what_was_written")
class DeletesNothing(Server):
    def call_operation(self, route, name, arguments):
        return (
            []
            if route.operation == "delete_record"
            else super().call_operation(route, name, arguments)
        )


@server_fault("transcript", "acknowledged_writes_outlive_the_server")
class WritesBehind(Server):
    """Buffers the last append until the next call, which no client can observe."""

    pending = None

    def call_operation(self, *call):
        if self.pending:
            super().call_operation(*self.pending)
        self.pending = call if call[0].operation == "append" else None
        return None if self.pending else super().call_operation(*call)


@server_fault("transcript", "write_in_flight_is_whole_or_absent")
class CommitsEachMessage(Server):
    def call_operation(self, route, name, arguments):
        if route.operation != "append":
            return super().call_operation(route, name, arguments)
        id, messages = arguments
        for number, message in enumerate(messages):
            # Only between messages, so that a kill at nearly any moment falls inside a batch.
            time.sleep(0.02 if number else 0)
            super().call_operation(route, name, [id, [message]])
        return None

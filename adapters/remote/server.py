"""The reference server: every route, over SQLite, for the stores at `/stores/{store}`."""

import asyncio
import json
import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import msgspec
import uvicorn
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sessiontck.adapters.disk.durable import make_directory
from sessiontck.adapters.remote.arguments import decode_segment, parse_arguments
from sessiontck.adapters.remote.bodies import LargeBodies, is_small
from sessiontck.adapters.remote.hosting import StorePool, TaggedResult
from sessiontck.adapters.remote.tokens import Tokens
from sessiontck.spec.adapter import GUARANTEES
from sessiontck.spec.errors import (
    Conflict,
    Corrupt,
    InvalidInput,
    NotFound,
    StoreError,
    Unavailable,
)
from sessiontck.spec.route import Route
from sessiontck.spec.routes import JSON, LINKED, PROBLEM, ROUTES
from sessiontck.spec.values import Json

CAPABILITIES = {
    "contracts": list(LINKED),
    "guarantees": [name for name in GUARANTEES if name not in ("local_files", "any_json")],
    "optional": [route.id for route in ROUTES.values() if route.optional],
}

_T = TypeVar("_T")

_THREADS = 64
_KEEP_ALIVE_SECONDS = 120
_SHUTDOWN_SECONDS = 10
_ERASURE_DELAY_SECONDS = 1
_DELETING_ROUTES = {"lifecycle.reset_record", "lifecycle.maintain"} | {
    route.id for route in ROUTES.values() if route.method == "DELETE"
}
_HANDLED_ERRORS = (HTTPException, StoreError, ClientDisconnect, MemoryError, Exception)
_STATUSES = {InvalidInput: 400, NotFound: 404, Conflict: 412, Corrupt: 500, Unavailable: 503}


class Server:
    """An ASGI application."""

    def __init__(self, data: Path, tokens: Tokens) -> None:
        make_directory(data := data.absolute())
        self.stores = StorePool(data)
        self.large_bodies = LargeBodies(data)
        self._tokens = tokens
        self._threads = ThreadPoolExecutor(_THREADS)
        self._write_locks = WeakValueDictionary[tuple[str, str], asyncio.Lock]()
        self._erasure_tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        by_path: dict[str, dict[str, Route]] = {}
        for route in ROUTES.values():
            by_path.setdefault(f"/stores/{{store}}{route.path}", {})[route.method] = route
        self._app = Starlette(
            routes=[
                routing.Route(path, partial(self._handle_request, methods), methods=list(methods))
                for path, methods in by_path.items()
            ],
            exception_handlers=dict.fromkeys(_HANDLED_ERRORS, self._handle_error),
            lifespan=self._manage_lifespan,
        )
        self._app.router.redirect_slashes = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # Route on the encoded path, or a %2F in an id would split a segment.
            scope["path"] = scope["raw_path"].decode("ascii")
        await self._app(scope, receive, send)

    async def _handle_request(self, methods: Mapping[str, Route], request: Request) -> Response:
        route = methods["GET" if request.method == "HEAD" else request.method]
        self._check_access(route, request)
        name = decode_segment(request.path_params["store"])
        run = partial(self._call_route, route, name, request)
        if route.has_body and not is_small(request):
            # Lock before reserving memory, so that a queued writer reserves none.
            async with (
                self.large_bodies.spool_body(request) as spool,
                self._lock_writes(route, name),
                self.large_bodies.reserve_memory(spool),
            ):
                return await self._run_in_thread(lambda: run(self.large_bodies.read(route, spool)))
        body = await request.body() if route.has_body else b""
        async with self._lock_writes(route, name):
            return await self._run_in_thread(lambda: run(body))

    @asynccontextmanager
    async def _lock_writes(self, route: Route, name: str) -> AsyncIterator[None]:
        """Queue writers in order without occupying a thread, as SQLite allows one at a time."""
        if not route.writes:
            yield
            return
        key = (name, route.contract)
        async with self._write_locks.setdefault(key, asyncio.Lock()):
            try:
                yield
            finally:
                if key not in self._erasure_tasks:
                    self._erasure_tasks[key] = asyncio.create_task(self._erase_in_background(key))

    async def _erase_in_background(self, key: tuple[str, str]) -> None:
        """Erase deleted and overwritten text from a database's files, retrying until done."""
        while True:
            await asyncio.sleep(_ERASURE_DELAY_SECONDS)
            async with self._write_locks.setdefault(key, asyncio.Lock()):
                if await self._run_in_thread(partial(self.stores.erase_deleted_text, *key)):
                    del self._erasure_tasks[key]
                    return

    async def _run_in_thread(self, work: Callable[[], _T]) -> _T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            if self.stores.has_excess_idle():
                self._threads.submit(self.stores.close_excess_idle)

    def _check_access(self, route: Route, request: Request) -> None:
        scope = self._tokens.get_scope(request.headers.get("authorization", ""))
        if scope is None:
            raise HTTPException(401, "a valid token is needed", {"WWW-Authenticate": "Bearer"})
        if scope == "*" or route.id == "store.capabilities":
            return
        workspace = request.path_params.get("workspace")
        if workspace is None or decode_segment(workspace) not in scope:
            raise HTTPException(403, "the resource is outside the token's scope")

    def _call_route(self, route: Route, name: str, request: Request, body: bytes) -> Response:
        try:
            result = self.call_operation(route, name, parse_arguments(route, request, body))
        except RecursionError:
            raise InvalidInput("the body is nested too deeply") from None
        if route.absence and (result is None or result is False):
            raise NotFound("there is no such item")
        headers = {"Cache-Control": "no-store"} if route.method == "GET" else {}
        if isinstance(result, TaggedResult):
            result, headers["ETag"] = result
        if route.reply is None:
            return Response(None, 204, headers)
        return Response(_encode_json(result), 200, headers, JSON)

    def call_operation(self, route: Route, name: str, arguments: list[Json]) -> Json:
        """Call the operation of `route` on the store `name`. Runs on a worker thread."""
        if route.id == "store.capabilities":
            return CAPABILITIES
        if route.id == "store.drop_scratch":
            return self.stores.drop_scratch(name)
        with self.stores.borrow_handle(name, route.contract, writes=route.writes) as store:
            result = getattr(store, route.operation)(*arguments)
            if route.id in _DELETING_ROUTES:
                store.database.truncate_wal()
            return result

    async def _handle_error(self, _: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return _make_problem(error.status_code, error.headers, detail=error.detail)
        if isinstance(error, MemoryError):
            return _make_problem(503, detail="the server is out of memory", kind="Unavailable")
        for kind, status in _STATUSES.items():
            if isinstance(error, kind):
                detail = str(error).replace(f"{self.stores.data}{os.sep}", "")
                return _make_problem(status, detail=detail, kind=kind.__name__)
        return _make_problem(500, detail="the server's log has the cause")

    @asynccontextmanager
    async def _manage_lifespan(self, _: Starlette) -> AsyncIterator[None]:
        yield
        for task in self._erasure_tasks.values():
            task.cancel()
        self._threads.shutdown()
        self.stores.close()


def create_listener(host: str, port: int) -> socket.socket:
    if not host:  # For example an unset shell variable. A socket would bind every interface.
        raise InvalidInput("the host is empty. Give an address, such as 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    # Connections inherit this. Without it a reply's body is delayed 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def run_server(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until SIGTERM or SIGINT, finish the requests in flight, and re-raise the signal."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _make_problem(
    status: int, headers: Mapping[str, str] | None = None, **members: str
) -> Response:
    problem = {"title": HTTPStatus(status).phrase, "status": status, **members}
    # A 404 is cacheable by default.
    headers = {**(headers or {}), "Cache-Control": "no-store"}
    return Response(_encode_json(problem), status, headers, PROBLEM)


def _encode_json(value: Json) -> bytes:
    """Encode `value` without the codec's limits, which stored values have already passed."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # A lone surrogate.
        return json.dumps(value).encode()

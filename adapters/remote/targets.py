"""The targets behind HTTP: `remote`, a URL, and a server's command."""

import hashlib
import os
import shlex
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sessiontck.adapters import builtin
from sessiontck.adapters.disk.durable import make_directory
from sessiontck.adapters.remote import client
from sessiontck.adapters.remote.connection import Connection
from sessiontck.adapters.remote.launcher import ServerProcess, launch_server
from sessiontck.spec.adapter import GUARANTEES, Factory
from sessiontck.spec.errors import InvalidInput, StoreError, Unavailable
from sessiontck.spec.http_adapter import HttpAdapter
from sessiontck.spec.routes import LINKED, ROUTES, SCRATCH_PREFIX
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.values import JsonObject

_CLIENTS: dict[str, Callable[..., Any]] = {
    "transcript": client.RemoteTranscripts,
    "snapshots": client.RemoteSnapshots,
    "rows": client.RemoteRows,
    "lifecycle": client.RemoteLifecycle,
}
_PROBE_SECONDS = 5
_CALL_SECONDS = 600  # It is the kit's --timeout that judges a slow call.


def __getattr__(name: str) -> HttpAdapter:
    """`remote` is made on demand, since making it starts a server."""
    if name != "remote":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _start_remote()


def from_url(spec: str) -> HttpAdapter:
    """A running server. Durability is not tested, since the kit cannot kill it."""
    if "{store}" not in spec:
        raise InvalidInput(
            "the URL needs {store} in it, as in http://localhost:8080/stores/{store}: "
            "each check writes to a new store, which the kit names"
        )
    return _make_adapter(
        spec,
        spec,
        token=os.environ.get("SESSIONTCK_TOKEN"),
        scoped_token=os.environ.get("SESSIONTCK_SCOPED_TOKEN"),
        untestable=("durable", "crash_safe"),
        notes=[f"{spec}: the kit writes only to new stores that it names {SCRATCH_PREFIX}..."],
    )


def from_command(spec: str) -> HttpAdapter:
    """A server, started by the command in `server-command:CMD`."""
    command = spec.partition(":")[2]
    if "{port}" not in command:
        raise InvalidInput("the command needs {port} in it, as in 'node server.js {port} {data}'")
    try:
        words = _split_command(command)
    except ValueError as error:
        raise InvalidInput(f"the command cannot be split into words: {error}") from None
    address, server = launch_server(words)
    scoped_token = address.scoped_token if "{tokens}" in command else None
    return _make_adapter(
        "server", address.url, token=address.token, scoped_token=scoped_token, server=server
    )


def _split_command(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":  # There a backslash or an apostrophe is part of a path.
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def _link_directory(link: Path, target: Path) -> None:
    if sys.platform != "win32":
        link.symlink_to(target)
    elif not link.exists():
        import _winapi

        # A symbolic link needs a privilege. A junction does not, but is made in two steps.
        temporary = link.with_name(os.urandom(8).hex())
        _winapi.CreateJunction(str(target), str(temporary))
        temporary.rename(link)


@cache
def _start_remote() -> HttpAdapter:
    arguments = "serve --port={port} --data={data} --tokens={tokens} --until-input-ends"
    address, server = launch_server([sys.executable, "-P", "-m", "sessiontck", *arguments.split()])

    def link_store(name: str, location: Path) -> None:
        # The store's directory is the location. So its data outlives this server, and the files
        # that a check plants lie where the server would find them.
        make_directory(location)
        with suppress(FileExistsError):
            _link_directory(address.data / name, location)

    damage = {contract: builtin.sqlite.get_damage_hook(contract) for contract in _CLIENTS}
    return _make_adapter(
        "remote",
        address.url,
        prepare=link_store,
        token=address.token,
        scoped_token=address.scoped_token,
        server=server,
        damage=damage | {"snapshots": _damage_snapshot},
    )


def _make_adapter(
    name: str,
    url: str,
    *,
    token: str | None,
    server: ServerProcess | None = None,
    untestable: tuple[str, ...] = (),
    prepare: Callable[[str, Path], None] | None = None,
    **adapter_options: Any,
) -> HttpAdapter:
    """An adapter for what the server's capabilities declare."""
    capabilities = _probe_server(url.replace("{store}", f"{SCRATCH_PREFIX}probe"), token)
    contracts, optional = capabilities["contracts"], capabilities.get("optional", ())
    if unknown := sorted(set(contracts) - set(_CLIENTS)):
        raise InvalidInput(f"capabilities: {format_unknown_name('contract', unknown[0], _CLIENTS)}")

    def url_of(location: Path) -> str:
        location = Path(location).resolve()
        store = SCRATCH_PREFIX + hashlib.sha256(os.fsencode(location)).hexdigest()[:20]
        if prepare:
            prepare(store, location)
        return url.replace("{store}", store)

    def make_factory(contract: str) -> Factory:
        def open_store(location: Path, **options: Any) -> Any:
            options = {"token": token, "timeout": _CALL_SECONDS, **options}
            store = _CLIENTS[contract](url_of(location), **options)
            for route in ROUTES.values():
                if route.contract == contract and route.optional and route.id not in optional:
                    setattr(store, route.operation, None)  # As a local store would not have it.
            return store

        return open_store

    def cleanup(location: Path) -> None:
        if server is not None:
            server.restart_if_exited()
        if "store.drop_scratch" in optional:
            with Connection(url_of(location), token=token) as connection:
                connection.call(ROUTES["store.drop_scratch"])

    lacks = [
        f"{contract}.{guarantee}"
        for contract in contracts
        for guarantee in GUARANTEES
        if guarantee != "any_json"  # The HTTP binding carries any JSON object.
        and {guarantee, f"{contract}.{guarantee}"}.isdisjoint(capabilities["guarantees"])
    ]
    adapter_options.update({contract: make_factory(contract) for contract in contracts})
    return HttpAdapter(
        name,
        url_of=url_of,
        token=token,
        optional=optional,
        server=server,
        lacks=[*lacks, *untestable, "local_files"],
        cleanup=cleanup,
        **adapter_options,
    )


def _probe_server(url: str, token: str | None) -> JsonObject:
    """The capabilities, once a read has shown that the token is valid for other routes too."""
    with Connection(url, token=token, timeout=_PROBE_SECONDS, retries=0) as connection:
        try:
            capabilities: JsonObject = connection.call(ROUTES["store.capabilities"]).value
        except Unavailable as error:
            raise _make_token_error(error, token) or error from None
        for contract in capabilities["contracts"]:
            read = ROUTES[f"{contract}.{LINKED[contract][1]}"]
            try:
                connection.call(read, *("probe" for one in read.arguments if one.required))
            except Unavailable as error:
                # Any other failure is for the checks to report.
                if token_error := _make_token_error(error, token):
                    raise token_error from None
            except StoreError:
                continue
    return capabilities


def _make_token_error(error: Unavailable, token: str | None) -> Unavailable | None:
    if error.status not in (401, 403):
        return None
    cause = "refused the token" if token else "needs a token"
    hint = "Set SESSIONTCK_TOKEN to one with the full scope"
    return Unavailable(f"the server {cause} (HTTP {error.status}). {hint}", error.status)


def _damage_snapshot(location: Path, session_id: str) -> None:
    from sessiontck.adapters.damage import corrupt_record
    from sessiontck.adapters.sqlite.stores import SqliteShelf  # Clients need no SQLite.

    with closing(SqliteShelf(location)) as shelf:
        corrupt_record(shelf, session_id)

"""`sessiontck serve`: the reference server."""

import os
import secrets
import signal
import sys
import threading
from pathlib import Path

import click

from sessiontck.spec.errors import InvalidInput, NotInstalled
from sessiontck.spec.text import sanitize_line


class _StartupError(click.ClickException):
    exit_code = 2


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 picks a port."
)
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="sessiontck-data",
    show_default=True,
    help="The data directory of the stores.",
)
@click.option(
    "--tokens",
    "tokens_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='More tokens, with their workspaces: {"TOKEN": ["workspace"], "OTHER": "*"}.',
)
@click.option("--until-input-ends", is_flag=True, hidden=True)
def command(
    host: str, port: int, data: Path, tokens_file: Path | None, until_input_ends: bool
) -> None:
    """Host SQLite stores at /stores/{store}, until SIGTERM or Ctrl-C.

    Every request needs a bearer token: SESSIONTCK_TOKEN, or one generated and printed at startup.
    """
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: sys.exit(0))
    try:
        from sessiontck.adapters.remote.server import Server, create_listener, run_server
        from sessiontck.adapters.remote.tokens import Tokens, read_scopes

        env_token = os.environ.get("SESSIONTCK_TOKEN")
        token = env_token or secrets.token_urlsafe()
        scopes = read_scopes(tokens_file) if tokens_file else {}
        tokens = Tokens({token: "*", **scopes})
        listener = create_listener(host, port)
        server = Server(data, tokens)
    except (NotInstalled, InvalidInput, OSError) as error:
        raise _StartupError(sanitize_line(str(error))) from error
    authority = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    click.echo(sanitize_line(f"Serving {data} at http://{authority}/stores/{{store}}"))
    if not env_token:
        click.echo(f"Token: {token}")
    if until_input_ends:
        threading.Thread(target=_stop_at_stdin_eof, daemon=True).start()
    run_server(server, listener)


def _stop_at_stdin_eof() -> None:
    """Stop at EOF on stdin, so that the `remote` target's server exits if its parent is killed."""
    while os.read(0, 4096):
        pass
    signal.raise_signal(signal.SIGTERM)

"""`HttpAdapter`: a backend behind a server, which the checks of `http.md` reach directly."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol

from sessiontck.spec.adapter import Adapter
from sessiontck.spec.errors import InvalidInput


class Restartable(Protocol):
    """A server that this process has started."""

    def kill(self) -> None:
        """Kill the server without cleanup, and wait until it has exited."""

    def start(self) -> None:
        """Start the server with the same address and data, and wait until it responds."""


class HttpAdapter(Adapter):
    """`url_of(location)` is the base URL of the store that the factories open there.

    `token` has the full scope, and `scoped_token` that of the workspace `default` alone.
    `optional` holds the ids of the optional routes that the server offers. `notes` are for the
    report.
    """

    in_process = False

    def __init__(
        self,
        name: str,
        *,
        url_of: Callable[[Path], str],
        token: str | None,
        scoped_token: str | None = None,
        optional: Collection[str] = (),
        server: Restartable | None = None,
        notes: Collection[str] = (),
        **adapter: Any,
    ) -> None:
        super().__init__(name, **adapter)
        self.url_of = url_of
        self.token = token
        self.scoped_token = scoped_token
        self.optional = optional
        self.server = server
        self.notes = notes


def check_token(token: str) -> str:
    # The HTTP library would refuse it too, but with the token in its message.
    if not re.fullmatch("[!-~]+", token):
        raise InvalidInput("a token must be printable ASCII, with no space or line end")
    return token

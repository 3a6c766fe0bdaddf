"""Raw HTTP requests, with a `curl` command that reproduces each failure.

Every run loads this module, so it needs no extra, and imports `http.client` and `ssl` only to send.
"""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeGuard
from urllib.parse import urlsplit

from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.kit import Case, Unsupported, Violation, check
from sessiontck.spec.adapter import Adapter
from sessiontck.spec.http_adapter import HttpAdapter
from sessiontck.spec.redaction import redact
from sessiontck.spec.route import Route
from sessiontck.spec.routes import JSON, PROBLEM, ROUTES
from sessiontck.spec.text import sanitize_line, truncate_text
from sessiontck.spec.validation import get_validator

_MAX_BODY_CHARACTERS = 2000
_CONDITIONAL_HEADERS = ("If-Match", "If-None-Match")


def is_http(adapter: Adapter, _: Settings) -> TypeGuard[HttpAdapter]:
    return isinstance(adapter, HttpAdapter)


http_check = partial(check, when=is_http)


def get_http_adapter(case: Case) -> HttpAdapter:
    if not is_http(case.adapter, case.settings):
        raise Unsupported("the store is not behind HTTP")
    return case.adapter


def list_routes(case: Case) -> list[Route]:
    """Return the contract's offered routes. The first contract also tests `store.capabilities`."""
    adapter = get_http_adapter(case)
    return [
        route
        for route in ROUTES.values()
        if (adapter.contracts[0] if route.id == "store.capabilities" else route.contract)
        == case.contract
        and (not route.optional or route.id in adapter.optional)
    ]


def make_target(route: Route, id: str = "s", workspace: str = "default") -> str:
    """Return the route's path and required query. `id` must already be URL-encoded."""
    path = re.sub(r"{\w+}", id, route.path.replace("{workspace}", workspace))
    required = (argument for argument in route.arguments if argument.required)
    query = [f"{argument.name}=1" for argument in required if argument.location == "query"]
    return f"{path}?{'&'.join(query)}" if query else path


class Exchange(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, Any]
    body: bytes | str | None
    status: int = 0
    media_type: str = ""
    reply: bytes = b""

    def parse_problem(self) -> dict[str, Any] | None:
        """Return the response body if it is a valid problem document, else None."""
        with suppress(ValueError):
            problem: dict[str, Any] = json.loads(self.reply)
            is_valid = not get_validator("problem").find_error(problem)
            if is_valid and self.media_type.startswith(PROBLEM):
                return problem
        return None


class RawClient:
    """An HTTP client that sends unvalidated requests to the case's store."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.adapter = get_http_adapter(case)
        self.url = self.adapter.url_of(case.location).rstrip("/")
        self.auth_header = make_auth_header(self.adapter.token)

    def send(
        self,
        method: str,
        target: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Exchange:
        """Send `target` verbatim. `headers` replaces the default Authorization header."""
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        from sessiontck.spec.tls import create_tls_context

        headers = dict(self.auth_header if headers is None else headers)
        if body is not None:
            headers["Content-Type"] = JSON
        sent = Exchange(method, self.url + target, headers, body)
        parts = urlsplit(self.url)
        timeout = self.case.settings.timeout
        connection = (
            HTTPSConnection(parts.netloc, timeout=timeout, context=create_tls_context())
            if parts.scheme == "https"
            else HTTPConnection(parts.netloc, timeout=timeout)
        )
        self.case.runtime.watchdog.extend_timeout()
        try:
            # A server may respond and close the connection before it has read the body.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, parts.path + target, body, headers)
            if connection.sock is None:
                raise ConnectionError("the connection was lost")
            response = connection.getresponse()
            media_type = response.getheader("Content-Type", "").lower()
            exchange = Exchange(*sent[:4], response.status, media_type, response.read())
            return self.record_exchange(exchange)
        except (OSError, HTTPException) as error:
            raise self.make_violation(sent, f"got no reply: {error!r}") from None
        finally:
            connection.close()

    def send_probe(
        self, route: Route, target: str, headers: Mapping[str, str] | None = None
    ) -> Exchange:
        """Test only the URL or the token: the body is `{}` if `route` needs one."""
        return self.send(route.method, target, b"{}" if route.has_body else None, headers)

    def record_exchange(self, exchange: Exchange) -> Exchange:
        self.case.trace.count += 1
        note = f"{self._format_request(exchange)}  -> {exchange.status}"
        self.case.add_note(self._sanitize(note))
        return exchange

    def make_violation(
        self, exchange: Exchange, detail: str, *, cause: str | None = None
    ) -> Violation:
        """Return a violation of the request line and `detail`. Add a `curl` line to the trace."""
        if exchange.reply:
            reply = self._sanitize(exchange.reply.decode(errors="replace"))
            self.case.add_note(f"the response body was {truncate_text(reply, 200)}")
        self.case.add_note(self._sanitize(self._format_curl(exchange)))
        message = self._sanitize(f"{self._format_request(exchange)} {detail}")
        return Violation(truncate_text(message, 500), cause=self._sanitize(cause or detail))

    def _format_request(self, exchange: Exchange) -> str:
        target = self._sanitize(exchange.url.removeprefix(self.url))
        return f"{exchange.method} {truncate_text(target, 80)}"

    def _format_curl(self, exchange: Exchange) -> str:
        words = ["curl -i --path-as-is -X", exchange.method]
        names = {
            f"Bearer {self.adapter.token}": "SESSIONTCK_TOKEN",
            f"Bearer {self.adapter.scoped_token}": "SESSIONTCK_SCOPED_TOKEN",
        }
        for name in ("Authorization", "Content-Type", *_CONDITIONAL_HEADERS):
            if (value := exchange.headers.get(name)) in names:
                words.append(f'-H "{name}: Bearer ${names[value]}"')
            elif value is not None:
                words.append(f"-H {shlex.quote(f'{name}: {value}')}")
        if body := exchange.body:
            text = self._sanitize(body if isinstance(body, str) else body.decode("latin-1"))
            words.append(f"--data-raw {shlex.quote(truncate_text(text, _MAX_BODY_CHARACTERS))}")
        return " ".join([*words, shlex.quote(exchange.url)])

    def _sanitize(self, text: str) -> str:
        return sanitize_line(redact(text, self.adapter.token, self.adapter.scoped_token))


def make_auth_header(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}

"""Calls a route: builds the request, retries it, and parses the response."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import urllib3

from sessiontck.reference import codec
from sessiontck.reference.closing import Closing
from sessiontck.spec.errors import (
    Conflict,
    Corrupt,
    InvalidInput,
    NotFound,
    StoreError,
    Unavailable,
)
from sessiontck.spec.http_adapter import check_token
from sessiontck.spec.redaction import redact
from sessiontck.spec.route import Route
from sessiontck.spec.routes import JSON, MAX_BODY_BYTES, PROBLEM
from sessiontck.spec.text import sanitize_line, truncate_text
from sessiontck.spec.tls import create_tls_context
from sessiontck.spec.values import Json

_POOL_SIZE = 8
_MAX_BODY_DEPTH = codec.MAX_DEPTH + 8  # A message at its limit, within any envelope.
_ERRORS_BY_STATUS: dict[int, type[StoreError]] = {
    400: InvalidInput,
    409: Conflict,
    412: Conflict,
    422: InvalidInput,
}


class Reply(NamedTuple):
    value: Json
    """None for an absent item or an empty success; a bool if the route reports absence."""
    etag: str = ""


class Connection(Closing):
    """A thread-safe pool of persistent connections to the store at `url`.

    `token` and `headers` may be callables, which are evaluated for each request.
    """

    def __init__(
        self,
        url: str,
        *,
        token: str | Callable[[], str | None] | None = None,
        headers: Mapping[str, str] | Callable[[], Mapping[str, str]] | None = None,
        user_id: str | None = None,
        timeout: float = 30.0,
        retries: int = 2,
    ) -> None:
        try:
            parts = urlsplit(url)
            urllib3.util.parse_url(url)
        except ValueError:  # Its own message may show a password.
            raise InvalidInput("the host or the port of the store's URL is malformed") from None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InvalidInput("a store's URL begins with http:// or https:// and a host")
        if parts.username is not None or parts.query or parts.fragment:
            raise InvalidInput("a store's URL has no user, password, query or fragment")
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._prefix = parts.path.rstrip("/")
        self._token = token
        self._headers = headers
        self._user = {"X-Otto-User-Id": user_id} if user_id else {}
        tls = {"ssl_context": create_tls_context()} if parts.scheme == "https" else {}
        self._pool = urllib3.connection_from_url(url, timeout=timeout, maxsize=_POOL_SIZE, **tls)
        # A request that failed to connect was never sent, so any method may be retried.
        self._retry_unsent = urllib3.Retry(
            total=retries,
            read=False,
            other=0,
            allowed_methods=None,
            backoff_factor=0.05,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        self._retry_any = self._retry_unsent.new(read=None, status_forcelist=(502, 503, 504))

    def call(self, route: Route, *values: Json) -> Reply:
        """`values` are the route's arguments. An optional one is omitted if None or missing."""
        target, headers, body = _build_request(route, values)
        target = self._prefix + target
        extra = self._headers() if callable(self._headers) else self._headers
        headers = {**(extra or {}), **self._user, **headers}
        if token := self._token() if callable(self._token) else self._token:
            headers["Authorization"] = f"Bearer {check_token(token)}"
        retries = self._retry_any if route.repeatable else self._retry_unsent
        try:
            response = self._pool.urlopen(
                route.method, target, body, headers, retries=retries, redirect=False
            )
        except urllib3.exceptions.HTTPError as error:
            reason = getattr(error, "reason", None) or error
            detail = _sanitize(str(reason.__cause__ or reason), token)
            raise Unavailable(f"no reply from {self._origin}: {detail}") from None
        except ValueError:  # Its own message would show the header, which may be a secret.
            raise InvalidInput("a header must be one line of Latin-1 text") from None
        return _parse_response(route, response, token)

    def close(self) -> None:
        self._pool.close()


def quote_segment(value: Json, what: str = "id") -> str:
    """Return `value` as one path segment. Raise `InvalidInput` if a URL cannot encode it."""
    if codec.check_id(value, what) in (".", ".."):
        raise InvalidInput(f"the {what} {value!r} would be a dot segment in the URL's path")
    try:
        return quote(value, safe="")
    except UnicodeEncodeError:
        raise InvalidInput(f"the {what} has a lone surrogate, which a URL cannot encode") from None


def _build_request(
    route: Route, values: tuple[Json, ...]
) -> tuple[str, dict[str, str], bytes | None]:
    path, query = route.path, []
    headers: dict[str, Json] = {}
    body: Json = {}
    for argument, value in zip(route.arguments, values, strict=False):
        name, location = argument.name, argument.location
        value = list(value) if type(value) is tuple else value
        if value is None and not argument.required:
            continue
        if location == "path":
            path = path.replace(f"{{{name}}}", quote_segment(value, name))
        elif location == "query":
            argument.validate_value(value)
            text = quote_segment(value, name) if isinstance(value, str) else value
            query.append(f"{name}={text}")
        elif location == "header":
            headers[name] = value
        elif location == "field":
            body[name] = value
        else:
            body = value
    target = f"{path}?{'&'.join(query)}" if query else path
    if not route.has_body:
        return target, headers, None
    data = codec.encode(body, max_depth=_MAX_BODY_DEPTH, max_bytes=MAX_BODY_BYTES)
    return target, {**headers, "Content-Type": JSON}, data


def _parse_response(route: Route, response: urllib3.BaseHTTPResponse, token: str | None) -> Reply:
    """Accept only the status and body that `route` documents, never a proxy's error page."""
    status, etag = response.status, response.headers.get("ETag", "")
    if route.reply is None and status == 204:
        return Reply(route.absence or None, etag)
    if route.reply is not None and status == 200:
        try:
            value = codec.decode(response.data)
        except Corrupt:
            schema_error: str | None = "it is not JSON"
        else:
            schema_error = route.validator.find_error(value)
        if schema_error is None:
            return Reply(value, etag)
        detail = _sanitize(schema_error, token)
        raise Unavailable(f"invalid response body for {route.id}: {detail}", status)
    problem = _parse_problem(response)
    detail = _sanitize(str(problem.get("detail") or problem.get("title") or response.reason), token)
    if status == 404 and problem.get("kind") == "NotFound":
        if route.absence:
            return Reply(False if route.reply is None else None)
        raise NotFound(detail)
    if problem.get("kind") == "Corrupt":
        raise Corrupt(detail)
    if status == 413:
        raise InvalidInput(detail)
    if problem and status in _ERRORS_BY_STATUS:
        raise _ERRORS_BY_STATUS[status](detail)
    expected = f", not {200 if route.reply else 204}" if status < 400 else ""
    raise Unavailable(f"{route.method} {route.path} got HTTP {status}{expected}: {detail}", status)


def _parse_problem(response: urllib3.BaseHTTPResponse) -> dict[str, Json]:
    if response.headers.get("Content-Type", "").lower().startswith(PROBLEM):
        with suppress(Corrupt):
            if isinstance(problem := codec.decode(response.data), dict):
                return problem
    return {}


def _sanitize(text: str, token: str | None) -> str:
    return sanitize_line(truncate_text(redact(text, token), 500))

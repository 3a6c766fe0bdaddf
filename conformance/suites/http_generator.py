"""Schemathesis, driven for one case: seeded, bounded, and reporting in the kit's own format.

It needs the HTTP extra and is slow to import, so it lies outside the `http` package, all of which
is imported to find checks.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import hypothesis
import requests
import schemathesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.stateful import run_state_machine_as_test
from schemathesis import GenerationMode
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from sessiontck.conformance.kit import Case, Inconclusive, Violation
from sessiontck.conformance.suites.http.requests import (
    Exchange,
    RawClient,
    list_routes,
    make_auth_header,
)
from sessiontck.spec import routes
from sessiontck.spec.tls import create_tls_context

_DOCUMENT_PATH = Path(routes.__file__).with_name("openapi.yaml")
_RESPONSE_CHECKS: list[Any] = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
_STEP_COUNT = 8
_MAX_SEEDS = 5

Request = schemathesis.Case[Any]


class _TlsAdapter(requests.adapters.HTTPAdapter):
    """Trusts the same authorities as the kit's client, in place of certifi's."""

    def init_poolmanager(self, *arguments: Any, **keywords: Any) -> None:
        super().init_poolmanager(*arguments, ssl_context=create_tls_context(), **keywords)

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The base method would add certifi's bundle to the context, which already verifies."""


class Generator:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._client = RawClient(case)
        self._session = case.exits.enter_context(requests.Session())
        self._session.trust_env = False  # No proxy and no .netrc, as with the kit's client.
        if self._client.url.startswith("https:"):
            self._session.mount("https://", _TlsAdapter())
        # Its caches would otherwise be left in the user's working directory.
        set_hypothesis_home_dir(case.location.parent / "hypothesis")
        case.exits.callback(set_hypothesis_home_dir, None)

    def send_to_each_operation(self, max_examples: int, *, valid: bool) -> None:
        self._generate_requests(valid, max_examples, self._send_and_validate)

    def send_without_token(self, max_examples: int) -> None:
        def send_unauthorized(request: Request) -> None:
            for token in (None, "wrong"):
                _, exchange = self._send_request(request, make_auth_header(token))
                if exchange.status != 401:
                    detail = f"without a valid token got {exchange.status}, not 401"
                    raise self._client.make_violation(exchange, detail)

        self._generate_requests(True, max_examples, send_unauthorized)

    def follow_links(self, max_examples: int) -> None:
        contract = self._case.contract
        create, read, delete = (f"{contract}.{name}" for name in routes.LINKED[contract])
        exists: dict[str, bool] = {}  # By URL, after its last successful write.
        written_urls: set[str] = set()
        checked_states: set[bool] = set()  # The values of `exists` at reads of `written_urls`.

        def run_step(request: Request) -> schemathesis.Response:
            # A random revision would make each save a conflict, and `last=0` hide each message.
            request.headers.clear()
            request.query.clear()
            response, exchange = self._send_and_validate(request)
            name, url = request.operation.definition.raw["operationId"], unquote(exchange.url)
            if name == read and url in exists and exchange.status in (200, 404):
                if url in written_urls:
                    checked_states.add(exists[url])
                if exists[url] != (exchange.status == 200 and response.json() != []):
                    result = "nothing after a write" if exists[url] else "what was deleted"
                    raise self._client.make_violation(exchange, f"found {result}")
            elif name == delete and exchange.status < 300:
                exists[url] = False
            elif name == create and exchange.status < 300 and (body := cast(Any, request.body)):
                url = url if request.path_parameters else f"{url}/{body['id']}"
                exists[url] = True
                written_urls.add(url)
            return response

        document = _load_document().include(operation_id=[create, read, delete])

        def start_sequence() -> None:
            # Hypothesis requires the same responses to the same steps in every sequence.
            self._client = RawClient(self._case.exits.enter_context(self._case.start_trial()))

        class Machine(document.as_state_machine()):  # type: ignore[misc]
            def setup(self) -> None:
                start_sequence()

            def call(self, case: Request, **_: Any) -> Any:
                return _call_without_replay(run_step, case)

            def validate_response(self, *_: Any, **__: Any) -> None:
                """`call` has validated the response."""

        # By chance, the sequences of one seed may contain no read after a write, or a delete.
        for seed in range(self._case.settings.seed, self._case.settings.seed + _MAX_SEEDS):
            with _unwrap_violation():
                machine = hypothesis.seed(seed)(Machine)
                run_state_machine_as_test(machine, settings=_make_settings(max_examples))
            if checked_states == {True, False}:
                return
        if not checked_states:
            raise Inconclusive("the server refused each generated write, so no link was followed")

    def _generate_requests(
        self, valid: bool, max_examples: int, send: Callable[[Request], Any]
    ) -> None:
        mode = GenerationMode.POSITIVE if valid else GenerationMode.NEGATIVE
        for route in list_routes(self._case):
            if valid or any(argument.location != "path" for argument in route.arguments):

                @hypothesis.seed(self._case.settings.seed)
                @_make_settings(max_examples)
                @hypothesis.given(_load_document()[route.path][route.method].as_strategy(mode))
                def send_example(request: Request) -> None:
                    _call_without_replay(send, request)

                with _unwrap_violation():
                    send_example()

    def _send_and_validate(self, request: Request) -> tuple[schemathesis.Response, Exchange]:
        response, exchange = self._send_request(request, self._client.auth_header)
        if exchange.status >= 500:
            raise self._client.make_violation(exchange, f"got {exchange.status}")
        try:
            request.validate_response(response, checks=_RESPONSE_CHECKS)
        except FailureGroup as group:
            failure: Any = group.exceptions[0]
            reason = " ".join(failure.message.partition("Schema")[0].split())
            detail = f"breaks openapi.yaml. {failure.title}: {reason}"
            raise self._client.make_violation(exchange, detail, cause=failure.title) from None
        return response, exchange

    def _send_request(
        self, request: Request, headers: dict[str, str]
    ) -> tuple[schemathesis.Response, Exchange]:
        # An empty segment or a dot would make it another route's request, or another store's.
        segments = unquote(request.formatted_path).split("/")[1:]
        hypothesis.assume({"", ".", ".."}.isdisjoint(segments))
        if "workspace" in request.path_parameters and isinstance(request.body, dict):
            # No schema can require that the ids in the path and the body are equal.
            request.body["id"] = segments[-1]
        self._case.runtime.watchdog.extend_timeout()
        options: dict[str, Any] = {"timeout": self._case.settings.timeout, "allow_redirects": False}
        try:
            response = request.call(self._client.url, self._session, headers, **options)
        except requests.RequestException as error:
            if error.request is None:
                hypothesis.reject()  # It was never sent: no HTTP library would send it.
            detail = f"got no reply: {type(error).__name__}"
            raise self._client.make_violation(_make_exchange(error.request), detail) from None
        exchange = _make_exchange(response.request, response.status_code, "", response.content)
        return response, self._client.record_exchange(exchange)


class _WrappedViolation(BaseException):
    """Bypasses Hypothesis, which would replay a failed example on a store that has changed."""


def _call_without_replay(send: Callable[[Request], Any], request: Request) -> Any:
    try:
        return send(request)
    except Violation as violation:
        raise _WrappedViolation(violation) from None


@contextmanager
def _unwrap_violation() -> Iterator[None]:
    try:
        yield
    except _WrappedViolation as wrapped:
        raise wrapped.args[0] from None


@cache
def _load_document() -> Any:
    generation = {
        "with-security-parameters": False,
        # A server's HTTP parser refuses these itself, without a problem document.
        "exclude-header-characters": "".join(map(chr, [*range(32), *range(127, 256)])),
    }
    # A configuration of our own also keeps it from reading the user's schemathesis.toml.
    config = schemathesis.Config.from_dict({"generation": generation})
    return schemathesis.openapi.from_path(_DOCUMENT_PATH, config=config)


def _make_settings(max_examples: int) -> hypothesis.settings:
    return hypothesis.settings(
        max_examples=max_examples,
        stateful_step_count=_STEP_COUNT,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )


def _make_exchange(request: Any, *reply: Any) -> Exchange:
    return Exchange(request.method, request.url, request.headers, request.body, *reply)

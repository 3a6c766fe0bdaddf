"""Requests that no schema can generate, because their JSON or URL is malformed."""

from collections.abc import Iterator
from itertools import product
from urllib.parse import urlencode

from sessiontck.conformance.kit import Case, assert_json_equal
from sessiontck.conformance.suites.http.requests import (
    Exchange,
    RawClient,
    http_check,
    list_routes,
    make_target,
)
from sessiontck.spec.route import Route

_MESSAGES = [{"text": "kept"}]
_BODIES = {
    "an empty body": b"",
    "a truncated body": b'[{"text": "first"}, {"text": ',
    "text after the JSON": b"[{}] and more",
    "null as its body": b"null",
    "a number as its body": b"7",
    "a list with a number among its items": b'[{"text": "first"}, 7]',
    "NaN in its body": b'[{"n": NaN}]',
    "lists nested 20,000 deep": b"[" * 20_000 + b"]" * 20_000,
}
_NOT_INTEGERS = ("many", "1.5")
# A server may accept or reject each of these.
_UNUSUAL_IDS = ("%", "%FF", "%00", "%E2%82", "a%2Fb", "a%5Cb", "x" * 2000)
_UNUSUAL_INTEGERS = ("", "-1", "9" * 30)


@http_check("http.bad-input")
def malformed_request_is_refused(case: Case) -> None:
    client, store = RawClient(case), case.open_view()
    store.append("s", _MESSAGES)
    for route in list_routes(case):
        if route.has_body:
            for detail, body in _BODIES.items():
                sent = client.send(route.method, make_target(route), body)
                _assert_client_error(client, sent, detail)
        for name, target in _iter_integer_queries(route, _NOT_INTEGERS):
            sent = client.send(route.method, target)
            _assert_client_error(client, sent, f"no integer as its {name}")
    assert_json_equal(store.read("s"), _MESSAGES)


@http_check("http.bad-input")
def odd_url_is_no_server_error(case: Case) -> None:
    client = RawClient(case)
    case.open_view().append("s", _MESSAGES)
    for route in list_routes(case):
        targets = [target for _, target in _iter_integer_queries(route, _UNUSUAL_INTEGERS)]
        targets += [make_target(route, id) for id in _UNUSUAL_IDS if "{" in route.path]
        for target in dict.fromkeys(targets):
            sent = client.send_probe(route, target)
            if sent.status >= 500:
                raise client.make_violation(sent, f"got {sent.status}")


def _iter_integer_queries(route: Route, texts: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield (name, target) with each integer parameter set to each text, and the others to 1."""
    path = make_target(route).partition("?")[0]
    query = [argument for argument in route.arguments if argument.location == "query"]
    names = [argument.name for argument in query if argument.schema.get("type") == "integer"]
    for name, text in product(names, texts):
        yield name, f"{path}?{urlencode(dict.fromkeys(names, '1') | {name: text})}"


def _assert_client_error(client: RawClient, sent: Exchange, detail: str) -> None:
    if not 400 <= sent.status < 500:
        raise client.make_violation(sent, f"with {detail} got {sent.status}, not a 4xx")
    if not sent.parse_problem():
        message = f"with {detail} got a {sent.status} whose body is no application/problem+json"
        message += " with a title and a status"
        raise client.make_violation(sent, message, cause="not a problem")

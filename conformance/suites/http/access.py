"""Access control: tokens, their scopes, and isolation between stores."""

from sessiontck.conformance.harness.case import create_case
from sessiontck.conformance.kit import Case, Unsupported, assert_json_equal
from sessiontck.conformance.suites.http.requests import (
    RawClient,
    get_http_adapter,
    http_check,
    list_routes,
    make_auth_header,
    make_target,
)
from sessiontck.spec.routes import ROUTES

_SECRET = [{"text": "for its owner alone"}]


@http_check("http.stores-apart")
def stores_share_nothing(case: Case) -> None:
    store = case.open_view()
    store.append("s", _SECRET)
    parent = case.location.parent
    with create_case(case.target, case.contract, case.settings, parent, case.trace) as other_case:
        other = other_case.open_view()
        assert_json_equal(other.read("s"), [], "the session in another store")
        other.append("s", [{"text": "another store's"}])
        other.delete("s")
    assert_json_equal(store.read("s"), _SECRET)


@http_check("http.token-required")
def every_route_needs_the_token(case: Case) -> None:
    client, store = RawClient(case), case.open_view()
    store.append("s", _SECRET)
    invalid_headers = {
        "no token": {},
        "a wrong token": make_auth_header("wrong"),
        "an empty token": {"Authorization": "Bearer"},
        "the word undefined as its token": make_auth_header("undefined"),
    }
    routes = list_routes(case)
    if "store.drop_scratch" in client.adapter.optional:
        routes.append(ROUTES["store.drop_scratch"])
    for route in routes:
        for detail, headers in invalid_headers.items():
            sent = client.send_probe(route, make_target(route), headers)
            if sent.status != 401 or not sent.parse_problem():
                message = f"with {detail} got {sent.status} {sent.media_type}, not a 401 problem"
                raise client.make_violation(sent, message)
    assert_json_equal(store.read("s"), _SECRET)


@http_check("http.token-scope")
def scoped_token_learns_nothing_outside(case: Case) -> None:
    if (token := get_http_adapter(case).scoped_token) is None:
        raise Unsupported("the kit has no token that is scoped to the workspace `default`")
    client, scoped = RawClient(case), make_auth_header(token)
    default = case.open_view()
    store = case.open_view(workspace="other") if default.has_workspaces else default
    routes = [route for route in list_routes(case) if route.id != "store.capabilities"]
    requests = [(route, make_target(route, workspace="other"), scoped) for route in routes]
    absent_statuses = [client.send_probe(*request).status for request in requests]
    store.append("s", _SECRET)
    for request, before in zip(requests, absent_statuses, strict=True):
        sent = client.send_probe(*request)
        if sent.status not in (401, 403, 404):
            raise client.make_violation(sent, f"got {sent.status} outside the token's scope")
        if sent.status != before:
            detail = f"got {before} if absent, but {sent.status} if present"
            raise client.make_violation(sent, detail)
    assert_json_equal(store.read("s"), _SECRET)
    if default.has_workspaces:
        default.append("s", _SECRET)
        if (sent := client.send("GET", "/sessions/default/s", None, scoped)).status != 200:
            raise client.make_violation(sent, f"got {sent.status} within the token's scope")

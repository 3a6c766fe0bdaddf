"""Requests that Schemathesis generates from `openapi.yaml`: valid, invalid and linked."""

from typing import TYPE_CHECKING

from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.http.requests import http_check

if TYPE_CHECKING:
    from sessiontck.conformance.suites.http_generator import Generator


def _make_generator(case: Case) -> "Generator":
    case.runtime.watchdog.extend_timeout()
    from sessiontck.conformance.suites.http_generator import Generator

    return Generator(case)


@http_check("http.replies-documented", profile="standard")
def valid_requests_get_documented_replies(case: Case) -> None:
    _make_generator(case).send_to_each_operation(case.select_by_profile(0, 6, 60), valid=True)


@http_check("http.bad-input", profile="standard")
def invalid_requests_get_no_server_error(case: Case) -> None:
    _make_generator(case).send_to_each_operation(case.select_by_profile(0, 6, 60), valid=False)


@http_check("http.token-required", profile="standard")
def valid_requests_fail_without_the_token(case: Case) -> None:
    _make_generator(case).send_without_token(case.select_by_profile(0, 2, 10))


@http_check("http.links-hold", profile="standard")
def links_lead_to_what_was_written(case: Case) -> None:
    _make_generator(case).follow_links(case.select_by_profile(0, 10, 60))

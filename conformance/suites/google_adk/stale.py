"""Appending through a session object that another append has superseded."""

from collections.abc import Callable

from sessiontck.conformance.kit import BackendError, assert_raises, check, is_error_kind
from sessiontck.conformance.suites.google_adk.client import Client, ServiceCase, make_state
from sessiontck.conformance.suites.google_adk.release import list_error_types
from sessiontck.spec.contracts.google_adk import Session

_FIRST = {"first": 1, "user:first": 1, "app:first": 1}


def _open_second_client(client: Client) -> Client:
    client.case.require_guarantees("shared")
    return Client(client.case)


_WRITERS: dict[str, Callable[[Client], Client]] = {
    "one-handle": lambda client: client,
    "handles": _open_second_client,
}


def _make_stale_session(client: Client, writer: Client) -> Session:
    client.commit(client.create(), "one", make_state(0))
    stale = client.load()
    writer.commit(writer.load(), "two", _FIRST | make_state(1))
    return stale


@check("google_adk.stale", each=_WRITERS)
def stale_append_loses_nothing(case: ServiceCase, get_writer: Callable[[Client], Client]) -> None:
    client = Client(case)
    stale = _make_stale_session(client, get_writer(client))
    texts, state = ["one", "two"], _FIRST | make_state(1)
    delta = {"late": 2, "user:late": 2, "app:late": 2}
    try:
        client.commit(stale, "three", delta)
        texts, state = [*texts, "three"], state | delta
    except BackendError as error:
        if (types := list_error_types("StaleSessionError")) and not is_error_kind(error, *types):
            error.expected, error.actual = "StaleSessionError", error.kinds[0]
            raise
    client.assert_session(texts, state)
    client.append(client.load(), "retry")
    client.assert_stored([*texts, "retry"], state)


@check("google_adk.stale", needs="shared")
def current_session_object_is_accepted(case: ServiceCase) -> None:
    first, second = Client(case), Client(case)
    first.create()
    for index, client in enumerate((second, first, second)):
        session = client.load()
        first.list_sessions()
        second.load()
        client.commit(session, "one", {"k": index})
        client.commit(session, "two")
    first.assert_stored(["one", "two"] * 3, {"k": 2})


@check("google_adk.stale-refused", each=_WRITERS, needs="conflicts")
def stale_append_is_refused(case: ServiceCase, get_writer: Callable[[Client], Client]) -> None:
    client = Client(case)
    stale = _make_stale_session(client, get_writer(client))
    for _ in range(2):  # A refusal must not make the object look current.
        with assert_raises():
            client.commit(stale, "three")

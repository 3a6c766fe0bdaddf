"""A connection error is not a refusal."""

import pytest

from sessiontck.conformance.harness.verdict import is_connection_error
from sessiontck.spec.errors import InvalidInput, Unavailable
from tests.cli.user import NUL, select_only

EXACT_OR_REFUSED = "transcript:awkward_values_are_exact_or_refused:nul"
STORE = """
import itertools, stores
nul_count = itertools.count()
class Store(stores.Store):
    def append(self, session_id, messages):
        has_nul = "x00" in repr(messages)
        if %s:
            raise ConnectionResetError("reset by peer")
        for message in messages if has_nul else ():
            message["content"] = "altered"
        super().append(session_id, messages)
adapter = stores.adapter("mine", Store)
"""


@pytest.mark.parametrize(
    ("condition", "outcome", "status"),
    [
        pytest.param("has_nul", "passed", 0, id="the server drops the connection for one value"),
        pytest.param("has_nul and not next(nul_count)", "failed", 1, id="an outage hid a bug"),
        pytest.param(
            "has_nul or 'smoke' in repr(messages)",
            "unsupported",
            2,
            id="the server goes down",
        ),
    ],
)
def test_only_an_error_that_recurs_on_a_working_store_is_a_refusal(
    user, condition, outcome, status
):
    user.write("mine.py", STORE % condition)
    completed = user.run("mine.py", *select_only(EXACT_OR_REFUSED))
    assert (completed.outcomes, completed.status) == ([outcome], status)


def test_an_outage_is_not_a_mere_warning(user):
    user.write("mine.py", STORE % "True")
    completed = user.run("mine.py", *select_only(NUL))
    assert completed.status == 2
    assert "fails a basic write and read of transcript: append raised Conn" in completed.output


@pytest.mark.parametrize(
    "name",
    ["OperationalError", "ConnectionFailure", "TransportError", "HTTPError", "HTTPClientError"],
)
def test_a_drivers_error_is_recognized_by_a_base_class_in_the_cause_chain(name):
    wrapper = RuntimeError()
    wrapper.__cause__ = ExceptionGroup("", [type("Leaf", (type(name, (Exception,), {}),), {})()])
    assert is_connection_error(wrapper)


def test_a_refusal_is_not_a_connection_error():
    cyclic = InvalidInput()
    cyclic.__context__ = cyclic
    assert not is_connection_error(cyclic)
    assert all(map(is_connection_error, [Unavailable(""), TimeoutError(), BrokenPipeError()]))

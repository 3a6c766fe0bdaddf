"""The session checks raise no false alarm on a correct store that is built unlike ours."""

import sys

from sessiontck import Adapter
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.session.line_counter import count_lines
from sessiontck.reference.session import Session, SessionStore
from tests.faults import IN_MEMORY
from tests.timeouts import make_settings


def copy_reversed(value):
    """A deep copy with its keys reversed, and a new wrapper around each session."""
    if isinstance(value, Session):
        return AsyncProxy(value)
    if isinstance(value, dict):
        return {key: copy_reversed(value[key]) for key in reversed(value)}
    return [copy_reversed(item) for item in value] if isinstance(value, list) else value


class AsyncProxy:
    """Async, sharing nothing with its caller, and with tuples for its views."""

    def __init__(self, inner):
        self._inner = inner

    def __getattr__(self, name):
        member = getattr(self._inner, name)
        if not callable(member):
            return member

        async def call_async(*arguments, **options):
            reply = copy_reversed(member(*copy_reversed(list(arguments)), **options))
            if name == "list_sessions":
                return tuple(reversed(reply))
            return tuple(reply) if name.endswith(("entries", "messages")) and reply else reply

        return call_async


async_adapter = Adapter(
    "async", session=lambda location: AsyncProxy(SessionStore()), lacks=IN_MEMORY
)


def get_unpassed_outcomes(spec):
    target = load_target(spec)
    with create_scratch_directory() as directory:
        results = [
            execute_check(check, target, make_settings(), directory)[0]
            for check in list_checks("session")
        ]
    return {
        result["check"]: result["outcome"] for result in results if result["outcome"] != "passed"
    }


def test_the_memory_backend_passes_every_check():
    assert get_unpassed_outcomes("memory") == {}


def test_an_async_store_without_options_fails_none():
    assert get_unpassed_outcomes(f"{__name__}:async_adapter") == {
        "session:an_idle_session_stays": "unsupported",
        "session:times_come_from_the_clock": "unsupported",
        "session:entry_ids_come_from_the_id_source": "unsupported",
    }


def test_stripping_an_entry_that_a_snapshot_shares_is_only_a_warning():
    assert get_unpassed_outcomes("tests.faults.session_trimming:StripsInPlace.adapter") == {
        "session:stripping_spares_an_earlier_snapshot": "warned"
    }


def test_an_import_is_not_counted_toward_the_line_limit():
    tracer = sys.gettrace()
    module = compile("def slow():\n for _ in range(1000): pass\nslow()", "lazy.py", "exec")
    assert count_lines(lambda: exec(module, {}), 100) < 10
    assert count_lines(lambda: [str(n) for n in range(1000)], 100) == 100
    assert sys.gettrace() is tracer

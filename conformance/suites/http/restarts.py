"""A server that is killed, where the kit has started it and can start it again."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import cast

from sessiontck.conformance.faults.trials import Fault, Trial, Workload, iterate_trials
from sessiontck.conformance.kit import Case, Inconclusive, Unsupported, Violation, assert_json_equal
from sessiontck.conformance.suites.common.support import list_allowed_partial_writes, read_one_of
from sessiontck.conformance.suites.http.requests import get_http_adapter, http_check
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.errors import Unavailable
from sessiontck.spec.http_adapter import Restartable

_BATCH_SIZE = 20
_PADDING = "é" * 500


@http_check("http.killed-server", needs=["durable"], profile="standard")
def acknowledged_writes_outlive_the_server(case: Case) -> None:
    server, store = _get_server(case), case.open_view()
    store.append("deleted", [{"n": 0}])
    store.append("s", [{"n": 1}, {"n": 2}])
    store.delete("deleted")
    store.append("s", [{"n": 3}])
    case.add_note("the server is killed, and started again")
    server.kill()
    _restart_server(case)
    store = case.open_view()
    assert_json_equal(store.read("s"), [{"n": 1}, {"n": 2}, {"n": 3}])
    assert_json_equal(store.read("deleted"), [])


@http_check("http.killed-mid-write", needs=["durable", "crash_safe"], profile="standard")
def write_in_flight_is_whole_or_absent(case: Case) -> None:
    _get_server(case)
    delays = [case.random.uniform(0.02, 0.1) for _ in range(case.select_by_profile(0, 2, 10))]
    kills = [_ServerKill(delay) for delay in delays]
    for trial in iterate_trials(case, kills, _append_until_killed, share_location=True):
        store, session_id = case.open_view(), f"s{trial.index}"
        acknowledged, in_flight = trial.result
        parts = list_allowed_partial_writes(case, store, in_flight, whole=True)
        actual = read_one_of(store, session_id, [acknowledged + part for part in parts])
        store.append(session_id, [{"text": "afterwards"}])
        assert_json_equal(store.read(session_id), [*actual, {"text": "afterwards"}])


class _ServerKill(Fault):
    """Kills the server after `seconds`, and restarts it when the `inject` block ends."""

    causes_errors = True

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def __str__(self) -> str:
        return f"the server is killed {self.seconds * 1000:.0f} ms into the writes, and restarted"

    def run_workload(self, trial: Trial, workload: Workload) -> None:
        trial.result = workload(trial)

    @contextmanager
    def activate(self, case: Case) -> Iterator[None]:
        self.timer = threading.Timer(self.seconds, _get_server(case).kill)
        self.timer.start()
        try:
            yield
        finally:
            case.runtime.watchdog.extend_timeout()
            self.timer.join()
            _restart_server(case)


def _append_until_killed(trial: Trial) -> tuple[list[Message], list[Message]]:
    """Return the acknowledged messages, and the batch whose append raised."""
    store, session_id = trial.case.open_view(), f"s{trial.index}"
    size = _BATCH_SIZE if store.batches else 1
    store.append(session_id, acknowledged := _make_batch(0, size))
    with trial.inject():
        for number in count(1):
            was_killed = not cast(_ServerKill, trial.fault).timer.is_alive()
            store.append(session_id, _make_batch(number, size))
            if was_killed:
                raise Inconclusive("the server outlives its command; run it in the foreground")
            acknowledged += _make_batch(number, size)
    return acknowledged, _make_batch(number, size)


def _make_batch(number: int, size: int) -> list[Message]:
    return [{"batch": number, "item": item, "text": _PADDING} for item in range(size)]


def _get_server(case: Case) -> Restartable:
    if (server := get_http_adapter(case).server) is None:
        raise Unsupported("another process started the server")
    case.runtime.watchdog.extend_timeout()
    return server


def _restart_server(case: Case) -> None:
    try:
        _get_server(case).start()
    except Unavailable as error:
        raise Violation(f"after the kill, {error}", cause="no restart") from None

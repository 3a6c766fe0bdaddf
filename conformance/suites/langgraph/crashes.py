"""A process that is killed during a write, or straight after it."""

from collections.abc import Iterator
from functools import partial

from sessiontck.conformance.faults.kill import Kill, KillInjector
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.kit import check
from sessiontck.conformance.suites.langgraph.client import TASK, Client, SaverCase
from sessiontck.conformance.suites.langgraph.records import Record, make_record

_CRASH_SAFE = ["crash_safe", "durable"]
_WRITES = [("a", [1]), ("b", [2]), ("a", [3])]


def _call_operation(client: Client, operation: str, parent: Record, child: Record) -> None:
    if operation == "put":
        client.put_record(child)
    elif operation == "put_writes":
        client.saver.put_writes(parent.config, _WRITES, TASK)
    else:
        client.saver.delete_thread(parent.thread_id)


def _run_workload(
    operation: str, other: Record, parent: Record, child: Record, trial: Trial
) -> None:
    client = Client(trial.case)
    client.put_record(other)
    client.put_record(parent)
    with trial.inject():
        _call_operation(client, operation, parent, child)


def _iterate_kills(
    case: SaverCase, operation: str, faults: KillInjector | list[Kill]
) -> Iterator[tuple[Client, Record, Record]]:
    """After each kill, yield a new client, the stored parent, and the child that `put` is given."""
    saver = case.open()
    other, parent = make_record(saver, "other"), make_record(saver, "t")
    child = make_record(saver, parent, {"a": [1], "b": [2], "c": "inline"})
    case.close(saver)
    workload = partial(_run_workload, operation, other, parent, child)
    for trial in iterate_trials(case, faults, workload, seconds=case.select_by_profile(0, 3, 30)):
        client = Client(trial.case)
        client.assert_stored([other])
        yield client, parent.copy(), child


def _make_injector(case: SaverCase) -> KillInjector:
    return KillInjector(case.select_by_profile(0, 12, 60))


@check(
    "crashes.acknowledged",
    needs=_CRASH_SAFE,
    profile="standard",
    each={name: name for name in ("put", "put_writes", "delete_thread")},
    in_process=True,
)
def acknowledged_call_survives_a_kill(case: SaverCase, operation: str) -> None:
    for client, parent, child in _iterate_kills(case, operation, [Kill()]):
        if operation == "put":
            client.assert_stored([parent, child])
        elif operation == "put_writes":
            client.assert_stored([parent.copy(writes=[(TASK, *write) for write in _WRITES])])
        else:
            client.assert_stored([], [parent])


@check("crashes.interrupted", needs=_CRASH_SAFE, profile="standard")
def killed_put_is_whole_or_absent(case: SaverCase) -> None:
    for client, parent, child in _iterate_kills(case, "put", _make_injector(case)):
        client.assert_stored([parent, child] if client.saver.get_tuple(child.config) else [parent])
        client.assert_stored([parent, client.put_record(child)])


@check("crashes.interrupted", needs=[*_CRASH_SAFE, "atomic_batch"], profile="standard")
def killed_put_writes_is_whole_or_absent(case: SaverCase) -> None:
    for client, parent, _ in _iterate_kills(case, "put_writes", _make_injector(case)):
        item = client.saver.get_tuple(parent.config)
        writes = [(TASK, *write) for write in _WRITES] if item and item.pending_writes else []
        client.assert_stored([parent.copy(writes=writes)])
        client.put_writes(parent, _WRITES)
        client.assert_stored([parent])

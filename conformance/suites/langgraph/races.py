"""Concurrent tasks and runs, and calls made while an iterator is open."""

import time
from collections.abc import AsyncIterable
from contextlib import suppress
from functools import partial
from threading import Event
from types import SimpleNamespace
from typing import Any

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import BackendError, check, require, run_concurrently
from sessiontck.conformance.suites.common.callers import iterate_rounds, open_history, record_race
from sessiontck.conformance.suites.langgraph.client import APIS, Client, SaverCase
from sessiontck.conformance.suites.langgraph.model import SaverModel, read_list, read_tuple
from sessiontck.conformance.suites.langgraph.records import (
    Record,
    make_config,
    make_record,
    make_uuid,
)
from sessiontck.spec.contract import Operation

_CLIENT_COUNT = 3
_ITERATOR_OPERATIONS = {"read_first": Operation(), "close": Operation()}


@check("langgraph.concurrent-tasks", needs=["threads"], each=APIS, profile="standard")
def concurrent_first_writes_all_succeed(case: SaverCase, api: str) -> None:
    for _ in case.iterate_until_deadline(case.select_by_profile(0, 12, 60), min_count=4, seconds=2):
        with case.start_trial() as trial:
            client = Client(trial, api)
            root = make_record(client.saver, "t")
            children = [make_record(client.saver, root, {f"c{n}": [n]}) for n in range(4)]
            run_concurrently(trial, len(children), _write_first, client, root, children)
            client.assert_persisted([root, *children])


def _write_first(
    _: SaverCase, racer: ConcurrentClient, client: Client, root: Record, children: list[Record]
) -> None:
    racer.start_round()
    if racer.number == 1:
        client.put_record(root)
    else:
        client.put_writes(root, [("a", racer.number), ("b", 0)], make_uuid(racer.number))
    racer.start_round()
    client.put_record(children[racer.number - 1])


@check("races.one-handle", profile="standard")
def tasks_race_on_one_saver(case: SaverCase) -> None:
    _run_race(case, "one-handle")


@check("races.handles", profile="standard")
def tasks_race_on_several_savers(case: SaverCase) -> None:
    _run_race(case, "handles")


@check("races.processes", profile="standard", in_process=True)
def tasks_race_in_several_processes(case: SaverCase) -> None:
    _run_race(case, "processes")


def _run_race(case: SaverCase, callers: str) -> None:
    """Thread `writes` gets only writes, since a read need not see both kinds at one instant."""
    history = open_history(case, callers)
    roots = [make_record(history.store, thread_id) for thread_id in ("writes", "puts")]
    for root in roots:
        _record_put(history, root)
    record_race(history, callers, _CLIENT_COUNT, _run_tasks, *roots)
    history.store = case.reopen(history.store)
    for root in roots:
        arguments: Any = root.thread_id, "", {}
        history.record(partial(read_list, history.store, *arguments), "list", *arguments)
    history.check(SaverModel())


def _record_put(history: History, record: Record) -> None:
    put = partial(history.store.put, *record.make_arguments())
    history.record(put, "put", record.thread_id, record.describe())


def _run_tasks(history: History, racer: ConcurrentClient, shared: Record, parent: Record) -> None:
    saver, round_count = history.store, history.case.select_by_profile(0, 24, 80)
    for index in iterate_rounds(racer, range(round_count)):
        with suppress(BackendError):
            if index % 2:
                _record_put(history, make_record(saver, parent, {f"c{racer.number}-{index}": [0]}))
            else:
                task_id, writes = make_uuid(index * 10 + racer.number), [("state", index)]
                put_writes = partial(saver.put_writes, shared.config, list(writes), task_id)
                key = shared.describe()["config"]
                history.record(put_writes, "put_writes", shared.thread_id, key, task_id, writes)
        arguments = (parent if index % 2 else shared).thread_id, "", None
        history.record(partial(read_tuple, saver, *arguments), "get_tuple", *arguments)


@check("langgraph.open-iterator", needs=["threads"], profile="standard", in_process=True)
def put_completes_while_an_iterator_is_open(case: SaverCase) -> None:
    """The iterator is closed after a timeout, so that a deadlock is a finding and not a hang."""
    client = Client(case)
    start_time = time.monotonic()
    chain = client.put_chain("t", [{}] * 4)
    timeout = case.settings.timeout / 10 + 5 * (time.monotonic() - start_time)
    iterator, is_open, is_written = _make_iterator(client), Event(), Event()

    def run_client(_: SaverCase, racer: ConcurrentClient) -> bool:
        if racer.number == 1:
            try:
                iterator.read_first()
            finally:
                is_open.set()
            has_completed = is_written.wait(timeout)
            iterator.close()
            return has_completed
        is_open.wait()
        try:
            client.assert_tuple(make_config("t"), chain[-1])
            chain.append(client.put(chain[-1]))
        finally:
            is_written.set()
        return True

    message = "get_tuple and put did not return until the iterator from list was closed"
    require(all(run_concurrently(case, 2, run_client)), message)
    client.assert_stored(chain)


def _make_iterator(client: Client) -> Any:
    items: Any = None

    def read_first() -> Any:
        nonlocal items
        items = client.default_api.list(make_config("t"))
        return anext(aiter(items), None) if isinstance(items, AsyncIterable) else next(iter(items))

    def close() -> Any:
        method = getattr(items, "aclose", None) or getattr(items, "close", None)
        return method and method()

    methods = SimpleNamespace(read_first=read_first, close=close)
    iterator = client.wrap(methods, _ITERATOR_OPERATIONS, "iterator")
    iterator.is_async = client.default_api.is_async
    return iterator

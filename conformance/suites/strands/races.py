"""Concurrent clients, of which each agent has one writer."""

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import check, require, run_concurrently
from sessiontck.conformance.suites.common.callers import CALLERS, open_history, record_race
from sessiontck.conformance.suites.strands.model import RepositoryModel
from sessiontck.conformance.suites.strands.records import (
    REDACTED,
    Key,
    Records,
    StrandsCase,
    list_supported_kinds,
)


class _RecordHistory(History):
    def open_store(self) -> Records:
        return Records(self.case.open())


def _open_history(case: StrandsCase, callers: str) -> tuple[History, list[str]]:
    """Return a history on a store that has the session "s", and the kinds that it supports."""
    store = open_history(case, callers).store
    kinds = list_supported_kinds(case)
    history = _RecordHistory(case, Records(store))
    history.store.create_session("s")
    return history, kinds


def _verify_history(history: History) -> None:
    creates = [one for one in history.operations if one.name == "create_value"]
    for key in (create.arguments[0] for create in creates):
        history.case.trace.drain()
        require(history.store.has_session(key[1]), f'the created session "{key[1]}" is absent')
        history.call("read_value", key)
        if key[0] == "message" and key[3] == 0:
            history.call("list_values", *key[1:3])
    history.check(RepositoryModel())


@check("strands.independent-writers", each=CALLERS, profile="standard")
def writers_of_different_agents_all_succeed(case: StrandsCase, callers: str) -> None:
    history, kinds = _open_history(case, callers)
    record_race(history, callers, 3, _write_own_agents, kinds)
    _verify_history(history)


def _write_own_agents(history: History, client: ConcurrentClient, kinds: list[str]) -> None:
    """In the shared session and in new ones by turns."""
    round_count = history.case.select_by_profile(0, 12, 60)
    for index in history.case.iterate_until_deadline(round_count, min_count=2, seconds=2):
        name = f"c{client.number}r{index}"
        if index % 2:
            client.start_round("session")
            history.store.create_session(name)
        for kind in kinds:
            key = tuple(Key(kind, name if index % 2 else "s", name))
            for verb in ("create", "update"):
                client.start_round(f"{verb} {kind}")
                history.call(f"{verb}_value", key, f"{verb} {name}")


@check("strands.independent-writers", each=CALLERS, profile="standard")
def read_during_a_write_gives_a_whole_record(case: StrandsCase, callers: str) -> None:
    """A read may find a record half replaced, or refill a cache that the write just emptied."""
    history, kinds = _open_history(case, callers)
    for kind in kinds:
        history.call("create_value", tuple(Key(kind)), "first")
    record_race(history, callers, 2, _update_or_read, kinds)
    _verify_history(history)


def _update_or_read(history: History, client: ConcurrentClient, kinds: list[str]) -> None:
    round_count = history.case.select_by_profile(0, 40, 160)
    for index in history.case.iterate_until_deadline(round_count, min_count=4, seconds=2):
        for kind in kinds:
            client.start_round(kind)
            if client.number == 1:
                history.call("update_value", tuple(Key(kind)), f"{REDACTED} {index}")
            if kind == "message" and index % 2:
                history.call("list_values", "s", "default")
            else:
                history.call("read_value", tuple(Key(kind)))


@check("races.first-open", needs=["processes", "shared"], profile="standard", in_process=True)
def first_writers_of_a_repository_race(case: StrandsCase) -> None:
    trial_count = case.select_by_profile(0, 32, 150)
    for index in case.iterate_until_deadline(trial_count, min_count=8, seconds=3):
        with case.start_trial() as trial:
            keys = run_concurrently(trial, 3, _open_and_write, index % 4 > 0, processes=True)
            Records(trial.open()).assert_values(dict.fromkeys(keys, "first"))


def _open_and_write(case: StrandsCase, client: ConcurrentClient, is_lockstep: bool) -> Key:
    (client.start_lockstep_round if is_lockstep else client.start_round)()
    key = Key("message", f"s{client.number}")
    Records(case.open()).create_with_parents(key, "first")
    return key

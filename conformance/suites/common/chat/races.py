"""Races on a new conversation in each round, so that each history is short."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.common.callers import iterate_rounds, record_race
from sessiontck.conformance.suites.common.chat.client import MODES, chat_check, open_client
from sessiontck.conformance.suites.common.chat.model import ChatModel, call_with_texts
from sessiontck.spec.values import Json

Move = tuple[Json, ...]
"""The name of a model's operation, and its arguments after the key."""
Race = tuple[Move, ...]
"""One move for each client."""


class _ChatHistory(History):
    def open_store(self) -> Any:
        return open_client(self.case)

    def call(self, name: str, *arguments: Json, **keywords: Json) -> Any:
        function = partial(call_with_texts, self.store, name, *arguments, **keywords)
        return self.record(function, name, *arguments, **keywords)


def check_races(
    case: Case,
    mode: str,
    races: list[Race],
    initial_texts: list[str],
    *,
    callers: str = "one-handle",
    may_raise: bool = True,
) -> None:
    """Repeat `races` on conversations of `initial_texts`, and require a linearizable outcome."""
    history = _ChatHistory(case)
    history.call("add_messages", "first", ["first"], mode=mode)  # The store sets itself up.
    for batch in case.iterate_until_deadline(case.select_by_profile(0, 6, 24), seconds=2):
        rounds = {f"s{batch}-{index}": races[index % len(races)] for index in range(12)}
        for key in rounds if initial_texts else ():
            history.call("add_messages", key, initial_texts, mode=mode)
        record_race(history, callers, len(races[0]), _make_moves, mode, rounds, may_raise)
        for key in rounds:
            history.call("get_messages", key, mode=mode)
        history.check(ChatModel())
        history.operations.clear()


def _make_moves(
    history: History, client: ConcurrentClient, mode: str, rounds: dict[str, Race], may_raise: bool
) -> None:
    for key in iterate_rounds(client, rounds):
        name, *arguments = rounds[key][client.number - 1]
        is_strict = not may_raise or name in ChatModel.read_only
        call: Callable[..., Any] = history.call if is_strict else history.try_call
        call(name, key, *arguments, mode=mode)


_ADDS: Race = tuple(("add_messages", [text]) for text in "abc")


@chat_check("chat.first-writes", each=MODES, needs=["threads"], profile="standard")
def first_adds_all_succeed(case: Case, mode: str) -> None:
    callers = "handles" if case.has_guarantee("shared") else "one-handle"
    check_races(case, mode, [_ADDS], [], callers=callers, may_raise=False)


@chat_check("races.one-handle", each=MODES, needs=["threads"], profile="standard")
def adds_race_each_other_and_a_clear(case: Case, mode: str) -> None:
    races: list[Race] = [_ADDS[:2], (_ADDS[0], ("delete_messages",)), (_ADDS[0], ("get_messages",))]
    check_races(case, mode, races, ["old"])

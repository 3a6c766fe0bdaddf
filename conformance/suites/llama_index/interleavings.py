"""Races and kills in the writes that remove or replace messages."""

from functools import partial

from sessiontck.conformance.faults.kill import KillInjector
from sessiontck.conformance.faults.trials import Trial, iterate_trials
from sessiontck.conformance.kit import assert_one_of, check, get_handle
from sessiontck.conformance.suites.common.chat.client import MODES, open_client
from sessiontck.conformance.suites.common.chat.model import call_with_texts
from sessiontck.conformance.suites.common.chat.races import Move, Race, check_races
from sessiontck.conformance.suites.llama_index.client import LlamaIndexCase
from sessiontck.spec.contracts.llama_index import is_queue_store

_OLD = ["a", "b", "c"]
_REPLACE: Move = ("set_messages", ["x", "y"])
_ADD: Move = ("add_messages", ["new"])


def _list_removals(case: LlamaIndexCase, mode: str) -> list[tuple[Move, list[str]]]:
    """Return the store's ways to remove one message of `_OLD`, each with what it leaves."""
    with case.start_trial() as trial:
        is_queue = is_queue_store(get_handle(open_client(trial, mode).store).unwrapped)
    if is_queue:
        return [((f"{verb}_oldest_messages", 1), ["b", "c"]) for verb in ("archive", "delete")]
    return [(("delete_message", 1), ["a", "c"]), (("delete_last_message",), ["a", "b"])]


@check(
    "llama_index.atomic-replace", each=MODES, needs=["atomic_batch", "threads"], profile="standard"
)
def replace_races_a_read_and_a_replace(case: LlamaIndexCase, mode: str) -> None:
    races: list[Race] = [(_REPLACE, ("get_messages",)), (_REPLACE, ("set_messages", ["z"]))]
    check_races(case, mode, races, _OLD)


@check("races.one-handle", each=MODES, needs=["threads"], profile="standard")
def removals_race_each_other_and_an_add(case: LlamaIndexCase, mode: str) -> None:
    moves = [move for move, _ in _list_removals(case, mode)]
    check_races(case, mode, [(move, other) for move in moves for other in (move, _ADD)], _OLD)


@check("races.handles", each=MODES, needs=["threads", "shared"], profile="standard")
def removals_race_across_handles(case: LlamaIndexCase, mode: str) -> None:
    moves = [move for move, _ in _list_removals(case, mode)]
    races: list[Race] = [(move, other) for move in moves for other in (move, _ADD)]
    check_races(case, mode, races, _OLD, callers="handles")


@check(
    "llama_index.atomic-replace",
    each=MODES,
    needs=["atomic_batch", "crash_safe", "durable"],
    profile="standard",
)
def killed_replace_is_whole_or_absent(case: LlamaIndexCase, mode: str) -> None:
    _check_kills(case, mode, _REPLACE, _REPLACE[1])


@check("crashes.interrupted", each=MODES, needs=["crash_safe", "durable"], profile="standard")
def killed_removal_spares_the_other_messages(case: LlamaIndexCase, mode: str) -> None:
    for move, rest in _list_removals(case, mode):
        _check_kills(case, mode, move, rest)


def _check_kills(case: LlamaIndexCase, mode: str, move: Move, new_texts: list[str]) -> None:
    with case.start_trial() as probe:
        open_client(probe, mode)  # Not tested, with no child started, if the store lacks `mode`.
    injector = KillInjector(case.select_by_profile(0, 8, 99))
    workload = partial(_make_move, mode, move)
    for trial in iterate_trials(case, injector, workload, seconds=case.select_by_profile(0, 3, 30)):
        texts = call_with_texts(open_client(trial.case), "get_messages", "s", mode=mode)
        assert_one_of(texts, [new_texts] if trial.status == "acknowledged" else [_OLD, new_texts])


def _make_move(mode: str, move: Move, trial: Trial) -> None:
    client, (name, *arguments) = open_client(trial.case, mode), move
    client.add("s", client.make_messages(*_OLD))
    with trial.inject():
        call_with_texts(client, name, "s", *arguments, mode=mode)

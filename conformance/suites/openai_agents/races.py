"""Races of a pop with each operation, and of the first writes to a session."""

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import BackendError, Unsupported, check
from sessiontck.conformance.suites.common.callers import CALLERS, open_history, record_race
from sessiontck.conformance.suites.openai_agents.model import SessionsModel
from sessiontck.conformance.suites.openai_agents.support import SessionsCase, make_items


@check("openai_agents.racing-pop", each=CALLERS, profile="standard")
def pop_item_races_other_pops(case: SessionsCase, callers: str) -> None:
    _race_pops(case, callers, 3, ["pop_item"])


@check("openai_agents.racing-pop", each=CALLERS, profile="standard")
def pop_item_races_other_operations(case: SessionsCase, callers: str) -> None:
    # Without `atomic_batch`, a pop may meet any part of a session that is being cleared.
    clears = ["clear_session"] if case.has_guarantee("atomic_batch") else []
    _race_pops(case, callers, 2, ["add_items", "get_items", "add_items", *clears])


def _race_pops(
    case: SessionsCase, callers: str, client_count: int, other_operations: list[str]
) -> None:
    """Each round has its own session, so a call that raised can explain nothing in another."""
    history = open_history(case, callers)
    history.store.pop_item("absent")
    rounds = {}
    max_count = case.select_by_profile(0, 24, 100) * len(other_operations)
    for index in case.iterate_until_deadline(
        max_count, seconds=1, min_count=8 * len(other_operations)
    ):
        # A store may remove a session together with its last item.
        history.call("add_items", f"s{index}", make_items(range(1 if index % 5 == 4 else 4)))
        rounds[f"s{index}"] = other_operations[index % len(other_operations)]
    record_race(history, callers, client_count, _pop_or_call_other, rounds)
    for session_id in rounds:
        history.call("get_items", session_id)
    history.check(SessionsModel())


def _pop_or_call_other(history: History, client: ConcurrentClient, rounds: dict[str, str]) -> None:
    for session_id, other_operation in rounds.items():
        history.store.get_items(session_id)  # Opens the session object, and fills its caches.
        client.start_round(other_operation)
        if client.number == 1:
            history.try_call("pop_item", session_id)
        elif other_operation == "add_items":
            history.try_call(other_operation, session_id, make_items(["racing"]))
        elif other_operation == "get_items":
            history.call(other_operation, session_id)
        else:
            history.try_call(other_operation, session_id)
        client.start_together()


@check("openai_agents.racing-first-add", each=CALLERS, profile="standard")
def add_items_succeeds_in_a_race_to_create_the_session(case: SessionsCase, callers: str) -> None:
    history = open_history(case, callers)
    history.store.add_items("existing", make_items([0]))  # Creates the tables.
    ids = [f"s{index}" for index in range(case.select_by_profile(0, 12, 60))]
    try:
        record_race(history, callers, 3, _add_to_each, ids)
    except BackendError:
        calls = case.trace.format_calls()
        try:
            record_race(history, callers, 3, _add_to_each, ["existing"] * 5 * len(ids))
        except BackendError:
            raise Unsupported("the store refuses racing writes to an existing session") from None
        case.trace.replace_output(calls)
        raise


def _add_to_each(history: History, client: ConcurrentClient, ids: list[str]) -> None:
    for session_id in ids:
        history.store.get_items(session_id)
        client.start_random_delay_round()
        history.store.add_items(session_id, make_items([client.number]))
        client.start_together()

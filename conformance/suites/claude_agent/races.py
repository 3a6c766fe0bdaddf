"""Races on a store's indexes and summaries. The transcript contract races one key's entries."""

from collections.abc import Callable

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.history.recording import History
from sessiontck.conformance.kit import check
from sessiontck.conformance.suites.claude_agent.fixtures import Key, make_entries
from sessiontck.conformance.suites.claude_agent.model import SessionStoreModel
from sessiontck.conformance.suites.claude_agent.support import (
    StoreCase,
    assert_summaries,
    skip_if_unimplemented,
)
from sessiontck.conformance.suites.common.callers import (
    CALLERS,
    iterate_rounds,
    open_history,
    record_race,
)

# Each client sets a different field, so the summary does not depend on the order of the updates.
_SUMMARY_FIELDS = ("customTitle", "aiTitle", "lastPrompt")


def _list_projects(case: StoreCase) -> list[str]:
    """One for each round, so that every round has first writes and its own partition."""
    return [f"p{index}" for index in range(case.select_by_profile(8, 24, 150))]


def _verify_projects(
    history: History, projects: list[str], make_keys: Callable[[str], list[Key]]
) -> None:
    history.retry_raised_calls()
    for project_key in projects:
        for key in make_keys(project_key):
            history.call("load", key.to_dict())
        for operation, argument in (
            ("list_sessions", project_key),
            ("list_session_summaries", project_key),
            ("list_subkeys", Key(project_key, "s").to_dict()),
        ):
            with skip_if_unimplemented():
                history.call(operation, argument)
    history.check(SessionStoreModel())


def _make_client_keys(project_key: str, number: int) -> list[Key]:
    return [Key(project_key, f"s{number}"), Key(project_key, "s", f"subagents/agent-{number}")]


def _append_to_own_keys(
    history: History, client: ConcurrentClient, projects: list[str], may_raise: bool
) -> None:
    call: Callable[..., object] = history.try_call if may_raise else history.call
    for project_key in projects:
        for key in _make_client_keys(project_key, client.number):
            client.start_round("subpath" if key.subpath else "main")
            call("append", key.to_dict(), make_entries(client.number))


@check("claude_agent.racing-keys", each=CALLERS, profile="standard")
def racing_first_appends_are_all_listed(case: StoreCase, callers: str) -> None:
    history, projects = open_history(case, callers), _list_projects(case)
    record_race(history, callers, 3, _append_to_own_keys, projects, callers != "one-handle")
    _verify_projects(
        history,
        projects,
        lambda project: [key for number in (1, 2, 3) for key in _make_client_keys(project, number)],
    )


def _set_summary_field(history: History, client: ConcurrentClient, projects: list[str]) -> None:
    entry = {"type": "x", _SUMMARY_FIELDS[client.number - 1]: f"client {client.number}"}
    for project_key in iterate_rounds(client, projects):
        history.try_call("append", Key(project_key, "s").to_dict(), [dict(entry)])


@check("claude_agent.racing-summary", each=CALLERS, profile="standard")
def racing_appends_all_reach_the_summary(case: StoreCase, callers: str) -> None:
    history, projects = open_history(case, callers), _list_projects(case)
    history.store.list_session_summaries(projects[0])
    for project_key in projects[::2]:
        history.store.append(Key(project_key, "s").to_dict(), [{"type": "x"}])
    record_race(history, callers, len(_SUMMARY_FIELDS), _set_summary_field, projects)
    history.retry_raised_calls()
    entries = [
        {"type": "x", field: f"client {number}"} for number, field in enumerate(_SUMMARY_FIELDS, 1)
    ]
    for project_key in projects:
        assert_summaries(history.store, {Key(project_key, "s"): entries})


def _delete_or_append(history: History, client: ConcurrentClient, projects: list[str]) -> None:
    for project_key in iterate_rounds(client, projects):
        if client.number == 1:
            history.try_call("delete", Key(project_key, "s").to_dict())
        else:
            history.try_call("append", Key(project_key, "s", "new").to_dict(), make_entries(1))


@check("claude_agent.racing-delete", each=CALLERS, profile="standard")
def append_racing_a_delete_orphans_no_subpath(case: StoreCase, callers: str) -> None:
    history, projects = open_history(case, callers), _list_projects(case)
    history.call("delete", Key(projects[0], "s").to_dict())
    history.call("list_subkeys", Key(projects[0], "s").to_dict())
    for project_key in projects:
        for subpath in ("", "old"):
            history.call("append", Key(project_key, "s", subpath).to_dict(), make_entries(0))
    record_race(history, callers, 2, _delete_or_append, projects, slowly=True)
    _verify_projects(
        history, projects, lambda project: [Key(project, "s", one) for one in ("", "old", "new")]
    )

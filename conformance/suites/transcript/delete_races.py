"""A delete that races an append to the same session, a read of it, or a listing."""

from sessiontck.conformance.concurrency.client import ConcurrentClient
from sessiontck.conformance.kit import Case, check, require, try_call
from sessiontck.conformance.suites.common.callers import iterate_rounds, record_race
from sessiontck.conformance.suites.common.support import is_atomic, make_messages, try_list_ids
from sessiontck.conformance.suites.common.tagged_history import TaggedHistory


@check("races.one-handle", on="transcript", needs=["threads"], profile="standard")
def delete_races_an_append_on_one_handle(case: Case) -> None:
    _race_delete_and_append(case, "one-handle")


@check(
    "races.processes",
    on="transcript",
    needs=["processes", "shared"],
    profile="standard",
    in_process=True,
)
def delete_races_an_append_in_another_process(case: Case) -> None:
    _race_delete_and_append(case, "processes")


@check("races.one-handle", on="transcript", needs=["threads"], profile="standard")
def read_races_a_delete(case: Case) -> None:
    history = TaggedHistory(case)
    record_race(history, "one-handle", 2, _delete_or_read, _create_sessions(history, factor=3))
    history.verify()


@check("races.one-handle", on="transcript", needs=["threads"], profile="standard")
def session_begun_again_races_appends(case: Case) -> None:
    """A delete may discard the session's lock while another caller is waiting for it."""
    history = TaggedHistory(case)
    ids = _create_sessions(history)
    record_race(history, "one-handle", 4, _recreate_or_append, ids, slowly=True)
    history.verify()


@check("races.listing", on="transcript", needs=["threads"], profile="standard")
def listing_outlasts_racing_deletes(case: Case) -> None:
    history = TaggedHistory(case)
    history.view.list_ids()
    history.view.append("unrelated", make_messages("kept"))
    record_race(history, "one-handle", 2, _list_or_delete, _create_sessions(history))


def _create_sessions(history: TaggedHistory, factor: int = 1) -> list[str]:
    history.view.delete("absent")
    max_count = history.case.select_by_profile(0, 60, 200) * factor
    for index in history.case.iterate_until_deadline(max_count, min_count=20, seconds=3):
        history.call("append", f"s{index}", ["old1", "old2"])
    return [append.arguments[0] for append in history.operations]


def _race_delete_and_append(case: Case, callers: str) -> None:
    history = TaggedHistory(case)
    ids = _create_sessions(history)
    record_race(history, callers, 2, _append_or_delete, ids)
    raised_ids = {one.arguments[0] for one in history.operations if one.status != "ok"}
    listing = try_list_ids(history.view)
    for session_id in ids:
        case.trace.drain()
        case.add_note(f'an append and a delete of "{session_id}" raced')
        tags = history.read(session_id)
        if listing is not None and session_id not in raised_ids:
            is_listed = session_id in listing
            require(is_listed == bool(tags), f"yet list_ids {'has' if is_listed else 'lacks'} it")
        history.call("append", session_id, ["next"])
    history.verify()


def _append_or_delete(history: TaggedHistory, client: ConcurrentClient, ids: list[str]) -> None:
    for session_id in iterate_rounds(client, ids):
        if client.number == 1:
            history.try_append(session_id, 0, 2)
        else:
            history.try_call("delete", session_id)


def _delete_or_read(history: TaggedHistory, client: ConcurrentClient, ids: list[str]) -> None:
    # Without `atomic_batch`, a read may see any part of a session that is being deleted.
    reader = history if is_atomic(history.case, history.view) else history.view
    for session_id in iterate_rounds(client, ids):
        if client.number == 1:
            history.try_call("delete", session_id)
        else:
            reader.read(session_id)


def _recreate_or_append(history: TaggedHistory, client: ConcurrentClient, ids: list[str]) -> None:
    for session_id in iterate_rounds(client, ids):
        if client.number > 1:
            history.try_append(session_id, 0)
        elif history.try_call("delete", session_id):
            for index in range(3):
                history.try_append(session_id, index)


def _list_or_delete(history: TaggedHistory, client: ConcurrentClient, ids: list[str]) -> None:
    for first in iterate_rounds(client, range(0, len(ids), 2)):
        if client.number == 1:
            require("unrelated" in history.view.list_ids(), 'the listing lacks "unrelated"')
        else:
            for session_id in ids[first : first + 2]:
                try_call(history.view.delete, session_id)

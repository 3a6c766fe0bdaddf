"""Live sessions. A step on an id that is not in use creates the session."""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any

from sessiontck.conformance.fuzz.arguments import (
    FLAG,
    NAME,
    NUMBER,
    ORDINARY_MESSAGE,
    PAGING,
    PORTABLE_ID,
    Argument,
    list_of,
    list_page_options,
    one_of,
)
from sessiontck.conformance.fuzz.choices import Choices
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.kit import Case, Handle, Violation, require
from sessiontck.reference.models.session import SessionModel, Sessions
from sessiontck.reference.session.tree import is_stripped
from sessiontck.spec.validation import get_validator
from sessiontck.spec.values import Json, JsonObject, deep_copy


def _draw_id(choices: Choices) -> str:
    """Mostly the first, since a tree must grow deep before much can go wrong with it."""
    return (
        choices.choose_from(choices.portable_ids) if choices.one_in(4) else choices.portable_ids[0]
    )


_ID = Argument(_draw_id, NAME)
_BYTES = one_of(0, 3, 5, 8, 13, 30)
_LABEL = one_of("a", "b")


def _forward_to_session(name: str) -> Callable[..., Calls]:
    return lambda workload, id, *arguments: workload.call_session(name, id, *arguments)


class SessionWorkload(Workload[Sessions]):
    STATES = ("a side branch", "a stripped entry", "a cap at a compaction", "a purge", "a fork")
    is_storage = False

    metadata = action(2, _ID)(_forward_to_session("metadata"))
    add_tag = action(1, _ID, _LABEL)(_forward_to_session("add_tag"))
    set_title = action(1, _ID, _LABEL, one_of("derived", "ai", "custom"))(
        _forward_to_session("set_title")
    )

    @staticmethod
    def make_model(case: Case, store: Any) -> SessionModel:
        return SessionModel()

    @cached_property
    def live(self) -> dict[str, Any]:
        return {}

    @cached_property
    def may_strip(self) -> dict[str, bool]:
        return {}

    @action(16, _ID, ORDINARY_MESSAGE, essential=True)
    def append(self, id: str, message: Json) -> Calls:
        return self._add_entry("append", id, message)

    @action(2, _ID, NUMBER)
    def compact(self, id: str, count: int) -> Calls:
        return self._add_entry("compact", id, "summary", count)

    @action(5, _ID, list_of(ORDINARY_MESSAGE, (1, 0, 2)))
    def record_compaction(self, id: str, replacement: list[Json]) -> Calls:
        return self._add_entry("record_compaction", id, "summary", replacement)

    @action(2, _ID, FLAG)
    def clear_context(self, id: str, purge: bool) -> Calls:
        return self._add_entry("clear_context", id, purge=purge)

    @action(3, _ID)
    def remove_last(self, id: str) -> Calls:
        yield from self._ensure_session(id)
        trial = self.state[id].copy()
        before, leaf = trial.entries(), trial.branch_entries()[-1:]
        trial.remove_last()
        is_parent = any(entry.get("parentId") == trial.leaf_id for entry in before)
        # Otherwise the last entry rests on a stripped compaction, and the contract names no leaf.
        if not leaf or leaf[0]["type"] != "message" or trial.entries() != before or is_parent:
            yield from self.call_session("remove_last", id)

    @action(4, _ID, NUMBER)
    def branch(self, id: str, offset: int) -> Calls:
        """To the entry that is `offset` before the last."""
        ids = [entry["id"] for entry in self.state[id].entries()] if id in self.state else []
        yield from self.call_session(
            "branch", id, ids[-1 - offset % len(ids)] if ids else "unknown"
        )
        self.count_state("a side branch", ids and self.state[id].leaf_id != ids[-1])

    def _set_eligibility(self, id: str, is_allowed: bool) -> Calls:
        self.may_strip[id] = is_allowed
        predicate = _allow_all if is_allowed else _allow_none
        return self.call_session("set_replacement_strip_eligibility", id, predicate)

    set_strip_eligibility = action(2, _ID, FLAG)(_set_eligibility)

    @action(2, _ID)
    def purge_cleared_history(self, id: str) -> Calls:
        before = self.state.get(id)
        yield from self.call_session("purge_cleared_history", id)
        self.count_state("a purge", before and before.entries() != self.state[id].entries())

    @action(2, _ID, NUMBER, FLAG)
    def cap_stored_history(self, id: str, limit: int, is_aligned: bool) -> Calls:
        return self._cap_history("cap_stored_history", id, limit, is_aligned)

    @action(2, _ID, _BYTES, FLAG)
    def cap_by_bytes(self, id: str, limit: int, is_aligned: bool) -> Calls:
        return self._cap_history("cap_stored_history_by_bytes", id, limit, is_aligned)

    @action(2, _ID, NUMBER, _BYTES)
    def would_trim(self, id: str, message_count: int, byte_count: int) -> Calls:
        yield from self.call_session("would_trim_touch_active_context", id, message_count)
        yield from self.call_session("would_byte_trim_touch_active_context", id, byte_count)

    @action(5, _ID, one_of("entries", "branch_entries"), essential=True)
    def entries(self, id: str, view: str) -> Calls:
        yield from self.call_session(view, id)
        self.count_state("a stripped entry", any(map(is_stripped, self.state[id].entries())))

    @action(6, _ID, one_of("build_context", "messages", "visible_messages"), essential=True)
    def messages(self, id: str, view: str) -> Calls:
        return self.call_session(view, id)

    @action(3, _ID, essential=True)
    def counters(self, id: str) -> Calls:
        return self.call_session("read_counters", id, via=_read_counters)

    @action(2, _ID)
    def restore_own_snapshot(self, id: str) -> Calls:
        yield from self.call_session("restore_own_snapshot", id, via=_restore_own_snapshot)
        yield from self._renew_eligibility(id, id)

    @action(2, _ID, PORTABLE_ID)
    def fork_session(self, source: str, id: str) -> Calls:
        def fork(store: Any) -> Json:
            self.live[id] = _require_session(store.fork_session(source, id))
            return self.live[id].metadata()

        yield from self._ensure_session(source)
        yield make_call("fork_session", source, id, via=fork)
        if self.status == "ok":
            self.count_state("a fork")
            yield from self._renew_eligibility(source, id)

    @action(1, PORTABLE_ID)
    def delete_session(self, id: str) -> Calls:
        self.may_strip.pop(id, None)
        yield make_call("delete_session", id)

    @action(1, PAGING)
    def list_pages(self, options: JsonObject) -> Calls:
        def read_pages(store: Any) -> Json:
            metadata = {id: self.live[id].metadata() for id in self.state}
            pages = map(store.list_sessions_paginated, list_page_options(options, len(metadata)))
            return list(map(_encode_page, pages)), metadata

        yield make_call("list_pages", options, via=read_pages)

    def call_session(
        self, name: str, id: str, *arguments: Json, via: Any = None, **keywords: Json
    ) -> Calls:
        """`via(session)` gives the result, if the session's method `name` does not."""
        yield from self._ensure_session(id)
        via = via or (lambda session: getattr(session, name)(*arguments))
        yield make_call(name, id, *arguments, via=lambda _: via(self.live[id]), **keywords)

    def _ensure_session(self, id: str) -> Calls:
        def create(store: Any) -> None:
            self.live[id] = _require_session(store.create_session(id))

        return () if id in self.state else [make_call("create_session", id, via=create)]

    def _renew_eligibility(self, source: str, id: str) -> Calls:
        """Whether a predicate outlasts a fork or a restore is open, so it is installed again."""
        return self._set_eligibility(id, self.may_strip[source]) if source in self.may_strip else ()

    def _add_entry(self, name: str, id: str, *arguments: Json, **keywords: Json) -> Calls:
        def add(session: Any) -> Json:
            getattr(session, name)(*deep_copy(arguments), **keywords)
            return session.leaf_id

        return self.call_session(name, id, *arguments, via=add, **keywords)

    def _cap_history(self, name: str, id: str, limit: int, is_aligned: bool) -> Calls:
        before = self.state.get(id)
        yield from self.call_session(name, id, limit, *[_is_no_tool_result] * is_aligned)
        is_capped = before and before.message_count > self.state[id].message_count
        if is_capped and "summary" in self.state[id].build_context():
            self.count_state("a cap at a compaction")
            yield from self.call_session("build_context", id)


def _require_session(reply: Json) -> Json:
    if not isinstance(reply, Handle):
        raise Violation(f"the reply is {format_value(reply)}, not a session")
    return reply


def _encode_page(page: Json) -> Json:
    items = page.get("items") if isinstance(page, dict) else None
    if not isinstance(items, list):
        raise Violation(f"the reply is {format_value(page)}, not a page")
    page = page | {"items": [_require_session(item).id for item in items]}
    problem = get_validator("page").find_error(page)
    require(problem is None, f"the page breaks its schema at {problem}")
    return page


def _read_counters(session: Any) -> Json:
    return session.entries(), session.message_count, session.estimated_content_bytes


def _restore_own_snapshot(session: Any) -> None:
    snapshot = deepcopy(session.to_snapshot())
    session.restore_entries(snapshot["entries"], snapshot["metadata"], snapshot.get("leafId"))


def _is_no_tool_result(message: Json) -> bool:
    return not isinstance(message, dict) or message.get("role") != "tool"


def _allow_all(_: str) -> bool:
    return True


def _allow_none(_: str) -> bool:
    return False


WORKLOAD = SessionWorkload

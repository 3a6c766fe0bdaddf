"""Live sessions. A state holds reference sessions, and a step changes only a copy of one.

The first argument of every operation is the session's id. Entry ids are the store's, as the result
of an operation that adds an entry. Times are not compared.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from sessiontck.reference.models.base import Mismatch, Model, Operation, expect, expect_same_items
from sessiontck.reference.models.listings import expect_pages
from sessiontck.reference.session import Session
from sessiontck.reference.session.message_bytes import estimate_bytes
from sessiontck.reference.session.tree import is_stripped
from sessiontck.spec.errors import Conflict, InvalidInput, StoreError
from sessiontck.spec.values import Json, JsonObject

Sessions = Mapping[str, Session]

_ENTRY_FIELDS = (
    *("type", "id", "parentId", "message", "summary", "compactedCount"),
    *("replacement", "replacementStripped"),
)


class SessionModel(Model[Sessions]):
    initial_state: Sessions = MappingProxyType({})

    def create_session(self, sessions: Sessions, _: Operation, id: str) -> Sessions:
        return {**sessions, id: Session(id, clock=lambda: 0)}

    def delete_session(self, sessions: Sessions, call: Operation, id: str) -> Sessions:
        expect(call.result, id in sessions)
        return {key: session for key, session in sessions.items() if key != id}

    def fork_session(self, sessions: Sessions, call: Operation, source: str, id: str) -> Sessions:
        """The result is the fork's metadata, most of which is the store's choice."""
        entries = sessions[source].entries()
        if any(map(is_stripped, entries)) and not (
            id in sessions and "Conflict" in call.error_kinds
        ):
            raise InvalidInput
        if id in sessions:
            raise Conflict
        if call.status == "ok":
            _expect_fields(call.result, {"parentSessionId": source, "forkPoint": len(entries)})
            sessions = self.create_session(sessions, call, id)
            sessions[id].restore_entries(entries, call.result, sessions[source].leaf_id)
        return sessions

    def list_pages(self, _: Sessions, call: Operation, options: Json) -> None:
        """The result is a pair: the pages, and the metadata of each live session."""
        expect_pages(call.result[0], options, call.result[1])

    def _add_entry(
        self, sessions: Sessions, call: Operation, id: str, *_: Json, **__: Json
    ) -> Sessions:
        if not call.result:
            raise Mismatch(f"the session has no leaf after {call.name}")
        return _apply_to_copy(sessions, call, id)[0]

    def _mutate_session(self, sessions: Sessions, call: Operation, id: str, *_: Json) -> Sessions:
        return _apply_to_copy(sessions, call, id)[0]

    def _trim_history(
        self, sessions: Sessions, call: Operation, id: str, *arguments: Json
    ) -> Sessions:
        changed, expected = _apply_to_copy(sessions, call, id)
        is_aligned = len(arguments) > 1 and not expected["activeOversized"]
        if is_aligned and "summary" in sessions[id].build_context():
            del expected["boundaryLimited"]  # Looking for a start, it MAY have met the compaction.
        if call.status == "ok":
            _expect_fields(call.result, expected)
        return changed

    def _compare_result(
        self, sessions: Sessions, call: Operation, id: str, *arguments: Json
    ) -> None:
        expect(call.result, getattr(sessions[id], call.name)(*arguments))

    def _compare_entries(self, sessions: Sessions, call: Operation, id: str) -> None:
        actual, expected = (
            [_select_fields(entry, _ENTRY_FIELDS) for entry in entries]
            for entries in (call.result, getattr(sessions[id], call.name)())
        )
        expect(actual, expected)

    append = compact = record_compaction = clear_context = _add_entry
    remove_last = branch = set_replacement_strip_eligibility = add_tag = _mutate_session
    purge_cleared_history = cap_stored_history = cap_stored_history_by_bytes = _trim_history
    build_context = messages = visible_messages = _compare_result
    would_trim_touch_active_context = would_byte_trim_touch_active_context = _compare_result
    entries = branch_entries = _compare_entries

    def set_title(self, sessions: Sessions, call: Operation, id: str, *_: str) -> Sessions:
        sessions, expected = _apply_to_copy(sessions, call, id)
        expect(call.result, expected)
        return sessions

    def metadata(self, sessions: Sessions, call: Operation, id: str) -> None:
        expected = sessions[id].metadata()
        compared = ("messageCount", "compactionCount", "title", "titleSource")
        _expect_fields(call.result, _select_fields(expected, compared))
        expect_same_items(call.result["tags"], expected["tags"], "the tags")

    def read_counters(self, _: Sessions, call: Operation, id: str) -> None:
        """They must equal a recount of the store's own entries."""
        entries, message_count, byte_count = call.result
        expect(message_count, sum(entry["type"] == "message" for entry in entries), "message_count")
        expect(byte_count, sum(map(estimate_bytes, entries)), "estimated_content_bytes")

    def restore_own_snapshot(self, *_: Json) -> None:
        """It changes no view."""


def _apply_to_copy(sessions: Sessions, call: Operation, id: str) -> tuple[Sessions, Json]:
    session = sessions[id].copy(new_id=lambda: call.result if call.status == "ok" else "unused")
    try:
        result = getattr(session, call.name)(*call.arguments[1:], **call.keywords)
    except Conflict:
        raise Mismatch(f"the leaf after {call.name} is not an entry with a new id") from None
    except StoreError:
        raise StoreError from None  # The contract names no kind.
    return {**sessions, id: session}, result


def _select_fields(value: Json, keys: Iterable[str]) -> JsonObject:
    return {key: value[key] for key in keys if key in value}


def _expect_fields(actual: Json, expected: JsonObject) -> None:
    expect(_select_fields(actual, expected), expected)

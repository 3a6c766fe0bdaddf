"""Fixtures and assertions for live sessions."""

from collections.abc import Iterable, Mapping, Sequence

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.kit import Case, Handle, Violation, assert_json_equal
from sessiontck.spec.contracts.session import LiveSession, LiveSessionStore
from sessiontck.spec.values import Json, JsonObject, deep_copy

SessionCase = Case[LiveSessionStore]

_VIEWS = ("entries", "branch_entries", "messages", "visible_messages", "build_context")


def require_session(reply: object) -> LiveSession:
    if not isinstance(reply, Handle):
        raise Violation(f"expected a session, but the reply is {format_value(reply)}")
    return reply


def create_session(case: SessionCase) -> LiveSession:
    return require_session(case.open().create_session("s"))


def restore_session(case: SessionCase, entries: list[Json], leaf: str | None = None) -> LiveSession:
    session = create_session(case)
    session.restore_entries(deep_copy(entries), make_metadata(entries), leaf)
    return session


def make_metadata(entries: list[Json], **fields: Json) -> Json:
    types = [entry["type"] for entry in entries]
    counts = {"messageCount": types.count("message"), "compactionCount": types.count("compaction")}
    return {"createdAt": 1000, "lastActiveAt": 2000, **counts, "tags": [], **fields}


def make_message(text: str) -> JsonObject:
    return {"role": "user", "content": text}


def make_entry(id: str, parent: str | None) -> Json:
    link = {} if parent is None else {"parentId": parent}
    return {"type": "message", "id": id, **link, "message": make_message(id), "timestamp": 1}


def make_chain(ids: Sequence[str]) -> list[Json]:
    return [make_entry(id, parent) for id, parent in zip(ids, [None, *ids], strict=False)]


def get_leaf_id(session: LiveSession) -> str:
    if (leaf_id := session.leaf_id) is None:
        raise Violation("leaf_id is null after an append")
    return leaf_id


def add_two_branches(session: LiveSession) -> None:
    """Add every entry type, and set the leaf to the older branch, so it is not the last entry."""
    for text in "abcd":
        session.append(make_message(text))
    session.record_compaction("a and b", [make_message("c"), make_message("d")])
    session.append(make_message("e"))
    leaf = get_leaf_id(session)
    session.clear_context()
    session.append(make_message("f"))
    session.branch(leaf)


def copy_views(session: LiveSession) -> JsonObject:
    leaf = {"leaf_id": session.leaf_id}
    return leaf | {name: deep_copy(getattr(session, name)()) for name in _VIEWS}


def copy_state(session: LiveSession) -> JsonObject:
    return {**copy_views(session), "metadata": deep_copy(session.metadata())}


def pick_keys(value: Mapping[str, object], fields: Iterable[str]) -> JsonObject:
    return {field: value[field] for field in fields if field in value}


def assert_fields(value: Mapping[str, object], **expected: Json) -> None:
    """Require the `expected` fields in `value`, which may have others."""
    assert_json_equal(pick_keys(value, expected), expected)


def assert_counters(session: LiveSession) -> None:
    """Compare the counters with a recount. Each message's content must be ASCII text."""
    entries: list[Json] = session.entries()
    messages = [entry["message"] for entry in entries if entry["type"] == "message"]
    replacements = [message for entry in entries for message in entry.get("replacement", [])]
    texts = [item.get("content") for item in messages + replacements if isinstance(item, dict)]
    size = sum(len(text) for text in texts if isinstance(text, str))
    assert_json_equal(session.message_count, len(messages))
    assert_json_equal(session.metadata()["messageCount"], len(messages), "messageCount")
    assert_json_equal(session.estimated_content_bytes, size)
    assert_fields(session.verify_estimated_content_bytes(), counter=size, recomputed=size, drift=0)

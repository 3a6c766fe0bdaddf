"""The Claude Agent SDK's InMemorySessionStore, without the kit.

Each test passes while its fault is there.
"""

from asyncio import run

from claude_agent_sdk import InMemorySessionStore

KEY = {"project_key": "p", "session_id": "a"}


def test_stored_entries_are_the_callers_own_objects():
    store, entry = InMemorySessionStore(), {"type": "note", "text": "original"}
    run(store.append(KEY, [entry]))
    entry["text"] = "changed by the writer"
    run(store.load(KEY))[0]["text"] += " and by a reader"
    assert run(store.load(KEY))[0]["text"] == "changed by the writer and by a reader"


def test_an_empty_append_creates_a_listed_session():
    store = InMemorySessionStore()
    run(store.append(KEY, []))
    assert [item["session_id"] for item in run(store.list_sessions("p"))] == ["a"]


def test_an_id_with_a_slash_is_not_listed_and_is_deleted_with_another():
    store, other = InMemorySessionStore(), KEY | {"session_id": "a/b"}
    run(store.append(other, [{"type": "note"}]))
    assert run(store.list_sessions("p")) == []
    run(store.delete(KEY))
    assert run(store.load(other)) is None


def test_a_slash_in_a_project_key_reaches_another_projects_subpath():
    store = InMemorySessionStore()
    run(store.append(KEY | {"subpath": "b"}, [{"type": "note"}]))
    assert run(store.load({"project_key": "p/a", "session_id": "b"})) == [{"type": "note"}]


def test_a_listed_summary_is_the_stores_own_object():
    store = InMemorySessionStore()
    run(store.append(KEY, [{"type": "custom-title", "customTitle": "original"}]))
    run(store.list_session_summaries("p"))[0]["data"].clear()
    assert run(store.list_session_summaries("p"))[0]["data"] == {}


def test_a_retried_append_is_stored_twice():
    store, entry = InMemorySessionStore(), {"type": "user", "uuid": "1"}
    run(store.append(KEY, [entry]))
    run(store.append(KEY, [entry]))
    assert run(store.load(KEY)) == [entry, entry]

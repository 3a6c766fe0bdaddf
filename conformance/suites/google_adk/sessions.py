"""Creating, finding and deleting sessions."""

from sessiontck.conformance.kit import assert_json_equal, assert_raises, check, require
from sessiontck.conformance.suites.common.retained_memory import assert_reads_retain_no_memory
from sessiontck.conformance.suites.google_adk.client import (
    KEY,
    NEIGHBORS,
    Client,
    Key,
    ServiceCase,
    make_state,
    summarize_session,
)
from sessiontck.conformance.suites.google_adk.release import list_error_types, require_feature
from sessiontck.spec.values import JsonObject, deep_copy


@check("google_adk.create", each={"none": None, "empty": {}, "scopes": make_state({"n": [1]})})
def create_session_stores_ids_and_state(case: ServiceCase, state: JsonObject | None) -> None:
    client = Client(case)
    session = client.create(KEY, deep_copy(state))
    assert_json_equal(summarize_session(session), {"events": [], "state": state or {}})
    assert_json_equal(list(client.get_key(session)), list(KEY), "the ids of the new session")
    client.assert_stored([], state or {})
    assert_json_equal(list(client.get_key(client.load())), list(KEY), "the loaded session's ids")


@check("google_adk.create", each={"none": None, "empty": ""})
def create_session_generates_unique_ids(case: ServiceCase, session_id: str | None) -> None:
    client, ids = Client(case), list[str]()
    for _ in client.iterate_handles():
        for _ in range(3):
            session = client.service.create_session(
                **client.get_owner(KEY), state={"index": len(ids)}, session_id=session_id
            )
            require(session.id and session.id not in ids, "the generated id is empty or in use")
            ids.append(session.id)
            client.append(session, "one")
        client.delete(Key(id=ids[0]))  # An id derived from the session count now repeats.
    for index, generated_id in list(enumerate(ids))[1:]:
        client.assert_session(["one"], {"index": index}, Key(id=generated_id))


@check("google_adk.create-existing", each={"empty": [], "with-events": ["one"]})
def create_session_refuses_an_existing_id(case: ServiceCase, texts: list[str]) -> None:
    require_feature("AlreadyExistsError")
    client = Client(case)
    session = client.create(KEY, make_state("old"))
    for text in texts:
        client.append(session, text)
    for _ in client.iterate_handles():
        for state in (make_state("new"), None):
            with assert_raises(*list_error_types("AlreadyExistsError")):
                client.create(KEY, state)
            client.assert_session(texts, make_state("old"))


@check("google_adk.absent")
def get_session_returns_none_if_absent(case: ServiceCase) -> None:
    client = Client(case)
    client.assert_absent()
    client.append(client.create(), "one", make_state(1))
    client.assert_session(["one"], make_state(1))
    for _ in client.iterate_handles():
        for key in NEIGHBORS:
            client.assert_absent(key)
            require(client.get(key, num_recent_events=1) is None, "an absent session was returned")
    assert_json_equal(client.list_keys(), [list(KEY)], "the listing")
    for key in NEIGHBORS:
        client.create(key)
        client.load(key)


@check("google_adk.read-memory", profile="standard", in_process=True)
def reads_of_absent_sessions_retain_no_memory(case: ServiceCase) -> None:
    client = Client(case)

    def read(id: str) -> None:
        client.get(key := Key(user=id, id=id))
        client.list_sessions(key)

    assert_reads_retain_no_memory(case, read)


@check("google_adk.delete")
def delete_session_spares_other_sessions_and_shared_state(case: ServiceCase) -> None:
    client = Client(case)
    for key in (KEY, *NEIGHBORS):
        client.append(client.create(key), "one", make_state(1))
        client.load(key)
    client.list_keys()
    for key in (KEY, KEY, Key(id="absent"), Key(user="absent"), Key(app="absent")):
        client.delete(key)
    for _ in client.iterate_handles():
        client.assert_absent()
        assert_json_equal(client.list_keys(), [list(Key(id="t"))], "the listing")
        for key in NEIGHBORS:
            client.assert_session(["one"], make_state(1), key)


@check("google_adk.delete")
def recreated_session_has_only_shared_state(case: ServiceCase) -> None:
    client, shared = Client(case), {"user:k": 1, "app:k": 1}
    session = client.create(KEY, {"initial": 1})
    client.append(session, "old", make_state(1), id="event-1")
    for _ in client.iterate_handles():
        client.load()
        client.delete()
        session = client.create()
        client.assert_session([], shared)
        client.append(session, "new", id="event-1")
        client.assert_session(["new"], shared)


@check("google_adk.delete")
def append_event_does_not_restore_a_deleted_session(case: ServiceCase) -> None:
    client = Client(case)
    client.append(session := client.create(), "old", {"k": 1})
    client.delete()
    client.try_commit(session, "late", make_state(2))
    for _ in client.iterate_handles():
        client.assert_absent()
        assert_json_equal(client.list_keys(), [], "the listing")
    client.create()
    client.assert_session([], {})


@check("google_adk.not-found")
def append_event_raises_for_a_deleted_session(case: ServiceCase) -> None:
    require_feature("SessionNotFoundError")
    client = Client(case)
    session = client.create()
    client.delete()
    with assert_raises(*list_error_types("SessionNotFoundError")):
        client.commit(session, "late")

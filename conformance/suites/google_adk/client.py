"""`Client`: a service's calls, with sessions named by a `Key` and events by their text."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

from sessiontck.conformance.kit import (
    BackendError,
    Case,
    Unsupported,
    Violation,
    assert_json_equal,
    require,
)
from sessiontck.conformance.suites.google_adk.release import import_name, make_config
from sessiontck.spec.contracts.google_adk import Event, Session, SessionService
from sessiontck.spec.contracts.google_adk.codec import encode_model
from sessiontck.spec.values import Json, JsonObject, deep_copy

ServiceCase = Case[SessionService]


class Key(NamedTuple):
    """`app` is a suffix of the location's name, since a service need not have a key prefix."""

    app: str = ""
    user: str = "u"
    id: str = "s"


KEY = Key()
NEIGHBORS = (Key(id="t"), Key(user="v"), Key(app="b"))
"""Each differs from `KEY` in one part."""


def make_state(value: Json) -> JsonObject:
    """One key of each stored scope."""
    return {key: deep_copy(value) for key in ("k", "user:k", "app:k")}


def make_event(text: str, delta: JsonObject | None = None, **fields: Any) -> Event:
    """Return an event with a timestamp later than that of every earlier call."""
    start_time = time.time()
    while (now := time.time()) < start_time + 2e-6:  # Some services round to microseconds.
        pass
    defaults = {
        "author": "user",
        "invocation_id": "e-1",
        "timestamp": round(now, 6),
        "content": {"role": "user", "parts": [{"text": text}]},
        "actions": {"state_delta": deep_copy(delta or {})},
    }
    return import_name("events:Event")(**defaults | fields)


def list_texts(events: Sequence[Event]) -> list[Json]:
    parts = (getattr(getattr(event, "content", None), "parts", None) for event in events)
    return [one[0].text if one else None for one in parts]


def summarize_session(session: Session | None) -> Json:
    return session and {"events": list_texts(session.events), "state": encode_model(session.state)}


class Client:
    def __init__(self, case: ServiceCase, service: SessionService | None = None) -> None:
        self.case, self.service = case, service or case.open()

    def get_owner(self, key: Key) -> dict[str, Any]:
        return {"app_name": self.case.location.name + key.app, "user_id": key.user}

    def get_key(self, session: Session) -> Key:
        app = session.app_name.removeprefix(self.case.location.name)
        return Key(app, session.user_id, session.id)

    def create(self, key: Key = KEY, state: JsonObject | None = None) -> Session:
        return self.service.create_session(**self.get_owner(key), state=state, session_id=key.id)

    def get(self, key: Key = KEY, **options: float) -> Session | None:
        config = make_config(**options) if options else None
        return self.service.get_session(**self.get_owner(key), session_id=key.id, config=config)

    def load(self, key: Key = KEY, **options: float) -> Session:
        """Return a session that must exist."""
        if (session := self.get(key, **options)) is None:
            raise Violation("get_session returned None for a session that exists")
        return session

    def append(
        self, session: Session, text: str, delta: JsonObject | None = None, **fields: Any
    ) -> Event:
        return self.service.append_event(session=session, event=make_event(text, delta, **fields))

    def commit(
        self, session: Session, text: str, delta: JsonObject | None = None, **fields: Any
    ) -> None:
        """Append and flush, since a buffering service stores the event or raises only then."""
        self.append(session, text, delta, **fields)
        self.flush()

    def flush(self) -> None:
        with suppress(Unsupported):
            self.service.flush()

    def delete(self, key: Key = KEY) -> None:
        self.service.delete_session(**self.get_owner(key), session_id=key.id)

    def list_sessions(self, key: Key = KEY, *, all_users: bool = False) -> list[Session]:
        owner = self.get_owner(key)
        if all_users:
            del owner["user_id"]
        return self.service.list_sessions(**owner).sessions

    def list_keys(self, key: Key = KEY, *, all_users: bool = False) -> list[Json]:
        sessions = self.list_sessions(key, all_users=all_users)
        return sorted(list(self.get_key(session)) for session in sessions)

    def get_user_state(self, key: Key = KEY) -> JsonObject:
        return self.service.get_user_state(**self.get_owner(key))

    def iterate_handles(self) -> Iterator[None]:
        """Yield twice: with the current handle, and after reopening it."""
        yield
        self.service = self.case.reopen(self.service)
        yield

    def assert_session(
        self, texts: Sequence[str], state: JsonObject, key: Key = KEY, **options: float
    ) -> None:
        actual = summarize_session(self.load(key, **options))
        assert_json_equal(actual, {"events": list(texts), "state": state}, "the loaded session")

    def assert_stored(self, texts: Sequence[str], state: JsonObject, key: Key = KEY) -> None:
        """As `assert_session`, through the current handle and a reopened one."""
        for _ in self.iterate_handles():
            self.assert_session(texts, state, key)

    def assert_absent(self, key: Key = KEY) -> None:
        assert_json_equal(summarize_session(self.get(key)), None, "the absent session")

    def try_commit(self, session: Session, text: str, delta: JsonObject, **fields: Any) -> bool:
        """Return whether the service accepted an event that it may refuse."""
        try:
            self.commit(session, text, delta, **fields)
        except BackendError:
            return False
        return True


def write_and_read(service: SessionService) -> None:
    """The smoke test. It has no location, so it deletes its session from a random app."""
    ids: dict[str, Any] = {"app_name": f"tck_{uuid4().hex}", "user_id": "u", "session_id": "s"}
    service.append_event(service.create_session(**ids), make_event("smoke test"))
    session = service.get_session(**ids)
    require(session and session.events, "after one append_event, get_session returned no event")
    with suppress(BackendError):
        service.delete_session(**ids)

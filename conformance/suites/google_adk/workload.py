"""Sessions of several users and apps, with state in every scope."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from sessiontck.conformance.fuzz.arguments import PORTABLE_ID, object_of, one_of
from sessiontck.conformance.fuzz.workload import Call, Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.google_adk.client import Client, Key, summarize_session
from sessiontck.conformance.suites.google_adk.model import Contents, ServiceModel
from sessiontck.conformance.suites.google_adk.release import has_feature
from sessiontck.reference.models.base import Model
from sessiontck.spec.contracts.google_adk import Session
from sessiontck.spec.values import Json, JsonObject, deep_copy

_OWNER = one_of(["a", "u"], ["a", "u"], ["a", "u"], ["a", "v"], ["b", "u"])
_VALUE = one_of(1, 2, True, None, "text", [1], {"a": 1}, {"b": None})
_NAMES = ("k", "j", "user:k", "user:j", "app:k", "app:j")
_STATE = object_of({}, **dict.fromkeys(_NAMES, _VALUE))
_DELTA = object_of({}, **dict.fromkeys((*_NAMES, "temp:k"), _VALUE))


class ServiceWorkload(Workload[Contents]):
    STATES = ("a re-created session", "an append through a kept session object")

    reopen = action(1)

    def __init__(self, case: Case[Any], model: Model[Contents], reached: Counter[str]) -> None:
        super().__init__(case, model, reached)
        self._case = case
        self._deleted_keys: set[Key] = set()
        self._kept: dict[Key, tuple[Session, object]] = {}
        """The object of each session's latest append, and the handle that it came from."""

    @staticmethod
    def make_model(case: Case[Any], store: Any) -> ServiceModel:
        return ServiceModel()

    def _make_call(self, name: str, run: Callable[[Client], Json], *arguments: Json) -> Call:
        return make_call(name, *arguments, via=lambda service: run(Client(self._case, service)))

    @action(4, _OWNER, PORTABLE_ID, _STATE)
    def create_session(self, owner: list[str], id: str, state: JsonObject) -> Calls:
        return self._create(Key(owner[0], owner[1], id), state)

    def _create(self, key: Key, state: JsonObject) -> Calls:
        is_new = key not in self.state.texts
        self.count_state("a re-created session", is_new and key in self._deleted_keys)
        if is_new or has_feature("AlreadyExistsError"):
            yield self._make_call(
                "create_session", lambda one: one.create(key, deep_copy(state)), [*key], state
            )

    @action(12, _OWNER, PORTABLE_ID, _DELTA, one_of("load", "window", "kept"), essential=True)
    def append_event(self, owner: list[str], id: str, delta: JsonObject, source: str) -> Calls:
        key, text = Key(owner[0], owner[1], id), f"m{self.step_number}"

        def append(client: Client) -> None:
            session, service = self._kept.get(key, (None, None))
            if session and source == "kept" and service is client.service:
                self.count_state("an append through a kept session object")
            else:
                session = client.load(key, **{"num_recent_events": 1} if source == "window" else {})
            client.commit(session, text, delta)
            self._kept[key] = session, client.service

        if key not in self.state.texts:
            yield from self._create(key, {})
        yield self._make_call("append_event", append, [*key], text, delta)

    @action(10, _OWNER, PORTABLE_ID, one_of(None, None, 1, 2, 3), essential=True)
    def get_session(self, owner: list[str], id: str, count: int | None) -> Calls:
        key, options = Key(owner[0], owner[1], id), {"num_recent_events": count} if count else {}
        yield self._make_call(
            "get_session", lambda one: summarize_session(one.get(key, **options)), [*key], count
        )

    @action(3, _OWNER, PORTABLE_ID)
    def delete_session(self, owner: list[str], id: str) -> Calls:
        self._deleted_keys.add(key := Key(owner[0], owner[1], id))
        self._kept.pop(key, None)
        yield self._make_call("delete_session", lambda one: one.delete(key), [*key])

    @action(3, _OWNER, one_of(False, True))
    def list_sessions(self, owner: list[str], all_users: bool) -> Calls:
        all_users = all_users and has_feature("listing of all users")
        yield self._make_call(
            "list_sessions",
            lambda one: one.list_keys(Key(*owner), all_users=all_users),
            owner[:1] if all_users else owner,
        )

    @action(2, _OWNER)
    def get_user_state(self, owner: list[str]) -> Calls:
        yield self._make_call("get_user_state", lambda one: one.get_user_state(Key(*owner)), owner)


WORKLOAD = ServiceWorkload

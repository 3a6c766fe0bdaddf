"""A session service as a pure function. A key is a list of an app, a user id and a session id."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from sessiontck.reference.models.base import Model, Operation, expect
from sessiontck.spec.errors import StoreError
from sessiontck.spec.values import JsonObject

_Key = tuple[str, ...]
_SCOPE_LENGTHS = {"app:": 1, "user:": 2}


class Contents(NamedTuple):
    texts: Mapping[_Key, list[str]]
    """The events of each session."""
    values: Mapping[tuple[_Key, str], object]
    """By scope, which is a prefix of a session's key, and state key."""

    def apply_delta(self, key: list[str], texts: list[str], delta: JsonObject) -> "Contents":
        values = dict(self.values)
        for name, value in delta.items():
            if not name.startswith("temp:"):
                length = _SCOPE_LENGTHS.get(name[: name.find(":") + 1], len(key))
                values[tuple(key[:length]), name] = value
        return Contents({**self.texts, tuple(key): texts}, values)


class ServiceModel(Model[Contents]):
    initial_state = Contents({}, {})
    read_only = ("get_session", "list_sessions", "get_user_state")

    def create_session(
        self, contents: Contents, _: Operation, key: list[str], state: JsonObject
    ) -> Contents:
        if tuple(key) in contents.texts:
            raise StoreError("the session exists")
        return contents.apply_delta(key, [], state)

    def append_event(
        self, contents: Contents, _: Operation, key: list[str], text: str, delta: JsonObject
    ) -> Contents:
        if tuple(key) not in contents.texts:
            raise StoreError("the session does not exist")
        return contents.apply_delta(key, [*contents.texts[tuple(key)], text], delta)

    def delete_session(self, contents: Contents, _: Operation, key: list[str]) -> Contents:
        return Contents(
            {other: texts for other, texts in contents.texts.items() if other != tuple(key)},
            {name: value for name, value in contents.values.items() if name[0] != tuple(key)},
        )

    def get_session(
        self, contents: Contents, operation: Operation, key: list[str], count: int | None = None
    ) -> None:
        if (texts := contents.texts.get(tuple(key))) is None:
            return expect(operation.result, None, "the absent session")
        values = contents.values.items()
        state = {name: value for (scope, name), value in values if _is_in_scope(key, scope)}
        expected = {"events": texts[-count:] if count else texts, "state": state}
        return expect(operation.result, expected, "the loaded session")

    def list_sessions(self, contents: Contents, operation: Operation, scope: list[str]) -> None:
        keys = [list(key) for key in contents.texts if _is_in_scope(list(key), tuple(scope))]
        expect(operation.result, sorted(keys), "the listing")

    def get_user_state(self, contents: Contents, operation: Operation, owner: list[str]) -> None:
        values = contents.values.items()
        state = {
            name.removeprefix("user:"): value
            for (scope, name), value in values
            if scope == tuple(owner)
        }
        expect(operation.result, state)

    def get_partition_key(self, operation: Operation) -> Hashable:
        app: str = operation.arguments[0][0]
        return app


def _is_in_scope(key: list[str], scope: _Key) -> bool:
    return tuple(key[: len(scope)]) == scope

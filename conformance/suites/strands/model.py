"""A repository as a pure model, with the operations of `Records`."""

from collections.abc import Hashable, Sequence
from typing import Any

from sessiontck.reference.models.base import Model, Operation, expect
from sessiontck.spec.values import Json

Values = dict[tuple[Any, ...], Json]
"""By key. The key of a session is `("session", session_id)`."""


class RepositoryModel(Model[Values]):
    """Its callers create only what is absent, and update or delete only what exists."""

    initial_state: Values = {}  # noqa: RUF012
    read_only = ("has_session", "read_value", "list_values")

    def create_session(self, state: Values, _: Operation, session_id: str) -> Values:
        return state | {("session", session_id): True}

    def has_session(self, state: Values, operation: Operation, session_id: str) -> None:
        expect(operation.result, ("session", session_id) in state, "whether the session exists")

    def delete_session(self, state: Values, _: Operation, session_id: str) -> Values:
        return {key: value for key, value in state.items() if key[1] != session_id}

    def create_value(self, state: Values, _: Operation, key: Sequence[Any], value: Json) -> Values:
        return state | {tuple(key): value}

    update_value = create_multi_agent = update_multi_agent = create_value

    def read_value(self, state: Values, operation: Operation, key: Sequence[Any]) -> None:
        expect(operation.result, state.get(tuple(key)), f"the value of the {key[0]}")

    read_multi_agent = read_value

    def list_values(
        self,
        state: Values,
        operation: Operation,
        session_id: str,
        agent_id: str,
        limit: int | None = None,
        offset: int = 0,
    ) -> None:
        messages = list_messages(state, session_id, agent_id)
        expect(operation.result, messages[offset:][:limit], "the listed ids and values")

    def get_partition_key(self, operation: Operation) -> Hashable:
        """An agent with its messages. A race has no operation on a whole session."""
        is_listing = operation.name == "list_values"
        return tuple(operation.arguments if is_listing else operation.arguments[0][1:3])


def list_messages(state: Values, session_id: str, agent_id: str) -> list[list[Json]]:
    keys = sorted(key for key in state if key[:3] == ("message", session_id, agent_id))
    return [[key[3], state[key]] for key in keys]

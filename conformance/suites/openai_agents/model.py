"""Sessions as a pure model: a stack of items for each id."""

from collections.abc import Hashable, Mapping

from sessiontck.reference.models.base import Model, Operation, expect
from sessiontck.spec.contracts.openai_agents import Item

Stacks = Mapping[str, list[Item]]


class SessionsModel(Model[Stacks]):
    read_only = ("get_items",)

    def __init__(self) -> None:
        self.initial_state = {}

    def add_items(self, stacks: Stacks, _: Operation, id: str, items: list[Item]) -> Stacks:
        return {**stacks, id: stacks.get(id, []) + items} if items else stacks

    def get_items(self, stacks: Stacks, call: Operation, id: str, limit: int | None = None) -> None:
        items = stacks.get(id, [])
        expect(call.result, items if limit is None else items[max(len(items) - limit, 0) :])

    def pop_item(self, stacks: Stacks, call: Operation, id: str) -> Stacks:
        items = stacks.get(id, [])
        expect(call.result, items[-1] if items else None)
        return {**stacks, id: items[:-1]} if items[1:] else self.clear_session(stacks, call, id)

    def clear_session(self, stacks: Stacks, _: Operation, id: str) -> Stacks:
        return {key: items for key, items in stacks.items() if key != id}

    def get_partition_key(self, operation: Operation) -> Hashable:
        return str(operation.arguments[0])

"""Programs of adds, reads, pops and clears, with real items."""

from typing import Any

from sessiontck.conformance.fuzz.arguments import ID, list_of, one_of, unless_plain
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.openai_agents.model import SessionsModel, Stacks
from sessiontck.conformance.suites.openai_agents.sample_items import ALL_ITEMS
from sessiontck.spec.contracts.openai_agents import Item

_ITEM = one_of(*ALL_ITEMS)._replace(schema={"type": "object"})
_BATCH = unless_plain(list_of(_ITEM, (1, 1, 2, 3, 5, 0)), list_of(_ITEM))
_LIMIT = unless_plain(one_of(1, 2, 3, 5, 0, 2**31 - 1), one_of(1, 2, 3, 5))


class SessionsWorkload(Workload[Stacks]):
    STATES = ("a pop of the last item", "a pop of an empty session")

    get_items = action(6, ID, essential=True)
    clear_session = action(2, ID)
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> SessionsModel:
        return SessionsModel()

    def is_stored(self, id: str) -> bool:
        return id in self.state

    @action(10, ID, _BATCH, essential=True)
    def add_items(self, id: str, items: list[Item]) -> Calls:
        return [make_call("add_items", id, items, id=id)]

    @action(10, ID, essential=True)
    def pop_item(self, id: str) -> Calls:
        self.count_state("a pop of the last item", len(self.state.get(id, ())) == 1)
        self.count_state("a pop of an empty session", id not in self.state)
        return [make_call("pop_item", id, id=id)]

    @action(5, ID, _LIMIT)
    def get_newest_items(self, id: str, limit: int) -> Calls:
        return [make_call("get_items", id, id=id, limit=limit)]


WORKLOAD = SessionsWorkload

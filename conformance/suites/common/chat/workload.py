"""The fuzzer's actions on a conversation. Each call is sync or async, where the store has both."""

from collections import Counter
from typing import Any

from sessiontck.conformance.fuzz.arguments import FLAG, ID, one_of
from sessiontck.conformance.fuzz.workload import Call, Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.common.chat.client import ChatClient, make_client
from sessiontck.conformance.suites.common.chat.model import ChatModel, State, call_with_texts
from sessiontck.reference.models.base import Model
from sessiontck.spec.values import Json


class ChatWorkload(Workload[State]):
    reopen = action(1)

    def __init__(self, case: Case, model: Model[State], reached: Counter[str]) -> None:
        super().__init__(case, model, reached)
        self._case, self._clients = case, dict[object, ChatClient[Any]]()

    @staticmethod
    def make_model(case: Case, store: Any) -> ChatModel:
        return ChatModel()

    def is_stored(self, id: str) -> bool:
        return bool(self.state.get(id))

    def make_texts(self, count: int) -> list[str]:
        return [f"m{self.step_number}.{index}" for index in range(count)]

    def make_chat_call(self, is_async: bool, name: str, *arguments: Json) -> Call:
        def call_store(store: Any) -> Json:
            if store not in self._clients:
                self._clients[store] = make_client(self._case, store)
            client = self._clients[store]
            return call_with_texts(client, name, *arguments, mode=client.modes[-is_async])

        return make_call(name, *arguments, id=arguments[0] if arguments else None, via=call_store)

    @action(14, ID, one_of(1, 1, 2, 3), FLAG, essential=True)
    def add(self, key: str, count: int, is_async: bool) -> Calls:
        yield self.make_chat_call(is_async, "add_messages", key, self.make_texts(count))

    @action(10, ID, FLAG, essential=True)
    def read(self, key: str, is_async: bool) -> Calls:
        yield self.make_chat_call(is_async, "get_messages", key)

    @action(3, ID, FLAG, essential=True)
    def clear(self, key: str, is_async: bool) -> Calls:
        yield self.make_chat_call(is_async, "delete_messages", key)


WORKLOAD = ChatWorkload

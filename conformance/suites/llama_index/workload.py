"""The fuzzer's actions on LlamaIndex's stores. One that a store lacks is left out."""

from sessiontck.conformance.fuzz.arguments import FLAG, ID, one_of
from sessiontck.conformance.fuzz.workload import Calls, action
from sessiontck.conformance.suites.common.chat.workload import ChatWorkload

_NUMBER = one_of(1, 0, 2, 3)


class LlamaIndexWorkload(ChatWorkload):
    @action(4, ID, _NUMBER, FLAG, essential=True)
    def replace(self, key: str, count: int, is_async: bool) -> Calls:
        yield self.make_chat_call(is_async, "set_messages", key, self.make_texts(count))

    @action(4, ID, _NUMBER, FLAG, essential=True)
    def delete_message(self, key: str, index: int, is_async: bool) -> Calls:
        yield self.make_chat_call(is_async, "delete_message", key, index)

    @action(3, ID, FLAG)
    def delete_last(self, key: str, is_async: bool) -> Calls:
        if self.state.get(key) != []:  # On an emptied conversation, the reply is only a SHOULD.
            yield self.make_chat_call(is_async, "delete_last_message", key)

    @action(4, ID, _NUMBER, one_of("archive", "delete"))
    def take_oldest(self, key: str, count: int, verb: str) -> Calls:
        yield self.make_chat_call(True, f"{verb}_oldest_messages", key, count)

    @action(3, FLAG)
    def list_keys(self, is_async: bool) -> Calls:
        yield self.make_chat_call(is_async, "get_keys")


WORKLOAD = LlamaIndexWorkload

"""A pure model of conversations, and the client that translates its texts to messages."""

from collections.abc import Hashable, Mapping
from typing import Any

from sessiontck.conformance.harness.formatting import format_value
from sessiontck.conformance.suites.common.chat.client import ChatClient
from sessiontck.reference.models.base import UNKNOWN, Model, Operation, expect, expect_same_items
from sessiontck.spec.contracts.chat_messages import ChatMessage
from sessiontck.spec.values import Json

State = Mapping[str, list[str]]


class ChatModel(Model[State]):
    """A message is its text. Each operation is named as in LlamaIndex, and ignores `mode`."""

    read_only = ("get_messages", "get_keys")

    def __init__(self) -> None:
        self.initial_state = {}

    def step(self, state: State, operation: Operation) -> State:
        return super().step(state, operation._replace(keywords={}))

    def get_partition_key(self, operation: Operation) -> Hashable:
        return str(operation.arguments[0])

    def get_messages(self, state: State, call: Operation, key: str) -> None:
        expect(call.result, state.get(key, []))

    def add_messages(self, state: State, _: Operation, key: str, texts: list[str]) -> State:
        return {**state, key: state.get(key, []) + texts}

    def set_messages(self, state: State, _: Operation, key: str, texts: list[str]) -> State:
        return {**state, key: texts}

    def delete_messages(self, state: State, _: Operation, key: str) -> State:
        return {other: texts for other, texts in state.items() if other != key}

    def delete_message(self, state: State, call: Operation, key: str, index: int) -> State:
        texts = list(state.get(key, []))
        expect(call.result, texts.pop(index) if texts and index < len(texts) else None)
        return {**state, key: texts} if key in state else state

    def delete_last_message(self, state: State, call: Operation, key: str) -> State:
        return self.delete_message(state, call, key, -1)

    def delete_oldest_messages(self, state: State, call: Operation, key: str, n: int) -> State:
        expect(call.result, state.get(key, [])[:n])
        return {**state, key: state[key][n:]} if key in state else state

    archive_oldest_messages = delete_oldest_messages  # The model has only the active messages.

    def get_keys(self, state: State, call: Operation) -> None:
        if call.result is not UNKNOWN:  # A key that was emptied may be listed or not.
            expected = [key for key, texts in state.items() if texts or key in call.result]
            expect_same_items(call.result, expected, "the reply")


def call_with_texts(client: ChatClient[Any], name: str, *arguments: Json, mode: str) -> Json:
    """Call the model's operation `name` on the store."""
    client = client.with_mode(mode)
    values = [client.make_messages(*one) if isinstance(one, list) else one for one in arguments]
    if name == "get_keys":
        return client.call(name)
    reply = client.call(name, *values)
    if name in ("add_messages", "set_messages", "delete_messages") or reply is None:
        return None
    if isinstance(reply, list):
        return [_get_text(client, message) for message in reply]
    return _get_text(client, reply)


def _get_text(client: ChatClient[Any], message: ChatMessage) -> str:
    text, encoded = str(getattr(message, "content", None)), client.encode([message])
    is_intact = encoded == client.encode(client.make_messages(text))
    return text if is_intact else f"altered: {format_value(encoded[0])}"

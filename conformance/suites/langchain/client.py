"""The chat client of LangChain's histories."""

from contextlib import suppress
from typing import Any

from sessiontck.conformance.kit import Unsupported
from sessiontck.conformance.suites.common.chat.client import ChatClient, Write
from sessiontck.spec.contracts.chat_messages import ChatMessage
from sessiontck.spec.contracts.langchain import ChatHistories, import_messages
from sessiontck.spec.values import Json

ID_PREFIX = "msg-"
"""Begins every message id that a check gives. Any other id was assigned by the store."""

_TYPES = {"user": "HumanMessage", "assistant": "AIMessage", "system": "SystemMessage"}
_METHODS = {
    "get_messages": {"sync": "messages", "async": "aget_messages"},
    "add_messages": {"sync": "add_messages", "async": "aadd_messages"},
    "delete_messages": {"sync": "clear", "async": "aclear"},
}


class LangChainClient(ChatClient[ChatHistories]):
    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        method = getattr(self.store, _METHODS[name][self.mode])
        if (name, self.mode) != ("add_messages", "sync"):
            return method(*arguments)
        with suppress(Unsupported):  # Old releases have no add_messages.
            return method(*arguments)
        return self._add_singly(*arguments)

    def list_writes(self) -> list[Write]:
        return [self.add, self._add_singly] if self.mode == "sync" else [self.add]

    def make_message(self, text: str, role: str = "user", **additional_kwargs: Any) -> ChatMessage:
        message_type = getattr(import_messages(), _TYPES[role])
        return message_type(content=text, additional_kwargs=additional_kwargs)

    def encode(self, messages: list[ChatMessage]) -> Json:
        encoded = super().encode(messages)
        for message in encoded:
            if not str(message.get("id", ID_PREFIX)).startswith(ID_PREFIX):
                del message["id"]
        return encoded

    def _add_singly(self, key: str, messages: list[ChatMessage]) -> None:
        for message in messages:
            self.store.add_message(key, message)


CLIENT = LangChainClient

"""The chat client of LlamaIndex's stores."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from sessiontck.conformance.kit import Case, Unsupported, get_handle
from sessiontck.conformance.suites.common.chat.client import ChatClient, Write, open_client
from sessiontck.spec.contracts.chat_messages import ChatMessage
from sessiontck.spec.contracts.llama_index import ASYNC_NAMES, ChatStore, is_queue_store

LlamaIndexCase = Case[ChatStore]

import_types = partial(import_module, "llama_index.core.base.llms.types")


class LlamaIndexClient(ChatClient[ChatStore]):
    @property
    def is_queue(self) -> bool:
        return is_queue_store(get_handle(self.store).unwrapped)

    @property
    def has_batch_add(self) -> bool:
        return self.is_queue

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        if self.is_queue:
            if name == "delete_message":
                raise Unsupported("AsyncDBChatStore.delete_message takes a row id, not an index")
        elif name == "add_messages":
            return self._add_singly(*arguments)
        elif self.mode == "async":
            name = ASYNC_NAMES.get(name, name)
        return getattr(self.store, name)(*arguments, **keywords)

    def list_writes(self) -> list[Write]:
        writes: list[Write] = [self.add, partial(self.call, "set_messages")]
        return [*writes, self._add_singly] if self.is_queue else writes

    def list_keys(self) -> list[str] | None:
        with suppress(Unsupported):
            return list(self.call("get_keys"))
        return None

    def make_message(self, text: str, role: str = "user", **additional_kwargs: Any) -> ChatMessage:
        message_type = import_types().ChatMessage
        return message_type(content=text, role=role, additional_kwargs=additional_kwargs)

    def _add_singly(self, key: str, messages: list[ChatMessage]) -> None:
        for message in messages:
            self.call("add_message", key, message)

    def _has_mode(self, mode: str) -> bool:
        return mode == "async" if self.is_queue else super()._has_mode(mode)


def open_base_client(case: LlamaIndexCase, mode: str) -> ChatClient[ChatStore]:
    client = open_client(case, mode)
    if is_queue_store(get_handle(client.store).unwrapped):
        raise Unsupported("the store is not a BaseChatStore")
    return client


def open_queue_client(case: LlamaIndexCase) -> ChatClient[ChatStore]:
    client = open_client(case)
    if not is_queue_store(get_handle(client.store).unwrapped):
        raise Unsupported("the store is not an AsyncDBChatStore")
    return client


CLIENT = LlamaIndexClient

"""LlamaIndex's two store interfaces: `BaseChatStore` and `AsyncDBChatStore`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.contracts.chat_messages import MESSAGES, ChatMessage, encode_messages
from sessiontck.spec.validation import COUNT, STRING, make_array

MessageStatus = Any


class ChatStore(Protocol):
    """Both interfaces together. Only an `AsyncDBChatStore` takes the keyword `options`."""

    def get_messages(self, key: str, **options: Any) -> list[ChatMessage]: ...
    def add_message(self, key: str, message: ChatMessage, **options: Any) -> None: ...
    def set_messages(self, key: str, messages: list[ChatMessage], **options: Any) -> None: ...
    def delete_messages(self, key: str, **options: Any) -> list[ChatMessage] | None: ...
    def delete_message(self, key: str, idx: int) -> ChatMessage | None: ...
    def get_keys(self) -> list[str]: ...

    # Only in BaseChatStore, which also has an async variant of each method: see `ASYNC_NAMES`.
    def delete_last_message(self, key: str) -> ChatMessage | None: ...

    # Only in AsyncDBChatStore.
    def add_messages(self, key: str, messages: list[ChatMessage], **options: Any) -> None: ...
    def count_messages(self, key: str, **options: Any) -> int: ...
    def delete_oldest_messages(self, key: str, n: int) -> list[ChatMessage]: ...
    def archive_oldest_messages(self, key: str, n: int) -> list[ChatMessage]: ...


def is_queue_store(store: object) -> bool:
    """Whether `store` is an `AsyncDBChatStore`, which holds the message queue of a `Memory`."""
    return hasattr(store, "archive_oldest_messages")


_BASE_OPERATIONS = {
    "get_messages": Operation(MESSAGES),
    "add_message": Operation(writes=True),
    "set_messages": Operation(writes=True),
    "delete_messages": Operation(writes=True),
    "delete_message": Operation(writes=True, optional=True),
    "delete_last_message": Operation(writes=True, optional=True),
    "get_keys": Operation(make_array(STRING), optional=True),
}

ASYNC_NAMES = {name: f"a{name}" for name in _BASE_OPERATIONS} | {"add_message": "async_add_message"}

OPERATIONS = {
    **_BASE_OPERATIONS,
    **{
        ASYNC_NAMES[name]: replace(operation, optional=True, is_async_variant=True)
        for name, operation in _BASE_OPERATIONS.items()
    },
    "add_messages": Operation(writes=True, optional=True),
    "count_messages": Operation(COUNT, optional=True),
    "delete_oldest_messages": Operation(MESSAGES, writes=True, optional=True),
    "archive_oldest_messages": Operation(MESSAGES, writes=True, optional=True),
}

CONTRACT = Contract(
    "llama_index",
    ChatStore,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    encode=encode_messages,
    is_bridged=True,
)

"""LangChain's `BaseChatMessageHistory`."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Protocol

from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.contracts.chat_messages import MESSAGES, ChatMessage, encode_messages


class ChatHistories(Protocol):
    """Each method is the member of that name on the history of `session_id`.

    It raises `NotImplementedError` if the history lacks it, or rejects sync or async calls.
    """

    def messages(self, session_id: str) -> list[ChatMessage]: ...
    def add_message(self, session_id: str, message: ChatMessage) -> None: ...
    def add_messages(self, session_id: str, messages: Sequence[ChatMessage]) -> None: ...
    def add_user_message(self, session_id: str, message: ChatMessage | str) -> None: ...
    def add_ai_message(self, session_id: str, message: ChatMessage | str) -> None: ...
    def clear(self, session_id: str) -> None: ...
    def aget_messages(self, session_id: str) -> list[ChatMessage]: ...
    def aadd_messages(self, session_id: str, messages: Sequence[ChatMessage]) -> None: ...
    def aclear(self, session_id: str) -> None: ...


@cache
def import_messages() -> ModuleType:
    """Return the module that has the message classes, in old releases too."""
    has_core = find_spec("langchain_core") is not None
    return import_module("langchain_core.messages" if has_core else "langchain.schema")


_WRITE = Operation(writes=True, optional=True)
_ASYNC_WRITE = Operation(writes=True, optional=True, is_async_variant=True)

OPERATIONS = {
    "messages": Operation(MESSAGES, optional=True),
    "add_message": _WRITE,
    "add_messages": _WRITE,
    "add_user_message": _WRITE,
    "add_ai_message": _WRITE,
    "clear": _WRITE,
    "aget_messages": Operation(MESSAGES, optional=True, is_async_variant=True),
    "aadd_messages": _ASYNC_WRITE,
    "aclear": _ASYNC_WRITE,
}

CONTRACT = Contract(
    "langchain",
    ChatHistories,
    OPERATIONS,
    Path(__file__).with_name("requirements.md"),
    encode=encode_messages,
    is_bridged=True,
)

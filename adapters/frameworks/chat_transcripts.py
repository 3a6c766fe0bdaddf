"""How a transcript's message is stored in a chat message of LangChain or LlamaIndex.

It goes in `additional_kwargs`, the field for arbitrary data, of a user's message with plain text.
"""

from collections.abc import Callable
from typing import Any

from sessiontck.spec.contracts.transcript import Message


def wrap_messages(message_type: Callable[..., Any], messages: list[Message]) -> list[Any]:
    return [message_type(content="Hello", additional_kwargs={"message": one}) for one in messages]


def unwrap_messages(stored: list[Any], last: int | None = None) -> list[Any]:
    return [one.additional_kwargs.get("message") for one in select_newest(stored, last)]


def select_newest(items: list[Any], last: int | None) -> list[Any]:
    """Neither framework has a tail read."""
    return items if last is None else items[max(len(items) - last, 0) :]

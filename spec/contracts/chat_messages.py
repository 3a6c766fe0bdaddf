"""What the `langchain` and `llama_index` contracts share: messages that are pydantic models."""

from enum import Enum
from typing import Any

from sessiontck.spec.codec import encode_object
from sessiontck.spec.validation import make_array
from sessiontck.spec.values import Json

ChatMessage = Any
"""An instance of the framework's message class, which the kit cannot import for its types."""

MESSAGES = make_array({"type": "object", "required": ["$type"]})

_PACKAGES = ("langchain", "langchain_core", "llama_index")


def encode_messages(value: Any) -> Json:
    """Like `encode_object`, but for pydantic 1 too, and without the fields that are None.

    A store's own subclass of a message or block class is encoded as that class.
    """
    if isinstance(value, Enum):
        return value.value
    if type(value) is list:
        return [encode_messages(item) for item in value]
    if hasattr(type(value), "model_fields") or hasattr(type(value), "__fields__"):
        for base in type(value).__mro__:
            if base.__module__.partition(".")[0] in _PACKAGES:
                fields = {name: encode_messages(one) for name, one in value if one is not None}
                return {"$type": base.__name__, **fields}
    return encode_object(value)

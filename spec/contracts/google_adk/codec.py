"""ADK's pydantic models as JSON, without the many fields that have their default value."""

from enum import Enum
from functools import cache
from typing import Any

from sessiontck.spec.codec import encode_object
from sessiontck.spec.values import Json


def encode_model(value: Any) -> Json:
    """As `encode_object`, but a subclass of one of ADK's models encodes as that model."""
    if isinstance(value, list):
        return [encode_model(item) for item in value]
    if isinstance(value, dict) and all(type(key) is str for key in value):
        return {key: encode_model(item) for key, item in value.items()}
    if not hasattr(type(value), "model_fields"):
        return encode_object(value.value if isinstance(value, Enum) else value)
    class_name, defaults = _describe_class(value.__class__)
    fields = {name: getattr(value, name, default) for name, default in defaults.items()}
    # ADK reads an empty set of `long_running_tool_ids` as it reads None.
    changed = {
        name: encode_model(item)
        for name, item in fields.items()
        if item != defaults[name] and item != set()
    }
    return {"$type": class_name, **changed}


@cache
def _describe_class(model: Any) -> tuple[str, dict[str, Any]]:
    base = next((one for one in model.__mro__ if one.__module__.startswith("google.")), model)
    fields = base.model_fields.items()
    return base.__name__, {name: one.get_default(call_default_factory=True) for name, one in fields}

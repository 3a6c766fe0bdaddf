"""A codec for contracts whose arguments and replies are Python objects."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from sessiontck.spec.values import Json

_SCALARS = frozenset({type(None), str, int, float, bool})
_KEY_TYPES = frozenset({str})


def encode_object(value: Any) -> Json:
    """Encode `value` as JSON to record, validate and compare. Distinct types stay distinct.

    A named tuple, dataclass or pydantic model becomes its fields and a `$type`. Any other value
    that JSON lacks, such as bytes or a datetime, becomes its `repr` and a `$type`.
    """
    if type(value) in _SCALARS:
        return value
    if isinstance(value, list):
        return [item if type(item) in _SCALARS else encode_object(item) for item in value]
    if isinstance(value, Mapping) and _KEY_TYPES.issuperset(map(type, value)):
        return {
            key: item if type(item) in _SCALARS else encode_object(item)
            for key, item in value.items()
        }
    return {"$type": type(value).__name__, **encode_object(_get_fields(value))}


def _get_fields(value: Any) -> dict[str, Any]:
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_fields"):  # Unlike model_dump, this keeps nested models' types.
        return dict(value)
    if isinstance(value, tuple):
        return {"items": list(value)}
    if isinstance(value, Mapping):
        return {repr(key): item for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return {"items": sorted(value, key=repr)}
    return {"repr": repr(value)}

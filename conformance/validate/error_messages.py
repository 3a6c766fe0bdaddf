"""Formats a schema validation error as a short message, however large the value or schema."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sessiontck.spec.text import truncate_text
from sessiontck.spec.values import Json

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}


def format_errors(error: "ValidationError") -> Iterator[str]:
    rule: Any = error.validator_value
    value: Json = error.instance
    schema: Any = error.schema
    match error.validator:
        case "required":
            names = [name for name in rule if name not in value]
            yield from (f"the field {format_value(name)} is missing" for name in names)
        case "additionalProperties":
            known = schema.get("properties", {})
            names = [name for name in value if name not in known]
            yield from (f"the field {format_value(name)} is unknown" for name in names)
        case "type":
            names = [rule] if isinstance(rule, str) else rule
            yield _format_mismatch([_TYPES[name] for name in names], value)
        case "const":
            yield _format_mismatch([format_value(rule)], value)
        case "enum":
            yield _format_mismatch(list(map(format_value, rule)), value)
        case "minimum":
            yield f"must be at least {rule}, not {format_value(value)}"
        case "minLength" | "minItems" if rule == 1:
            yield "must not be empty"
        case "maxItems":
            yield f"may hold {rule} items, not {len(value)}"
        case _:
            # A keyword such as `not` explains nothing, so use the schema's description.
            description = schema.get("description") if isinstance(schema, dict) else None
            reason = description or f"It violates the schema's {error.validator} keyword."
            yield reason[0].lower() + reason[1:].removesuffix(".")


def format_value(value: Json) -> str:
    if isinstance(value, dict | list):
        return _TYPES["object" if isinstance(value, dict) else "array"]
    return truncate_text(json.dumps(value, ensure_ascii=False), 60)


def _format_mismatch(choices: list[str], value: Json) -> str:
    *others, last = choices
    expected = f"{', '.join(others)} or {last}" if others else last
    return f"must be {expected}, not {format_value(value)}"

"""Validates values against the JSON Schemas in `schemas/`.

jsonschema-rs accepts a valid value hundreds of times faster than jsonschema. The latter is
imported only for a value that the former rejects or cannot convert, such as a lone surrogate.
"""

import json
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sessiontck.spec.redaction import redact
from sessiontck.spec.values import Json

if TYPE_CHECKING:
    import jsonschema
    import jsonschema_rs

SCHEMA_DIRECTORY = Path(__file__).with_name("schemas")

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
BOOLEAN: Schema = {"type": "boolean"}
COUNT: Schema = {"type": "integer", "minimum": 0}


def make_ref(name: str) -> Schema:
    """Return a reference to `schemas/<name>.json`."""
    return {"$ref": f"{name}.json"}


def make_array(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def or_null(schema: Schema) -> Schema:
    return {"if": {"type": "null"}, "else": schema}


@cache
def load_schema(file_name: str) -> Schema:
    schema: Schema = json.loads((SCHEMA_DIRECTORY / file_name).read_bytes())
    return schema


class Validator:
    """A schema, compiled on first use. It may refer to any file in `schemas/` by name."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def compile_schema(self) -> None:
        """Compile now rather than on first use."""
        self._fast.is_valid(None)

    def iter_errors(self, value: Json) -> Iterator["jsonschema.ValidationError"]:
        """Yield every schema violation in `value`."""
        try:
            if self._fast.is_valid(value):
                return iter(())
        except ValueError:
            pass
        return self._detailed.iter_errors(value)

    def find_error(self, value: Json) -> str | None:
        """Return the first schema violation in `value` as a path and a short message, or None."""
        if (error := next(self.iter_errors(value), None)) is None:
            return None
        message = redact(error.message)
        if len(message) > 200:
            message = f"{message[:100]} ... {message[-100:]}"
        return f"{error.json_path}: {message}"

    @cached_property
    def _fast(self) -> "jsonschema_rs.Draft202012Validator":
        import jsonschema_rs

        return jsonschema_rs.Draft202012Validator(self.schema, retriever=_retrieve_schema)

    @cached_property
    def _detailed(self) -> "jsonschema.protocols.Validator":
        import jsonschema
        from referencing import Registry, Resource

        files = (path.name for path in SCHEMA_DIRECTORY.glob("*.json"))
        registry: Registry[Any] = Registry().with_resources(
            (name, Resource.from_contents(load_schema(name))) for name in files
        )
        return jsonschema.Draft202012Validator(self.schema, registry=registry)


@cache
def get_validator(name: str) -> Validator:
    """Return the validator of `schemas/<name>.json`."""
    return Validator(make_ref(name))


def _retrieve_schema(uri: str) -> Schema:
    return load_schema(uri.rpartition("/")[2])

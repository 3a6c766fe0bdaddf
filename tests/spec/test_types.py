"""Every contract's TypedDicts match the schemas, field by field."""

import pkgutil
import re
from importlib import import_module
from typing import (
    Any,
    Literal,
    NotRequired,
    TypedDict,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import pytest

from sessiontck.spec import contracts
from sessiontck.spec.registry import load_contract
from sessiontck.spec.validation import SCHEMA_DIRECTORY, load_schema

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}
# Arguments that are never a document of their own.
WITHOUT_SCHEMA = {"Blob", "LeaseOptions"}


def iter_typed_dicts():
    for module_info in pkgutil.iter_modules(contracts.__path__):
        module = import_module(f"{contracts.__name__}.{module_info.name}")
        for name, value in vars(module).items():
            own = is_typeddict(value) and value.__module__ == module.__name__
            if own and name not in WITHOUT_SCHEMA:
                yield pytest.param(value, id=name)


def load_named_schemas():
    """Each schema and each of its `$defs`, with the file to which its references are relative."""
    named = {"touched": (load_contract("rows").operations["touch_session"].reply, "")}
    for path in SCHEMA_DIRECTORY.glob("*.json"):
        schema = load_schema(path.name)
        for name, part in schema.get("$defs", {}).items():
            named.setdefault(name, (part, path.name))
        named[path.stem] = schema, path.name
    return named


def resolve_references(schema, file):
    """Yield `schema` and each schema that it includes by `$ref`."""
    yield schema, file
    if "$ref" in schema:
        name, _, pointer = schema["$ref"].partition("#")
        target = load_schema(name or file)
        for step in pointer.split("/")[1:]:
            target = target[step]
        yield from resolve_references(target, name or file)


def get_schema_shape(schema, file):
    layers = list(resolve_references(schema, file))
    rules = {
        key: (rule, source_file)
        for layer, source_file in reversed(layers)
        for key, rule in layer.items()
    }
    kind = rules.get("type", (None,))[0]
    if "allOf" in rules:
        branches, source_file = rules["allOf"]
        return [get_schema_shape(branch["then"], source_file) for branch in branches]
    if "const" in rules:
        return {"one of": [rules["const"][0]]}
    if "enum" in rules:
        return {"one of": rules["enum"][0]}
    if kind == "array":
        return {"list of": get_schema_shape(*rules.get("items", ({}, file)))}
    if "properties" in rules:
        required = {name for layer, _ in layers for name in layer.get("required", [])}
        return {
            name if name in required else f"{name}?": get_schema_shape(field, source_file)
            for layer, source_file in layers
            for name, field in layer.get("properties", {}).items()
        }
    return kind or "any"


def get_type_shape(hint):
    if hint is Any or isinstance(hint, TypeVar):
        return "any"
    if hint in SCALARS:
        return SCALARS[hint]
    if is_typeddict(hint):
        return {
            name if name in hint.__required_keys__ else f"{name}?": get_type_shape(field)
            for name, field in get_type_hints(hint).items()
        }
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return {"one of": list(arguments)}
    if origin is list:
        return {"list of": get_type_shape(*arguments)}
    return "object" if origin is dict else [get_type_shape(member) for member in arguments]


def shapes_match(typed, defined):
    """Compare shapes. A plain `dict` type matches any open object schema."""
    if typed == "object" and isinstance(defined, dict):
        return not defined.keys() & {"one of", "list of"}
    if isinstance(typed, dict) and isinstance(defined, dict):
        return typed.keys() == defined.keys() and all(
            shapes_match(typed[k], defined[k]) for k in typed
        )
    return typed == defined


@pytest.mark.parametrize("typed_dict", list(iter_typed_dicts()))
def test_type_matches_its_schema(typed_dict):
    name = re.sub(r"(?<!^)(?=[A-Z])", "-", typed_dict.__name__).lower()
    assert name in load_named_schemas(), f"{typed_dict.__name__} needs schemas/{name}.json"
    typed, defined = get_type_shape(typed_dict), get_schema_shape(*load_named_schemas()[name])
    assert shapes_match(typed, defined), (typed, defined)


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": list[Any]},
        {"messages": list[Any], "summary": str},
        {"messages": list[Any], "summary": NotRequired[int]},
        {"messages": list[str], "summary": NotRequired[str]},
        {"messages": dict[str, Any], "summary": NotRequired[str]},
    ],
)
def test_a_type_that_has_drifted_is_noticed(fields):
    drifted = get_type_shape(TypedDict("Context", fields))
    assert not shapes_match(drifted, get_schema_shape(*load_named_schemas()["context"]))

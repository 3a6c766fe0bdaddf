"""`Route`: one operation over HTTP, shared by the client, the server and `openapi.yaml`.

A route's arguments are in the order of the operation's parameters.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sessiontck.spec.contract import Contract
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.validation import BOOLEAN, STRING, Schema, Validator, make_array
from sessiontck.spec.values import Json

ParameterLocation = Literal["path", "query", "header", "body", "field"]
"""The part of a request that holds an argument. A field is a member of a JSON object body."""


@dataclass(frozen=True)
class Argument:
    location: ParameterLocation
    name: str
    schema: Schema
    required: bool = True

    def validate_value(self, value: Json) -> Json:
        """Return `value`, or raise `InvalidInput` if it violates the schema."""
        if problem := self._validator.find_error(value):
            raise InvalidInput(f"{self.name}{problem.removeprefix('$')}")
        return value

    @cached_property
    def _validator(self) -> Validator:
        return Validator(self.schema)


@dataclass(frozen=True)
class Route:
    contract: str
    operation: str
    method: str
    path: str
    arguments: tuple[Argument, ...]
    reply: Schema | None
    """The schema of the 200 response body, or None if success is a 204."""
    absence: bool
    """Whether a 404 of the kind `NotFound` is a result (null, or false) and not an error."""
    writes: bool
    repeatable: bool
    """Whether a second delivery has no effect and the same reply, so that a client may retry."""
    optional: bool

    @cached_property
    def id(self) -> str:
        return f"{self.contract}.{self.operation}"

    @cached_property
    def has_body(self) -> bool:
        return any(argument.location in ("body", "field") for argument in self.arguments)

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.reply or {})


def make_route(
    contract: Contract | None,
    operation: str,
    request: str,
    *others: Argument,
    reply: Schema | None = None,
    repeatable: bool = False,
    optional: bool = False,
) -> Route:
    """Put path arguments before `others`. `reply` defaults to the contract's reply schema."""
    method, path = request.split()
    names = [part.strip("{}") for part in path.split("/") if part.startswith("{")]
    arguments = (*(Argument("path", name, NAME) for name in names), *others)
    writes, absence = method != "GET", False
    if contract:
        definition = contract.operations[operation]
        writes, reply = definition.writes, reply or definition.reply
    if reply == BOOLEAN:
        reply, absence = None, True
    elif reply and "else" in reply:
        reply, absence = reply["else"], True
    repeatable = repeatable or not writes
    name = contract.name if contract else "store"
    return Route(
        name, operation, method, path, arguments, reply, absence, writes, repeatable, optional
    )


def make_body(schema: Schema) -> Argument:
    return Argument("body", "body", schema)


def make_required(location: ParameterLocation, **schemas: Schema) -> list[Argument]:
    return [Argument(location, name, schema) for name, schema in schemas.items()]


def make_optional(location: ParameterLocation, **schemas: Schema) -> list[Argument]:
    return [Argument(location, name, schema, required=False) for name, schema in schemas.items()]


NAME: Schema = {"type": "string", "minLength": 1}
INTEGER: Schema = {"type": "integer"}
POSITIVE: Schema = {"type": "integer", "minimum": 1}
STRINGS = make_array(STRING)

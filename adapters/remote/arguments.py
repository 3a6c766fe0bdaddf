"""Parses a request into the arguments of its route, or raises `InvalidInput`."""

import re
from urllib.parse import parse_qsl, unquote

from starlette.requests import Request

from sessiontck.reference import codec
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.route import Argument, Route
from sessiontck.spec.values import Json

_INTEGER = re.compile("-?[0-9]{1,100}")


def decode_segment(raw: str) -> str:
    try:
        return unquote(raw, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("the path is not percent-encoded UTF-8") from None


def parse_arguments(route: Route, request: Request, body: bytes) -> list[Json]:
    query = _parse_query(request.scope["query_string"])
    value = _decode_body(body) if route.has_body else None
    arguments: list[Json] = []
    for argument in route.arguments:
        if argument.location == "path":
            arguments.append(decode_segment(request.path_params[argument.name]))
        elif argument.location == "body":
            arguments.append(value)  # The store validates it.
        elif argument.location == "header":
            arguments.append(_get_argument(argument, request.headers))
        elif argument.location == "query":
            text = query.get(argument.name, "")
            if argument.schema.get("type") == "integer" and _INTEGER.fullmatch(text):
                query[argument.name] = int(text)
            arguments.append(_get_argument(argument, query))
        elif isinstance(value, dict):
            arguments.append(_get_argument(argument, value))
        else:
            raise InvalidInput("the body must be a JSON object")
    return arguments


def _get_argument(argument: Argument, values: Json) -> Json:
    if argument.name not in values:
        if argument.required:
            raise InvalidInput(f"{argument.name} is required")
        return argument.schema.get("default")
    return argument.validate_value(values[argument.name])


def _parse_query(raw: bytes) -> dict[str, Json]:
    try:
        pairs = parse_qsl(raw.decode(), keep_blank_values=True, errors="strict") if raw else []
    except UnicodeDecodeError:
        raise InvalidInput("the query is not percent-encoded UTF-8") from None
    if len(query := dict(pairs)) < len(pairs):
        raise InvalidInput("the query repeats a parameter")
    return query


def _decode_body(body: bytes) -> Json:
    try:
        return codec.decode(body)
    except Corrupt as error:
        raise InvalidInput(f"the body is not JSON: {error.__cause__}") from None

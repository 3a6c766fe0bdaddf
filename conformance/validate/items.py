"""Splits a file into items: one document, a list, an index of records, or JSON Lines."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import IO, NamedTuple

from sessiontck.spec import jsonlines
from sessiontck.spec.values import Json, JsonPath

_BLANK = b"\xef\xbb\xbf \t\r\n"
_SNIFF_LINE_COUNT = 20


class UnusableInput(Exception):
    """The input cannot be validated."""


class Position(NamedTuple):
    """A line number (None for a multi-line document) and a JSON path within that value."""

    line: int | None = None
    path: JsonPath = ()

    def joinpath(self, *steps: str | int) -> "Position":
        return Position(self.line, self.path + steps)


class Item(NamedTuple):
    position: Position
    value: Json = None
    parse_error: str | None = None
    duplicate_keys: Sequence[JsonPath] = ()


def read_items(stream: IO[bytes], kind: str | None) -> Iterator[Item]:
    """Yield each item to validate. JSON Lines are streamed."""
    documents = _read_documents(stream)
    first = list(islice(documents, 2))
    if len(first) > 1:
        return chain(first, documents)
    value = first[0].value
    if isinstance(value, list):
        return _split_document(first[0], enumerate(value))
    if kind in (None, "record") and _is_index(value):
        return _split_document(first[0], value.items())
    return iter(first)


def _split_document(document: Item, members: Iterable[tuple[str | int, Json]]) -> Iterator[Item]:
    duplicate_keys = defaultdict(list)
    for path in document.duplicate_keys:
        duplicate_keys[path[0]].append(path[1:])
    for key, value in members:
        position = document.position.joinpath(key)
        yield Item(position, value, duplicate_keys=duplicate_keys.get(key, ()))


def _is_index(value: Json) -> bool:
    """Whether this maps session keys to records, as `sessions.json` does."""
    return (
        isinstance(value, dict)
        and value.keys().isdisjoint({"sessionId", "updatedAt", "record", "id", "entryId", "type"})
        and any(isinstance(record, dict) and "sessionId" in record for record in value.values())
    )


def _read_documents(stream: IO[bytes]) -> Iterator[Item]:
    number, head = 0, b""
    while not head.lstrip(_BLANK):
        number += 1
        if not (head := jsonlines.read_document(stream, single_line=True)):
            raise UnusableInput("it is empty")
    try:
        value, duplicate_keys = jsonlines.parse_with_duplicate_keys(head)
    except ValueError:
        yield from _parse_multiline(
            jsonlines.read_document(stream, prefix=head), lines_before=number - 1
        )
    else:
        del head
        yield Item(Position(number), value, duplicate_keys=duplicate_keys)
        yield from _read_line_items(stream, number)


def _parse_multiline(data: bytes, lines_before: int) -> Iterator[Item]:
    """Parse `data` as one multi-line document, or else as JSON Lines with a bad first line."""
    try:
        value, duplicate_keys = jsonlines.parse_with_duplicate_keys(data)
        return iter([Item(Position(), value, duplicate_keys=duplicate_keys)])
    except json.JSONDecodeError as error:
        location = f"line {lines_before + error.lineno}, column {error.colno}"
        reason = f"{jsonlines.describe_syntax_error(error)} ({location})"
    except ValueError as error:
        reason = str(error)
    opens_a_document = BytesIO(data).readline().strip(_BLANK) in (b"{", b"[")
    sample = islice(jsonlines.read_lines(BytesIO(data)), _SNIFF_LINE_COUNT)
    if opens_a_document or not any(isinstance(line.value, dict) for line in sample):
        raise UnusableInput(reason)
    return _read_line_items(BytesIO(data), lines_before)


def _read_line_items(stream: IO[bytes], lines_before: int) -> Iterator[Item]:
    for number, value, parse_error, duplicate_keys in jsonlines.read_lines(stream):
        yield Item(Position(lines_before + number), value, parse_error, duplicate_keys)

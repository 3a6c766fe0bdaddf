"""Reads JSON and JSON Lines, accepting a BOM, CRLF and blank lines, and reporting bad lines."""

import json
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from sessiontck.spec.text import truncate_text
from sessiontck.spec.values import Json, JsonObject, JsonPath

MAX_LINE_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 512 * 2**20

_CHUNK_BYTES = 2**20


class Line(NamedTuple):
    """A line number and the parsed `value`, or the parse error in `problem`."""

    number: int
    value: Json = None
    problem: str | None = None
    duplicate_keys: tuple[JsonPath, ...] = ()


class DocumentTooLarge(ValueError):
    """The input exceeds `MAX_DOCUMENT_BYTES`."""


def parse_json(data: bytes, object_pairs_hook: Callable[..., Json] | None = None) -> Json:
    """Parse one UTF-8 JSON document, with or without a BOM, or raise `ValueError`."""
    decoder = json.JSONDecoder(
        parse_float=_parse_finite, parse_constant=_parse_finite, object_pairs_hook=object_pairs_hook
    )
    try:
        return decoder.decode(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError(f"not UTF-8 at byte {error.start + 1}; save it as UTF-8") from error
    except RecursionError as error:
        raise ValueError("nested too deeply to read") from error


def parse_with_duplicate_keys(data: bytes) -> tuple[Json, tuple[JsonPath, ...]]:
    """Like `parse_json`, plus the path of each duplicate key. Its last value is kept."""
    has_duplicates = False

    def build_object(pairs: list[tuple[str, Json]]) -> JsonObject:
        nonlocal has_duplicates
        if len(members := dict(pairs)) == len(pairs):
            return members
        has_duplicates = True
        return _ObjectWithDuplicates(pairs)

    value = parse_json(data, build_object)
    return value, tuple(_find_duplicate_keys(value)) if has_duplicates else ()


def read_document(stream: IO[bytes], *, prefix: bytes = b"", single_line: bool = False) -> bytes:
    """Read the rest of `stream` or its next line, or raise `DocumentTooLarge` in constant memory.

    The input is measured and then read again: from a temporary file, if `stream` is a pipe.
    `prefix` is the part of the document that the caller has read already.
    """
    if stream.seekable() and not single_line:
        start = stream.tell()
        _check_document_size(len(prefix) + stream.seek(0, os.SEEK_END) - start)
        stream.seek(start)
    read_chunk, size = stream.readline if single_line else stream.read, 0
    with SpooledTemporaryFile(MAX_LINE_BYTES) as spool:
        source = stream if stream.seekable() else spool
        # In chunks, because `read(n)` allocates n bytes however few remain.
        while chunk := read_chunk(_CHUNK_BYTES):
            size += len(chunk)
            _check_document_size(len(prefix) + size)
            if source is spool:
                spool.write(chunk)
            if single_line and chunk.endswith(b"\n"):
                break
        source.seek(-size, os.SEEK_CUR)
        return prefix + source.read(size)


def read_lines(stream: IO[bytes]) -> Iterator[Line]:
    """Yield each non-blank line, holding at most one in memory."""
    number = 0
    while data := stream.readline(MAX_LINE_BYTES + len(b"\r\n")):
        number += 1
        if len(data) > MAX_LINE_BYTES and not data.endswith(b"\n"):
            while (rest := stream.readline(_CHUNK_BYTES)) and not rest.endswith(b"\n"):
                pass
            yield Line(number, problem=f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
        elif data.removeprefix(b"\xef\xbb\xbf").strip():
            yield _parse_line(number, data)


def describe_syntax_error(error: json.JSONDecodeError) -> str:
    if error.msg == "Extra data" and error.doc.endswith("\r", 0, error.pos):
        return "a line ends in CR alone; save the file with LF or CRLF line endings"
    return f"not JSON: {error.msg}"


def describe_duplicate_key(key: str | int) -> str:
    return f"the key {truncate_text(repr(key), 60)} occurs more than once in one object"


def _parse_line(number: int, data: bytes) -> Line:
    try:
        value, duplicate_keys = parse_with_duplicate_keys(data)
    except json.JSONDecodeError as error:
        return Line(number, problem=f"{describe_syntax_error(error)} (column {error.pos + 1})")
    except ValueError as error:
        return Line(number, problem=str(error))
    return Line(number, value, duplicate_keys=duplicate_keys)


def _parse_finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:30]} is not a finite JSON number")
    return number


def _check_document_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        limit = MAX_DOCUMENT_BYTES >> 20
        raise DocumentTooLarge(f"a document is larger than the limit of {limit} MiB")


class _ObjectWithDuplicates(dict[str, Json]):
    def __init__(self, pairs: list[tuple[str, Json]]) -> None:
        super().__init__(pairs)
        key_counts = Counter(key for key, _ in pairs)
        self.duplicate_keys = [key for key, count in key_counts.items() if count > 1]


def _find_duplicate_keys(root: Json) -> Iterator[JsonPath]:
    stack: list[tuple[JsonPath, Json]] = [((), root)]
    while stack:
        path, value = stack.pop()
        if isinstance(value, _ObjectWithDuplicates):
            yield from ((*path, key) for key in value.duplicate_keys)
        members = value.items() if isinstance(value, dict) else enumerate(value)
        children = [((*path, key), item) for key, item in members if isinstance(item, dict | list)]
        stack += reversed(children)

"""Measuring the messages of a large request body without decoding them.

A decoded message can take 25 times the memory of its JSON, so the codec's own check comes too late.
"""

import codecs
import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO, TypeAlias

import msgspec

from sessiontck.reference import codec
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.route import Route

Envelope: TypeAlias = "dict[str, Envelope] | list[Envelope] | None"
"""The JSON around the values that are limited separately. None is such a value."""

_ENTRY: Envelope = {"message": None, "replacement": [None]}
_ENVELOPES: dict[str, Envelope] = {
    "transcript.append": [None],
    "snapshots.save": {"entries": [_ENTRY]},
    "rows.append_entry": {"data": _ENTRY},
    "rows.append_entries": [{"data": _ENTRY}],
    "rows.put_blobs": [{"content": None}],
}

_CHUNK_BYTES = 2**20
_ESCAPE = re.compile(rb'(\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))')
_MAX_ESCAPE_BYTES = len(rb"\u0000")


def check_message_sizes(route: Route, body: IO[bytes], scratch_file: IO[bytes]) -> None:
    """Raise `InvalidInput` if `body` is malformed or holds a value over `codec.MAX_BYTES`."""
    scratch_file.writelines(_compact_json(body))
    scratch_file.flush()
    if scratch_file.tell() <= codec.MAX_BYTES:
        return
    # Each `Raw` is a view of the mapping, which is unmapped when the last of them is freed.
    mapping = mmap.mmap(scratch_file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        document = msgspec.json.decode(mapping, type=msgspec.Raw)
    except msgspec.DecodeError:
        raise InvalidInput("the body is not JSON") from None
    except RecursionError:
        raise InvalidInput("the body is nested too deeply") from None
    path = "messages" if route.id == "transcript.append" else "body"
    _check_size(document, _ENVELOPES.get(route.id), path)


def _check_size(raw: msgspec.Raw, envelope: Envelope, path: str) -> None:
    """Raise `InvalidInput`, naming its path, if a value in `envelope` exceeds the limit."""
    # A string is cheap to decode, and a blob's limit does not count its escapes.
    if (size := len(raw)) <= codec.MAX_BYTES or memoryview(raw)[0] == ord('"'):
        return
    with suppress(msgspec.ValidationError):  # With another shape, `raw` is limited as a whole.
        if isinstance(envelope, list):
            for index, item in enumerate(msgspec.json.decode(raw, type=list[msgspec.Raw])):
                _check_size(item, envelope[0], f"{path}[{index}]")
            return
        if envelope:
            fields = [(name, msgspec.Raw, None) for name in envelope]
            struct = msgspec.json.decode(raw, type=msgspec.defstruct("Members", fields))
            for name in envelope:
                if value := getattr(struct, name):
                    _check_size(value, envelope[name], f"{path}.{name}")
                    size -= len(f'"{name}":,') + len(value)
    if size > codec.MAX_BYTES:
        limit = codec.MAX_BYTES >> 20
        raise InvalidInput(f"{path}: the value is larger than the limit of {limit} MiB")


def _compact_json(body: IO[bytes]) -> Iterator[bytes]:
    """Yield JSON of the same structure and the size that the codec would give it.

    Whitespace between tokens is dropped. Escapes become filler, since msgspec rejects lone
    surrogates and an escaped quote ends no string.
    """
    pending = body.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
    in_string = False
    while chunk := body.read(_CHUNK_BYTES):
        parts = _ESCAPE.split(pending + chunk)
        parts[1::2] = map(_make_filler, parts[1::2])
        chunk = b"".join(parts)
        # A backslash that is left near the end begins an escape that the next chunk completes.
        index = chunk.find(b"\\", -_MAX_ESCAPE_BYTES)
        chunk, pending = (chunk, b"") if index < 0 else (chunk[:index], chunk[index:])
        parts = chunk.split(b'"')
        outside = slice(int(in_string), None, 2)
        parts[outside] = [part.translate(None, b" \t\r\n") for part in parts[outside]]
        in_string ^= len(parts) % 2 == 0
        yield b'"'.join(parts)
    yield pending


@lru_cache(2**16)
def _make_filler(escape: bytes) -> bytes:
    character = json.loads(b'"%s"' % escape)
    is_surrogate = "\ud800" <= character <= "\udfff"  # Half of a 4-byte character.
    return b"_" * (2 if is_surrogate else len(codec.encode(character)) - len('""'))

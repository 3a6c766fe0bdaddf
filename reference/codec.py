"""The built-in stores' codec: every value and id round-trips exactly or is rejected on write."""

import json
import math
import re

import msgspec

from sessiontck.spec import jsonlines
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.values import Json

MAX_ID_LENGTH = 256
MAX_DEPTH = 200
MAX_BYTES = 64 * 2**20

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
# A character that databases reject is prefixed with the nearest valid one, to preserve sort order.
_NEEDS_ESCAPE = re.compile("[\x00\x01\ud7ff-\udfff]")
_ESCAPE = re.compile("[\x01\ud7ff]([0-9a-f]{4})")


def encode(value: Json, *, max_depth: int = MAX_DEPTH, max_bytes: int = MAX_BYTES) -> bytes:
    """Return `value` as UTF-8 JSON with no newline, or raise `InvalidInput`.

    `{}` has depth 1. A caller that wraps messages in an envelope raises the limits to match.
    """
    try:
        budget = _consume_budget([value], max_depth, max_bytes + 1)
    except RecursionError:
        reason = f"the value is nested deeper than the limit of {max_depth}, or contains itself"
        raise InvalidInput(reason) from None
    if budget < 0 or len(data := _serialise_json(value)) > max_bytes:
        raise InvalidInput(f"the value is larger than the limit of {max_bytes / 2**20:g} MiB")
    return data


def decode(data: bytes) -> Json:
    """Return the value that `data` encodes, or raise `Corrupt`."""
    try:
        return _decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        pass  # msgspec rejects lone surrogates, which the standard library can parse.
    except TypeError as error:
        raise Corrupt(f"stored data has type {type(data).__name__}, not JSON bytes") from error
    try:
        return jsonlines.parse_json(data.encode() if isinstance(data, str) else bytes(data))
    except ValueError as error:
        raise Corrupt(f"stored data is not JSON: {error}") from error


def check_id(id: object, label: str = "id") -> str:
    """Return `id` if it is a string of 1 to 256 code points. `label` names it in the error."""
    if not isinstance(id, str):
        raise InvalidInput(f"the {label} must be a string, not {type(id).__name__}")
    if not 0 < len(id) <= MAX_ID_LENGTH:
        raise InvalidInput(f"the {label} must have 1 to {MAX_ID_LENGTH} characters, not {len(id)}")
    return id


def to_key(text: str) -> str:
    """Return `text` with NULs and surrogates escaped. Other text is unchanged.

    Different strings give different keys, and keys sort as their strings do.
    """
    return text if text.isprintable() else _NEEDS_ESCAPE.sub(_escape_character, text)


def from_key(key: str) -> str:
    return key if key.isprintable() else _ESCAPE.sub(lambda match: chr(int(match[1], 16)), key)


def id_to_key(id: object, label: str = "id") -> str:
    return to_key(check_id(id, label))


def _escape_character(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"{chr(1 if code <= 1 else 0xD7FF)}{code:04x}"


def _consume_budget(container: Json, depth: int, budget: int) -> int:
    """Reject non-JSON values, and return `budget` minus the minimum encoded size of `container`.

    msgspec alone would write NaN as null and a set as a list. Stopping at a negative budget
    bounds the work on a value with many references to one large object.
    """
    if depth < 0:
        raise RecursionError
    budget -= len(container)
    if isinstance(container, dict):
        for key in container:
            if type(key) is not str:
                raise InvalidInput(f"a JSON key must be a str, not {type(key).__name__}")
            budget -= len(key)
        container = container.values()
    for item in container:
        item_type = type(item)
        if item_type is str:
            budget -= len(item)
        elif item_type is int or item_type is bool or item is None:
            continue
        elif isinstance(item, (dict, list)):
            if (budget := _consume_budget(item, depth - 1, budget)) < 0:
                break
        elif item_type is not float:
            raise InvalidInput(f"JSON cannot hold a value of type {item_type.__name__}")
        elif not math.isfinite(item):
            raise InvalidInput(f"JSON cannot hold the number {item}")
    return budget


def _serialise_json(value: Json) -> bytes:
    try:
        try:
            return _encode(value)
        except UnicodeEncodeError:
            text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except ValueError as error:
        raise InvalidInput("an integer has more digits than Python will convert") from error
    if _SURROGATE_PAIR.search(text):
        raise InvalidInput("a string holds two surrogates that JSON would join into one character")
    return text.encode("utf-8", "backslashreplace")

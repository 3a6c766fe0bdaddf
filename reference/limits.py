"""Input validation and corruption detection for the built-in stores.

The codec's limits apply to each message, not to the entry or snapshot around it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from sessiontck.reference import codec
from sessiontck.spec.errors import Corrupt, InvalidInput
from sessiontck.spec.validation import get_validator
from sessiontck.spec.values import Json

MAX_RECORD_BYTES = 512 * 2**20
_MAX_RECORD_DEPTH = codec.MAX_DEPTH + 4  # A snapshot, its entries, a compaction, its replacement.


def check_schema(schema: str, value: Json) -> None:
    if problem := get_validator(schema).find_error(value):
        raise InvalidInput(f"not a valid {schema.replace('-', ' ')}: {problem}")


def check_integer(value: object, label: str, *, minimum: int | None = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise InvalidInput(f"{label} must be an integer, not {type(value).__name__}")
    if minimum is not None and value < minimum:
        raise InvalidInput(f"{label} must be at least {minimum}, not {value}")
    return value


def check_list(values: Json, label: str) -> list[Json]:
    """Return `values` as a list. A string is rejected rather than split into characters."""
    if not isinstance(values, list | tuple):
        raise InvalidInput(f"{label} must be a list, not {type(values).__name__}")
    return list(values)


def encode_record(record: Json, parts: Callable[[], Iterable[Json]]) -> bytes:
    """Encode `record`, which may exceed the codec's limits as long as none of its `parts` does."""
    try:
        return codec.encode(record)
    except InvalidInput:
        for part in parts():
            codec.encode(part)
    return codec.encode(record, max_depth=_MAX_RECORD_DEPTH, max_bytes=MAX_RECORD_BYTES)


def split_entry(fields: Json) -> Iterator[Json]:
    """Yield each message of an entry (or of an entry row's data), then its other fields."""
    if isinstance(fields, dict):
        fields = fields.copy()
        yield fields.pop("message", None)
        if isinstance(fields.get("replacement"), list):
            yield from fields.pop("replacement")
    yield fields


def decode_valid(schema: str, data: bytes, label: str) -> Json:
    """Decode `data`, or raise `Corrupt` unless it is JSON that matches `schema`."""
    try:
        value = codec.decode(data)
    except Corrupt as error:
        raise Corrupt(f"{label} is damaged: {error}") from error
    if problem := get_validator(schema).find_error(value):
        raise Corrupt(f"{label} is damaged: {problem}")
    return value


def read_intact(read: Callable[[Json], Json], items: Iterable[Json]) -> list[Json]:
    """Return `read(item)` for each of `items`, skipping those that raise `Corrupt`."""
    values = []
    for item in items:
        with suppress(Corrupt):
            values.append(read(item))
    return values

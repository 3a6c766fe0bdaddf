"""Message size estimates, in UTF-16 code units so that ports to other languages agree."""

import json
from collections.abc import Iterator

from sessiontck.spec.contracts.session import Entry
from sessiontck.spec.values import Json

_compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def estimate_message_content_bytes(message: Json) -> int:
    """Return the length of the text, image data and tool arguments. Other content counts as 0."""
    return sum(_count_code_units(part) for part in _iter_content(message) if isinstance(part, str))


def estimate_bytes(entry: Entry) -> int:
    """Return the estimated size of the messages in `entry`, excluding any summary."""
    if entry["type"] == "message":
        return estimate_message_content_bytes(entry["message"])
    if entry["type"] == "compaction":
        return sum(map(estimate_message_content_bytes, entry.get("replacement", [])))
    return 0


def _iter_content(message: Json) -> Iterator[Json]:
    yield (content := _get_field(message, "content"))
    for block in _filter_objects(content):
        yield block.get("text")
        yield block.get("data")
        yield _get_field(block.get("source"), "data")
        yield _get_field(block.get("image_url"), "url")
        yield from (_compact_json(block[key]) for key in ("arguments", "input") if key in block)
    for call in _filter_objects(_get_field(message, "tool_calls")):
        yield _get_field(call.get("function"), "arguments")


def _get_field(value: Json, key: str) -> Json:
    return value.get(key) if isinstance(value, dict) else None


def _filter_objects(value: Json) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _count_code_units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2

"""Data with a future timestamp is read like any other."""

import time
from datetime import UTC, datetime

from sessiontck.conformance.kit import Case, assert_same_items, check
from sessiontck.conformance.suites.common.support import assert_sessions, assert_tail, try_list_ids
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.values import Json, deep_copy

_OFFSETS_SECONDS = (5 * 60, 90 * 60, 20 * 3600)
_FIELDS = (
    *("timestamp", "timestamp_ms", "timestampMs", "ts", "time", "date", "datetime", "at"),
    *("created", "create_time", "createTime", "event_time", "eventTime"),
    *("created_at", "createdAt", "updated_at", "updatedAt", "sent_at", "sentAt"),
)


def list_future_milliseconds() -> list[int]:
    return [int(time.time() + offset) * 1000 for offset in _OFFSETS_SECONDS]


def _make_future_messages() -> list[Message]:
    """Return a message for each offset and format, with that time in each of `_FIELDS`."""
    messages: list[Message] = []
    for milliseconds in list_future_milliseconds():
        seconds = milliseconds // 1000
        text = datetime.fromtimestamp(seconds, UTC).isoformat()
        local_text = datetime.fromtimestamp(seconds).isoformat()
        values: list[Json] = [seconds, seconds + 0.5, milliseconds, milliseconds * 1000]
        values += [text, text.replace("+00:00", ".000Z"), local_text]
        for value in values:
            times = dict.fromkeys(_FIELDS, value)
            messages.append({"role": "user", "content": "ahead", **times, "metadata": times})
    return deep_copy(messages)


def make_future_entries() -> list[Json]:
    return [
        {"type": "message", "id": f"m{index}", "message": {"content": index}, "timestamp": at}
        | ({"parentId": f"m{index - 1}"} if index else {})
        for index, at in enumerate(list_future_milliseconds())
    ]


def make_future_metadata(entries: list[Json]) -> Json:
    times = {"createdAt": entries[0]["timestamp"], "lastActiveAt": entries[-1]["timestamp"]}
    return times | {"messageCount": len(entries), "compactionCount": 0, "tags": []}


@check("environment.clock", needs=["any_json"])
def future_messages_are_read(case: Case) -> None:
    view, messages = case.open_view(), _make_future_messages()
    view.append("s", deep_copy(messages))
    view = assert_sessions(case, view, {"s": messages})
    assert_tail(view, "s", messages, len(messages) - 1)
    if (ids := try_list_ids(view)) is not None:
        assert_same_items(ids, ["s"], "the listing")

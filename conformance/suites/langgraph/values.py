"""Values and ids in every position, aliasing, and writes that are refused."""

from collections import deque
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

from sessiontck.conformance import sample_values
from sessiontck.conformance.kit import BackendError, Unsupported, check, try_call
from sessiontck.conformance.suites.langgraph.client import (
    APIS,
    OTHER_TASK,
    TASK,
    Client,
    SaverCase,
)
from sessiontck.conformance.suites.langgraph.records import (
    ERROR,
    Record,
    import_name,
    make_config,
    make_record,
)

_PLAIN_VALUES = [
    *(None, True, False, 0, -1, 2**53 - 1, 0.1 + 0.2, 1e-7, "", "7", "null", '{"a": 1}'),
    *("caf\xe9 \U0001f9ea\r\n\u2028'\"\\u0000", [], {}, [None, [0, False], {"": {"a.b": "$c"}}]),
    *(b"", b"text", bytes(range(256)), {"image": [b"\x89PNG\x00"]}),
]
_TYPED_VALUES = {
    "standard-library": [
        *({1, 2}, frozenset("a"), set(), deque([2, 1]), {1: "a", "1": "b"}),
        *(datetime(2026, 1, 2, 3, 4, 5, 6, UTC), datetime(2026, 1, 2), date(2026, 1, 2)),
        *(time(3, 4, tzinfo=timezone(timedelta(hours=2))), timedelta(1, 2, 3)),
        *(UUID(int=7), Decimal("1.10"), float("inf"), 2**63 - 1),
    ],
    "set-of-tuples": [{(1, 2), (3, 4)}],
}
_AWKWARD_TEXTS = {"nul": "a\x00b", "lone-surrogate": "cut \ud83d"}


def _make_messages() -> list[Any]:
    def make_message(kind: str, content: Any, **fields: Any) -> Any:
        return import_name(f"langchain_core.messages:{kind}Message")(content=content, **fields)

    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    return [
        make_message("System", "Be brief.", id="m1"),
        make_message("Human", [{"type": "text", "text": "What is it?"}, image], name="ada"),
        make_message(
            "AI",
            "",
            id="m3",
            tool_calls=[{"id": "c1", "name": "search", "args": {"query": "caf\xe9", "top": 3}}],
            usage_metadata={"input_tokens": 12, "output_tokens": 0, "total_tokens": 12},
            response_metadata={"finish_reason": "tool_calls"},
            additional_kwargs={"refusal": None},
        ),
        make_message("Tool", "no result", tool_call_id="c1", status="error", artifact={"n": [0]}),
        make_message("Remove", "", id="m1"),
    ]


def _put_values(client: Client, values: list[Any]) -> Record:
    channels = {f"c{index}": value for index, value in enumerate(values)}
    record = client.put("t", channels)
    client.put_writes(record, list(channels.items()))
    return record


@check("langgraph.values", each=APIS)
def json_bytes_and_messages_round_trip(case: SaverCase, api: str) -> None:
    client, messages = Client(case, api), _make_messages()
    record = _put_values(client, [*_PLAIN_VALUES, messages, messages[2], {"inner": messages[:2]}])
    client.assert_persisted([record, client.put(record)])


@check("values.sizes", each=APIS, profile="standard")
def large_values_and_many_channels_round_trip(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    large = [sample_values.LARGE["ascii"]()["content"], case.random.randbytes(2**20)]
    client.assert_persisted([_put_values(client, [*large, *([index] for index in range(300))])])


def _put_exactly_or_refuse(case: SaverCase, values: list[Any], *positions: str) -> None:
    client, records = Client(case), list[Record]()
    for value in values:
        for position in positions:
            record = make_record(client.saver, f"t{len(records)}-{position}")
            with suppress(BackendError):
                if position == "write":
                    client.put_writes(record, [("state", value)])
                elif position == "channel":
                    record.checkpoint["channel_values"]["state"] = value
                else:
                    record.metadata |= {"user": value, "nested": {"list": [value]}}
                records.append(client.put_record(record))
    client.reopen()
    for record in records:
        client.assert_tuple(record.config, record)


@check("langgraph.exact-or-refused", each=_TYPED_VALUES)
def typed_values_are_exact_or_refused(case: SaverCase, values: list[Any]) -> None:
    _put_exactly_or_refuse(case, values, "channel", "write")


@check("values.exact-or-refused", each=_AWKWARD_TEXTS)
def awkward_state_is_exact_or_refused(case: SaverCase, text: str) -> None:
    _put_exactly_or_refuse(case, [text, [text]], "channel", "write")


@check("values.exact-or-refused", each=_AWKWARD_TEXTS)
def awkward_metadata_is_exact_or_refused(case: SaverCase, text: str) -> None:
    _put_exactly_or_refuse(case, [text], "metadata")


@check("values.awkward-accepted", each={"metadata": True, "channel": False})
def put_accepts_nul(case: SaverCase, in_metadata: bool) -> None:
    client, text = Client(case), _AWKWARD_TEXTS["nul"]
    record = client.put("t", user=text) if in_metadata else client.put("t", {"state": text})
    client.saver.get_tuple(record.config)


@check("ids.portable", each=APIS)
def keys_do_not_collide_when_joined(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    keys = [("a", ""), ("a", "__empty__"), ("a", "a"), ("a", "A"), ("aa", ""), ("a", "b|c")]
    keys += [key for mark in ":_" for key in ((f"a{mark}b", "c"), ("a", f"b{mark}c"))]
    records = [client.put(thread_id, None, namespace) for thread_id, namespace in keys]
    client.assert_stored(records)


_NAME_GROUPS = {
    "portable": [name for group in sample_values.PORTABLE_IDS.values() for name in group],
    "other": [
        name
        for kind in ("spaces", "wildcards", "url", "quotes", "unicode")
        for name in sample_values.OTHER_IDS[kind]
    ],
}


@check("ids.exact-or-refused", each=_NAME_GROUPS, profile="standard")
def namespaces_and_channels_stay_apart(case: SaverCase, names: list[str]) -> None:
    """Both are made of the names of a graph's nodes, which are any text."""
    client, records = Client(case), []
    accepted: dict[str, list[str]] = {}
    for name in case.iterate_within_budget(dict.fromkeys(filter(None, names)), "awkward names", 8):
        try:
            record = make_record(client.saver, "t", {name: [name]}, name)
            client.put_writes(record, [(name, name)], TASK, f"~__pregel_pull, {name}")
            records.append(client.put_record(record))
            accepted[name] = [name]
        except BackendError:
            if sample_values.is_portable(name):
                raise
    records.append(client.put("u", accepted))
    client.reopen()
    client.assert_stored(records)


def _mutate(value: Any) -> None:
    """Change every list and dict in `value`, in place."""
    if isinstance(value, dict | list | tuple):
        for item in list(value.values() if isinstance(value, dict) else value):
            _mutate(item)
    if isinstance(value, dict):
        value.update(dict.fromkeys([*value, "user"], "mutated"))
    elif isinstance(value, list):
        value.append("mutated")


@check("aliasing.arguments", each=APIS, in_process=True)
def arguments_are_neither_changed_nor_kept(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    parent = client.put("t")
    record = make_record(client.saver, parent, {"a": [{"b": 1}], "c": "text"}, tags=["x"])
    record.writes.append((TASK, "a", [{"b": 2}]))
    arguments, writes = record.make_arguments(), [("a", [{"b": 2}])]
    config, query = record.config, {"step": 0}
    originals = deepcopy((arguments, writes, config, query))
    client.saver.put(*arguments)
    client.saver.put_writes(config, writes, TASK)
    client.saver.get_tuple(config)
    client.saver.list(config, filter=query, before=config)
    case.assert_equal((arguments, writes, config, query), originals, "the arguments")
    case.add_note("the caller mutates every argument")
    _mutate((arguments, writes, config))
    client.assert_stored([parent, record])


@check("aliasing.replies", each=APIS, in_process=True)
def replies_are_copies(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = client.put_thread("t", [""])
    client.put_writes(records[1], [("a", [{"b": 1}])], OTHER_TASK)
    replies = [client.saver.get_tuple(config) for config in (records[0].config, make_config("t"))]
    case.add_note("the caller mutates every reply")
    _mutate([*replies, client.saver.list(make_config("t")), client.saver.get(make_config("t"))])
    client.assert_stored(records)


class _Unserializable:
    def __deepcopy__(self, _memo: object) -> "_Unserializable":
        return self

    def __reduce__(self) -> str:
        raise TypeError("this object cannot be serialized")


_NO_REFUSAL = "the saver accepts an object that cannot be serialized"


@check("writes.refused", each=APIS)
def refused_put_changes_nothing(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = client.put_thread("t", [""])
    child = make_record(client.saver, records[1], {"a": ["refused"], "z": [_Unserializable()]})
    replacement = child.copy(parent_id=records[0].id)
    replacement.checkpoint["id"] = records[1].id
    if try_call(client.saver.put, *child.make_arguments()):
        raise Unsupported(_NO_REFUSAL)
    try_call(client.saver.put, *replacement.make_arguments())
    client.assert_stored(records, [child])
    client.assert_persisted([*records, client.put(records[1], {"a": ["accepted"]})], [child])


@check("writes.refused", each=APIS, needs=["atomic_batch"])
def refused_put_writes_changes_nothing(case: SaverCase, api: str) -> None:
    """A task with some of its writes stored counts as finished, and the rest are lost."""
    client = Client(case, api)
    record = client.put("t")
    client.put_writes(record, [(ERROR, "kept")])
    for writes in ([("a", 1), ("b", _Unserializable())], [(ERROR, _Unserializable())]):
        if try_call(client.saver.put_writes, record.config, writes, TASK):
            raise Unsupported(_NO_REFUSAL)
    client.put_writes(record, [("a", 2)], OTHER_TASK)
    client.assert_persisted([record])

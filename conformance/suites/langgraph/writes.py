"""`put_writes`, and `get_delta_channel_history`, which replays them."""

from typing import Any
from uuid import UUID

from sessiontck.conformance.kit import Inconclusive, Unsupported, Violation, check
from sessiontck.conformance.suites.langgraph.client import (
    APIS,
    OTHER_TASK,
    TASK,
    Client,
    SaverCase,
)
from sessiontck.conformance.suites.langgraph.records import (
    EMPTY,
    ERROR,
    INTERRUPT,
    RESUME,
    SPECIAL_CHANNELS,
    SUBGRAPH,
    Record,
    import_name,
    make_config,
    make_record,
    make_uuid,
)
from sessiontck.spec.contracts.langgraph import Config

_NULL_TASK = str(UUID(int=0))
"""The runtime's task id for the writes of a `Command`."""


@check("langgraph.writes", each=APIS)
def put_writes_belong_to_one_checkpoint(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = [parent := client.put("t")]
    client.assert_stored(records)
    client.put_writes(parent, [("z", 1), ("a", None), ("z", 1), ("m", {"b": [2]})], OTHER_TASK)
    client.assert_stored(records)
    client.put_writes(parent, [("z", 1)], TASK, "~__pregel_pull, agent")
    client.put_writes(parent, [("__no_writes__", None)], _NULL_TASK)
    records += [child := client.put(parent), client.put("t", None, SUBGRAPH)]
    client.assert_stored(records)
    client.put_writes(child, [("z", 2), ("__pregel_tasks", {"node": "tools"})])
    client.put_writes(parent, [("late", 3)], make_uuid(3))
    for _ in client.iterate_handles():
        client.assert_stored(records)


@check("langgraph.writes", each=APIS)
def put_writes_may_precede_put(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    parent = make_record(client.saver, "t")
    child = make_record(client.saver, parent)
    client.put_writes(parent, [("state", 1)])
    client.put_writes(child, [("state", 2)])
    client.assert_stored([client.put_record(parent)], [child])
    client.assert_persisted([parent, client.put_record(child)])


@check("langgraph.writes", each=APIS)
def put_writes_keeps_a_long_batch_in_order(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    record, count = client.put("t"), case.select_by_profile(105, 1100, 3000)
    client.put_writes(record, [(f"c{-index % 7}", -index) for index in range(count)])
    client.reopen()
    client.assert_stored([record])


def _require_write_order(client: Client) -> None:
    import_name("langgraph.checkpoint.base:writes_sort_key")
    if not client.accepts_task_path():
        raise Unsupported("put_writes takes no task_path")


@check("langgraph.writes-order", each=APIS)
def get_tuple_sorts_writes_by_path_task_and_index(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    _require_write_order(client)
    record = client.put("t")
    for number, node in ((2, "b"), (4, "a"), (6, None), (3, "a"), (1, "c"), (5, "B")):
        path = f"~__pregel_pull, {node}" if node else ""
        client.put_writes(record, [("z", number), ("a", number)], make_uuid(number), path)
    expected = [[make_uuid(number), name, number] for number in (6, 5, 3, 4, 2, 1) for name in "za"]
    for _ in client.iterate_handles():
        for config in (record.config, make_config("t")):
            item = client.saver.get_tuple(config)
            case.assert_equal(list(map(list, (item and item.pending_writes) or ())), expected)


@check("langgraph.writes-retry", each=APIS)
def put_writes_can_be_repeated_and_extended(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    record, writes = client.put("t"), [("a", 1), ("b", 2), ("a", 3)]
    client.put_writes(record, writes, OTHER_TASK)
    for count in (2, 2, 3, 3):
        client.saver.put_writes(record.config, writes[:count], _NULL_TASK)
    record.writes += [(_NULL_TASK, *write) for write in writes]
    client.assert_persisted([record])
    client.saver.put_writes(record.config, writes, OTHER_TASK)
    client.assert_stored([record])


@check("langgraph.writes-first-wins", each=APIS)
def put_writes_keeps_the_first_regular_write(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    record = client.put("t")
    client.put_writes(record, [("a", "first"), ("b", "first")])
    client.saver.put_writes(record.config, [("a", "second")], TASK)
    client.saver.put_writes(record.config, [("a", "third"), ("c", "third"), (ERROR, "e")], TASK)
    record.writes.append((TASK, ERROR, "e"))
    client.assert_persisted([record])


@check("langgraph.special-writes", each=APIS)
def put_writes_replaces_special_writes(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    record = client.put("t")
    channels = [
        name
        for name in SPECIAL_CHANNELS
        if name in import_name("langgraph.checkpoint.base:WRITES_IDX_MAP")
    ]
    client.put_writes(record, [("a", 0), *((name, "other") for name in channels)], OTHER_TASK)
    for name in channels:
        client.saver.put_writes(record.config, [(name, b"first")], TASK)
    client.put_writes(record, [("a", 1), ("b", 2)])
    client.saver.get_tuple(record.config)
    for name in channels:
        client.put_writes(record, [(name, ["second", name])])
    client.assert_persisted([record])
    if RESUME in channels:
        record.writes = [
            write
            for write in record.writes
            if write[0] != TASK or write[1] not in (INTERRUPT, RESUME)
        ]
        client.put_writes(record, [(INTERRUPT, ["third"]), (RESUME, ["yes", "no"])])
        client.assert_stored([record])


def _read_delta_history(client: Client, config: Config, channels: list[str]) -> Any:
    """Once the method has answered, `NotImplementedError` is a failure like any other."""
    try:
        return client.saver.get_delta_channel_history(config=config, channels=channels)
    except Inconclusive:
        raise
    except Unsupported:
        raise Violation("get_delta_channel_history raised NotImplementedError") from None


@check("langgraph.delta-history", each=APIS)
def get_delta_channel_history_follows_the_parents(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    client.saver.get_delta_channel_history(config=make_config("t"), channels=["a"])

    def put_step(parent: Record | str, label: str, updates: Any, namespace: str = "") -> Record:
        record = client.put(parent, updates, namespace)
        client.put_writes(record, [("a", f"{label}1"), ("b", label), ("a", f"{label}2"), ("x", 0)])
        return record

    def assert_history(config: Config, **expected: tuple[Any, list[str]]) -> None:
        reply = _read_delta_history(client, config, list(expected))
        actual = {
            name: {**history, "writes": list(map(list, history["writes"]))}
            for name, history in reply.items()
        }
        histories = {
            name: {"writes": [[TASK, name, value] for value in values]}
            | ({} if seed is None else {"seed": seed})
            for name, (seed, values) in expected.items()
        }
        case.assert_equal(actual, histories)

    root = put_step("t", "r", {"a": ["old seed"], "b": EMPTY})
    seeded = put_step(root, "s", {"a": ["seed"], "c": "inline seed"})
    put_step(seeded, "abandoned", {"a": ["abandoned"], "b": ["abandoned"]})
    parent = put_step(seeded, "p", {"a": EMPTY, "c": EMPTY})
    head = put_step(parent, "h", {"a": ["own value"]})
    child = put_step(put_step("t", "n", {"a": ["child"]}, SUBGRAPH), "m", {"a": EMPTY})
    put_step("u", "u", {"a": ["other thread"]})
    for _ in client.iterate_handles():
        for config in (head.config, make_config("t"), make_config("t", None, head.id)):
            a, b = (["seed"], ["s1", "s2", "p1", "p2"]), (None, ["r", "s", "p"])
            assert_history(config, a=a, b=b, c=("inline seed", []), unknown=(None, []))
        assert_history(seeded.config, a=(["old seed"], ["r1", "r2"]))
        assert_history(child.config, a=(["child"], ["n1", "n2"]), b=(None, ["n"]))
        for config in (root.config, make_config("absent"), make_config("u", "", head.id)):
            assert_history(config, a=(None, []))
        assert_history(head.config)


@check("langgraph.delta-history", each=APIS)
def get_delta_channel_history_sorts_parallel_writes(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    _require_write_order(client)
    parent = client.put("t")
    for number, node in ((1, "b"), (3, "a"), (2, "a")):
        client.put_writes(parent, [("log", number)], make_uuid(number), f"~__pregel_pull, {node}")
    reply = client.saver.get_delta_channel_history(
        config=client.put(parent).config, channels=["log"]
    )
    actual = list(map(list, reply.get("log", {}).get("writes", ())))
    case.assert_equal(actual, [[make_uuid(number), "log", number] for number in (2, 3, 1)])

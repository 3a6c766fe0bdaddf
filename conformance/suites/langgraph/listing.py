"""`list`, with each of its arguments."""

from contextlib import suppress
from typing import Any

from sessiontck.conformance.kit import BackendError, Unsupported, assert_same_items, check, require
from sessiontck.conformance.suites.common.corruption import damage_and_reopen, require_damage_hook
from sessiontck.conformance.suites.langgraph.client import APIS, Client, SaverCase
from sessiontck.conformance.suites.langgraph.records import (
    NAMESPACES,
    SUBGRAPH,
    describe_config,
    make_config,
    make_record,
    make_uuid,
)


@check("langgraph.list", each=APIS)
def list_returns_one_namespace_newest_first(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    client.assert_listed(make_config("t"), [])
    records = [client.put(thread, None, name) for name in NAMESPACES for thread in ("t", "t1")]
    records += [client.put(parent) for parent in reversed(records)]
    client.assert_stored(records)
    client.assert_listed(make_config("t", "child"), [])
    client.assert_listed(make_config("t"), records[::11], filter=None, before=None, limit=None)


@check("langgraph.list", each=APIS, profile="standard")
def list_returns_a_long_history(case: SaverCase, api: str) -> None:
    """Longer than a database's page of results, with the only match of a filter at its far end."""
    client = Client(case, api)
    steps = case.iterate_within_budget(
        range(case.select_by_profile(0, 1030, 2100)), "a long thread"
    )
    chain = client.put_chain("t", ({"user": "new" if step > 1 else "old"} for step in steps))
    client.reopen()
    client.assert_tuple(chain[0].config, chain[0])
    client.assert_tuple(make_config("t"), chain[-1])
    client.assert_listed(make_config("t"), chain)
    client.assert_listed(
        make_config("t"), chain[1:-1], before=chain[-1].config, limit=len(chain) - 2
    )
    client.assert_listed(make_config("t"), chain[1:2], filter={"user": "old"}, limit=1)


@check("langgraph.list-paging", each=APIS)
def list_pages_with_before_and_limit(case: SaverCase, api: str) -> None:
    client, thread = Client(case, api), make_config("t")
    chain = client.put_chain("t", [{}] * 6)
    unsaved = make_record(client.saver, "t")
    for _ in range(6):
        chain.append(client.put(chain[-1]))
    client.put("t", None, SUBGRAPH)
    client.put("u")
    client.assert_listed(thread, chain)
    for limit in (1, 2, 11, 12, 13, 2**31 - 1):
        client.assert_listed(thread, chain[-limit:], limit=limit)
    for index in (0, 1, 11):
        client.assert_listed(thread, chain[:index], before=chain[index].config)
    for index in (11, 7, 3):
        page = chain[max(index - 4, 0) : index]
        client.assert_listed(thread, page, before=chain[index].config, limit=4)
    # The checkpoint of a cursor may have been deleted since its page was read.
    client.assert_listed(thread, chain[:6], before=unsaved.config)


@check("langgraph.list-filter", each=APIS)
def list_filters_by_metadata(case: SaverCase, api: str) -> None:
    client, thread = Client(case, api), make_config("t")
    entries: list[dict[str, Any]] = [
        {"user": "ada", "score": 7, "is_final": True},
        {"user": "Ada", "score": "7", "is_final": False},
        {"user": "ada", "score": 0, "run_id": make_uuid(7)},
        {"user": "ada lovelace", "score": 7.5, "source": "update"},
        {"user": "", "score": 70, "reviewer": "ada"},
        {"user": "o'n\xe9il \"%_*\\", "nested": {"user": "ada"}},
        {},
    ]
    chain = client.put_chain("t", entries)
    client.put_writes(chain[2], [("state", 1)])
    client.put("t", None, SUBGRAPH, **entries[0])
    client.put("u", **entries[0])
    queries: list[tuple[dict[str, Any], list[int]]] = [
        *(({"user": "ada"}, [0, 2]), ({"user": ""}, [4]), ({"user": entries[5]["user"]}, [5])),
        *(
            ({"user": "ad"}, []),
            ({"user": "a%"}, []),
            ({"user": "a*"}, []),
            ({"absent": "ada"}, []),
        ),
        *(({"score": 7}, [0]), ({"score": "7"}, [1]), ({"score": 0}, [2]), ({"score": 7.5}, [3])),
        *(({"is_final": True}, [0]), ({"is_final": False}, [1]), ({"run_id": make_uuid(7)}, [2])),
        *(({"step": -1}, [0]), ({"step": 0}, [1]), ({"step": 1}, [2]), ({"source": "input"}, [0])),
        ({"user": "ada", "source": "loop"}, [2]),
        ({"source": "loop", "user": "ada", "score": 7}, []),
        ({}, list(range(7))),
    ]
    for query, indexes in queries:
        client.assert_listed(thread, [chain[index] for index in indexes], filter=query)
    client.reopen()
    client.assert_listed(thread, chain[2:3], filter={"user": "ada"}, limit=1)
    client.assert_listed(thread, chain[0:3:2], filter={"user": "ada"}, limit=2)
    client.assert_listed(thread, chain[:1], filter={"user": "ada"}, before=chain[2].config)
    query = {"source": "loop"}
    client.assert_listed(thread, chain[2:3], filter=query, before=chain[4].config, limit=1)


@check("langgraph.list-filter", each=APIS)
def list_takes_filter_keys_literally(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    client.put_chain("t", [{"user": "ada"}, {"user": "bob"}])
    client.put("u", user="ada")
    for key in ("x') OR 1=1 OR ('", "x') IS NULL OR json_extract('{}', '$.x", "x' OR '1'='1", "*"):
        with suppress(BackendError):
            client.assert_listed(make_config("t"), [], filter={key: "ada"})
    with suppress(BackendError):
        client.assert_listed(make_config("t"), [], filter={"user": {"$ne": "ada"}})


@check("langgraph.list-nested-filter", each=APIS)
def list_filters_by_lists_and_objects(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    values = [["a", "b"], ["c"], {"a": 1, "b": {"c": 2}}, {"a": 2}, ["caf\xe9"]]
    chain = client.put_chain("t", [{"tags": value} for value in values])
    for record, value in zip(chain, values, strict=True):
        client.assert_listed(make_config("t"), [record], filter={"tags": value})


@check("langgraph.list-scope", each=APIS)
def list_follows_the_keys_of_the_config(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = client.put_thread("t")
    client.put("u")
    client.assert_listed(make_config("t", None), records, is_ordered=False)
    for record in records[:4]:
        client.assert_listed(record.config, [record])
    count = len(client.saver.list(make_config("t", None), limit=3))
    require(count == 3, f"list returned {count} of 6 checkpoints in 3 namespaces with limit=3")


@check("langgraph.list-scope", each=APIS)
def list_without_a_config_covers_every_thread(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = [client.put("t", user="ada"), client.put("u", None, SUBGRAPH, user="ada")]
    records.append(client.put("v", user="bob"))

    def list_configs(**query: Any) -> list[Any]:
        return [describe_config(item.config) for item in client.saver.list(None, **query)]

    listed = []
    with suppress(BackendError):
        listed = list_configs()
    if not listed:
        raise Unsupported("the saver does not support list(None), which is optional")
    expected = [describe_config(record.config) for record in records]
    assert_same_items(listed, expected)
    assert_same_items(list_configs(filter={"user": "ada"}), expected[:2])


@check("langgraph.list-damage", each=APIS)
def list_fills_the_limit_or_raises_over_damage(case: SaverCase, api: str) -> None:
    require_damage_hook(case)
    client = Client(case, api)
    client.put_chain("t", [{}] * 6)
    client = Client(case, api, damage_and_reopen(case, client.store, "t"))
    with suppress(BackendError):
        readable = [item.checkpoint["id"] for item in client.saver.list(make_config("t"))]
        for limit in range(1, 7):
            page = client.saver.list(make_config("t"), limit=limit)
            case.assert_equal([item.checkpoint["id"] for item in page], readable[:limit])

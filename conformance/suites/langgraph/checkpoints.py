"""`put`, `get_tuple`, `get` and `get_next_version`."""

from typing import Any

from sessiontck.conformance.kit import check, require
from sessiontck.conformance.suites.langgraph.client import APIS, Client, SaverCase
from sessiontck.conformance.suites.langgraph.records import (
    EMPTY,
    NAMESPACES,
    SUBGRAPH,
    Record,
    import_name,
    make_config,
    make_record,
    make_uuid,
    select_fields,
)


@check("langgraph.put", each=APIS)
def put_keeps_every_field(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    first = make_record(client.saver, "t", {})
    first.checkpoint |= select_fields({"versions_seen": {}, "updated_channels": None})
    client.put_record(first)
    custom: Any = {"user": "Zo\xeb \U0001f9ea", "score": 0.5, "is_draft": False, "reviewer": None}
    nested: Any = {
        "tags": ["b", "a"],
        "limits": {"tokens": [0, {"max": 2**40}]},
        "note": "n" * 70_000,
    }
    second = client.put(first, {"a": [1], "b": "text"}, run_id=make_uuid(7), **custom)
    third = make_record(client.saver, second, {"b": {"c": 1}}, source="update", **nested)
    third.checkpoint["versions_seen"] |= {"tools": third.new_versions, "__interrupt__": {}}
    client.put_record(third)
    child = client.put("t", None, SUBGRAPH, source="fork", parents={"": third.id})
    for _ in client.iterate_handles():
        client.assert_stored([first, second, third, child])
    for config, record in ((second.config, second), (make_config("t"), third)):
        case.assert_equal(select_fields(client.saver.get(config) or {}), record.checkpoint)
    case.assert_equal(client.saver.get(make_config("absent")), None)


@check("langgraph.put", each=APIS)
def put_keeps_the_format_version(case: SaverCase, api: str) -> None:
    """The runtime migrates a checkpoint according to its `v`."""
    client = Client(case, api)
    records: list[Record] = []
    for version in (1, 2):
        records.append(make_record(client.saver, records[-1] if records else "t"))
        records[-1].checkpoint["v"] = version
        client.put_record(records[-1])
    client.assert_stored(records)


@check("langgraph.channels", each=APIS)
def put_keeps_changed_and_unchanged_channels(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = [client.put("t", {"constant": ["c"], "text": "t", "a": [1], "branch:to:x": None})]
    steps: list[dict[str, Any]] = [
        {"a": [1, 2]},
        {"added": {"b": 1}, "branch:to:x": EMPTY},
        {},
        {"a": EMPTY, "text": ["no longer a string"], "added": "no longer an object"},
        {"a": [], "text": EMPTY},
    ]
    for updates in steps:
        records.append(client.put(records[-1], updates))
    client.reopen()
    last = make_record(client.saver, records[-1], {"a": [3]})
    del last.checkpoint["channel_values"]["added"], last.checkpoint["channel_versions"]["added"]
    client.assert_persisted([*records, client.put_record(last)])


@check("langgraph.parents", each=APIS)
def put_forks_from_any_checkpoint(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    root = client.put("t", {"a": ["root"], "b": ["root"]})
    left = client.put(root, {"a": ["left"]})
    left_child = client.put(left, {"b": ["left child"]})
    right = client.put(root, {"a": ["right"]}, source="fork")
    client.assert_tuple(make_config("t"), right)
    records = [root, left, left_child, right, client.put(right, {"c": ["right child"]})]
    client.assert_persisted([*records, client.put("t", {"d": ["second root"]})])


@check("langgraph.latest", each=APIS)
def get_tuple_returns_the_greatest_id(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = [client.put("t")]
    for step, year in ((9, 2031), (5, 2029), (5, 2029), (2, 2027)):
        records.append(make_record(client.saver, records[0], {f"c{len(records)}": [1]}, step=step))
        records[-1].checkpoint["ts"] = f"{year}-01-01T00:00:00.123456+00:00"
    for index, latest in ((1, 1), (2, 2), (4, 4), (3, 4)):
        client.put_record(records[index])
        client.assert_tuple(make_config("t"), records[latest])
    client.assert_persisted(records)
    client.assert_listed(make_config("t"), records[1:3], before=records[3].config, limit=2)


@check("langgraph.latest", each=APIS)
def get_tuple_matches_every_key_of_the_config(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    client.assert_tuple(make_config("t"), None)
    unsaved = make_record(client.saver, "t")
    root, child = client.put("t"), client.put("t", None, SUBGRAPH)
    other = client.put("u", None, SUBGRAPH)
    client.put_writes(root, [("state", 1)])
    for config in (
        *(unsaved.config, make_record(client.saver, "t").config, make_config("u")),
        *(make_config("absent"), make_config("absent", "", root.id), make_config("t", "child")),
        *(make_config("t", "", child.id), make_config("t", SUBGRAPH, root.id)),
        make_config("t", SUBGRAPH, other.id),
    ):
        client.assert_tuple(config, None)
    # `get_state` passes on the caller's config, which need not have a namespace.
    client.assert_tuple(make_config("t", None), root)
    client.assert_tuple(make_config("t", None, root.id), root)
    client.assert_tuple(
        {"configurable": root.config["configurable"] | {"checkpoint_id": None}}, root
    )
    client.assert_stored([root, child, other, client.put_record(unsaved)])


@check("langgraph.isolation", each=APIS)
def put_separates_threads_and_namespaces(case: SaverCase, api: str) -> None:
    """The checkpoint id, channel, version and task id are equal, so only the rest can differ."""
    client = Client(case, api)
    template, records = make_record(client.saver, "t"), []
    for thread_id in ("t", "u"):
        for namespace in NAMESPACES:
            record = template.copy(thread_id=thread_id, namespace=namespace)
            record.checkpoint["channel_values"]["state"] = [thread_id, namespace]
            record.metadata["user"] = f"{thread_id} {namespace}"
            records.append(client.put_record(record))
            client.put_writes(record, [("state", [namespace, thread_id])])
    client.assert_persisted(records)


@check("langgraph.put-retry", each=APIS)
def put_can_be_repeated(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    records = client.put_thread("t", [""])
    for record in reversed(records):
        client.put_record(record)
    client.assert_persisted(records)


@check("langgraph.put-replace", each=APIS)
def put_replaces_a_stored_checkpoint(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    parent = client.put("t")
    old = client.put(parent, user="old")
    client.assert_stored([parent, old])
    new = make_record(client.saver, old, source="update")
    new.parent_id, new.checkpoint["id"] = parent.id, old.id
    client.assert_persisted([parent, client.put_record(new)])
    client.assert_listed(make_config("t"), [], filter={"user": "old"})


@check("langgraph.config-metadata", each=APIS)
def put_merges_the_metadata_of_the_config(case: SaverCase, api: str) -> None:
    import_name("langgraph.checkpoint.base:get_checkpoint_metadata")
    client = Client(case, api)
    record = make_record(client.saver, "t")
    config, *arguments = record.make_arguments()
    config["configurable"]["user"] = "ada"
    config["metadata"] = {"run_id": make_uuid(7), "attempt": 2, "step": 99}
    client.saver.put(config, *arguments)
    record.metadata |= {"user": "ada", "run_id": make_uuid(7), "attempt": 2}
    client.assert_stored([record])
    client.assert_listed(make_config("t"), [record], filter={"user": "ada"})


@check("langgraph.versions")
def get_next_version_increases(case: SaverCase) -> None:
    saver = case.open()
    current: Any = saver.get_next_version(None, None)
    # The runtime takes the type's empty value for "never seen".
    require(current > type(current)(), f"the first version is {current!r}, which is not positive")
    for _ in range(case.select_by_profile(110, 1100, 11_000)):
        previous, current = current, saver.get_next_version(current, None)
        is_greater = isinstance(current, str) == isinstance(previous, str) and current > previous
        require(is_greater, f"the version after {previous!r} is {current!r}, which is not greater")


@check("langgraph.both-apis")
def sync_and_async_methods_share_their_data(case: SaverCase) -> None:
    store = case.open()
    clients = [Client(case, api, store) for api in APIS]
    records = [clients[0].put("t")]
    for writer, reader in (clients, clients[::-1]):
        reader.assert_stored(records)
        records.append(writer.put(records[-1]))
        reader.assert_stored(records)
        writer.put_writes(records[-1], [("state", 1)])
        reader.assert_stored(records)
    for writer, reader in (clients, clients[::-1]):
        record = reader.put("deleted")
        reader.assert_stored([record])
        if writer.try_optional("delete_thread", "deleted"):
            reader.assert_stored([], [record])
        else:
            break


@check("handles.shared", needs=["shared"], each=APIS)
def writes_of_another_saver_are_visible(case: SaverCase, api: str) -> None:
    reader, writer = Client(case, api), Client(case, api)
    records = [make_record(writer.saver, "t")]
    reader.assert_stored([], records)
    writer.put_record(records[0])
    for _ in range(2):
        reader.assert_stored(records)
        writer.put_writes(records[-1], [("state", len(records))])
        reader.assert_stored(records)
        records.append(writer.put(records[-1]))
        writer.assert_stored(records)
        reader, writer = writer, reader
    reader.assert_stored(records)
    if writer.try_optional("delete_thread", "t"):
        reader.assert_stored([], records)
        writer.assert_stored([reader.put_record(records[0].copy(writes=[]))])

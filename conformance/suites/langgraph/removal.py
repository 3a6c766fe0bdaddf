"""The optional operations: `delete_thread`, `copy_thread`, `prune` and `delete_for_runs`."""

from collections.abc import Sequence
from contextlib import suppress

from sessiontck.conformance.kit import BackendError, check, try_call
from sessiontck.conformance.suites.langgraph.client import APIS, OTHER_TASK, Client, SaverCase
from sessiontck.conformance.suites.langgraph.records import (
    INTERRUPT,
    NAMESPACES,
    SUBGRAPH,
    Record,
    make_config,
    make_record,
    make_uuid,
)


def _assert_no_remains(client: Client, deleted: Sequence[Record]) -> None:
    """Put the same ids and versions again: a write or a channel value that was left shows."""
    records = [record.copy(writes=[]) for record in deleted]
    for record in records:
        values = record.checkpoint["channel_values"]
        record.checkpoint["channel_values"] = {name: ["new", name] for name in values}
        client.put_record(record)
    client.assert_stored(records)


def _find_parent_id(client: Client, record: Record) -> str | None:
    """A checkpoint whose parent was removed may still name it, or an ancestor, or none."""
    item = client.saver.get_tuple(record.config)
    config = item.parent_config if item else None
    return config["configurable"]["checkpoint_id"] if config else None


@check("langgraph.delete-thread", each=APIS)
def delete_thread_removes_one_whole_thread(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    client.put("setup")
    client.saver.delete_thread("t_")
    deleted = client.put_thread("t_")
    client.put_writes(deleted[1], [(INTERRUPT, ["question"])])
    unsaved = make_record(client.saver, deleted[1])
    client.put_writes(unsaved, [("state", "its checkpoint was never stored")])
    kept = [record for name in ("t1", "t_:1", "T_") for record in client.put_thread(name, [""])]
    client.assert_stored(deleted)
    for thread_id in ("t_", "t_", "t", "absent"):
        client.saver.delete_thread(thread_id.encode().decode())  # Equal, but another object.
    client.assert_stored([], deleted)
    client.reopen()
    client.assert_stored(kept, deleted)
    _assert_no_remains(client, [*deleted, unsaved])
    client.saver.delete_thread("t_")
    # A channel that has a version and no value shows any value that is left under that version.
    record = deleted[0].copy(writes=[], new_versions={})
    record.checkpoint["channel_values"] = {}
    with suppress(BackendError):
        client.assert_tuple(record.config, client.put_record(record))


@check("langgraph.delete-thread", each=APIS)
def delete_thread_may_be_the_first_call(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    client.saver.delete_thread("t")
    record = client.put("t")
    client.reopen()
    client.saver.delete_thread("t")
    client.reopen()
    client.assert_stored([], [record])


@check("langgraph.copy-thread", each=APIS)
def copy_thread_makes_an_independent_copy(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    other = client.put("t1")
    client.put("s")
    client.saver.copy_thread("t1", "u1")
    source = client.put_thread("t")
    source.append(client.put(source[0], source="fork", user="ada", run_id=make_uuid(7)))
    client.put_writes(source[1], [("z", 1), ("a", b"2"), (INTERRUPT, ["question"])], OTHER_TASK)
    copies = [record.copy(thread_id="u") for record in source]
    client.assert_stored([], copies)
    client.saver.copy_thread("t", "u")
    try_call(client.saver.copy_thread, "absent", "v")
    client.assert_persisted([*source, *copies, other, other.copy(thread_id="u1")])
    client.assert_listed(make_config("v"), [])
    for number, records in enumerate((source, copies), 3):
        client.put_writes(records[1], [("state", number)], make_uuid(number))
        records.append(client.put(records[1]))
    client.assert_stored([*source, *copies])
    if client.try_optional("delete_thread", "t"):
        client.assert_stored(copies, source)


@check("langgraph.copy-thread", each=APIS)
def copy_thread_keeps_the_order_of_writes(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    record = client.put("t")
    for number, node in ((2, "b"), (3, "a"), (1, "c")):
        client.put_writes(record, [("log", node)], make_uuid(number), f"~__pregel_pull, {node}")
    client.saver.copy_thread("t", "u")
    source, copy = (client.saver.get_tuple(make_config(thread_id)) for thread_id in "tu")
    case.assert_equal(copy and copy.pending_writes, source and source.pending_writes)


@check("langgraph.prune", each=APIS)
def prune_keeps_the_latest_of_each_namespace(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    other = client.put_thread("t1", [""])
    client.saver.prune([])
    records = client.put_thread("t") + client.put_thread("u", [""]) + client.put_thread("v", [""])
    kept, deleted = records[1::2], records[::2]
    deleted.append(kept.pop(0))
    kept.append(client.put(deleted[-1]))
    client.assert_stored(records + kept[-1:])
    client.saver.prune(["t", "absent", "u"], strategy="keep_latest")
    client.saver.prune(["t", "v"])
    for record in kept:
        record.parent_id = _find_parent_id(client, record)
    client.assert_persisted([*kept, *other], deleted)
    client.assert_stored([kept[-1], client.put(kept[-1])])
    client.assert_tuple(deleted[0].config, client.put_record(deleted[0].copy(writes=[])))


@check("langgraph.prune", each=APIS)
def prune_deletes_whole_threads(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    other = client.put_thread("t1", [""])
    client.saver.prune([], strategy="delete")
    deleted = client.put_thread("t", NAMESPACES[:2]) + client.put_thread("u", [""])
    client.assert_stored(deleted)
    client.saver.prune(["t", "absent", "u"], strategy="delete")
    client.assert_persisted(other, deleted)
    _assert_no_remains(client, deleted)


@check("langgraph.delete-for-runs", each=APIS)
def delete_for_runs_removes_only_those_runs(case: SaverCase, api: str) -> None:
    client = Client(case, api)
    kept = [client.put("t", {"inherited": ["no run"]})]
    client.saver.delete_for_runs([])
    first, second, third, absent = map(make_uuid, range(1, 5))
    deleted = [client.put(kept[0], {"orphaned": ["first run"]}, run_id=first)]
    kept.append(client.put(deleted[0], run_id=second, user=first))
    deleted.append(client.put(kept[1], run_id=third))
    deleted.append(client.put(deleted[1], run_id=third))
    deleted += [client.put("t", None, SUBGRAPH, run_id=first), client.put("u", run_id=third)]
    for record in (*kept, *deleted):
        client.put_writes(record, [("state", record.id)])
    for run_ids in ([], [absent]):
        client.saver.delete_for_runs(run_ids)
    client.assert_stored([*kept, *deleted])
    client.saver.delete_for_runs([first, absent, third])
    kept[1].parent_id = _find_parent_id(client, kept[1])
    client.assert_persisted(kept, deleted)
    for record in deleted:
        client.assert_tuple(record.config, client.put_record(record.copy(writes=[])))

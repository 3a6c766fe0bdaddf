"""A saver as a pure model. Checkpoints are in the form of `describe_tuple`."""

from collections.abc import Callable, Hashable
from copy import deepcopy
from typing import Any, NamedTuple

from sessiontck.conformance.suites.langgraph.records import (
    SPECIAL_CHANNELS,
    describe_tuple,
    make_config,
    sort_writes,
)
from sessiontck.reference.models.base import Model, Operation, expect
from sessiontck.spec.contracts.langgraph import Saver
from sessiontck.spec.values import Json

Key = tuple[str, str, str]
"""A thread id, a namespace and a checkpoint id."""


class Tables(NamedTuple):
    checkpoints: dict[Key, Json]
    writes: dict[Key, dict[tuple[str, int | str], Json]]
    """By task id and index. A special channel has its name in place of an index."""


class SaverModel(Model[Tables]):
    """The first argument of an operation is its thread id, if it has only one."""

    initial_state = Tables({}, {})
    read_only = ("get_next_version", "get_tuple", "list")

    def get_partition_key(self, operation: Operation) -> Hashable:
        """For races, which use no operation on several threads."""
        return str(operation.arguments[0])

    def get_next_version(self, state: Tables, operation: Operation) -> None:
        """Any version is valid here: `put` is given it."""

    def put(self, state: Tables, _: Operation, thread_id: str, item: Json) -> Tables:
        return Tables(state.checkpoints | {tuple(item["config"]): item}, state.writes)

    def put_writes(
        self, state: Tables, _: Operation, thread_id: str, key: Json, task_id: str, writes: Json
    ) -> Tables:
        stored = dict(state.writes.get(tuple(key), {}))
        for index, (channel, value) in enumerate(writes):
            slot = channel if channel in SPECIAL_CHANNELS else index
            stored[task_id, slot] = [task_id, channel, value]
        return Tables(state.checkpoints, state.writes | {tuple(key): stored})

    def get_tuple(
        self, state: Tables, operation: Operation, thread_id: str, namespace: str, id: str | None
    ) -> None:
        keys = [key for key in list_keys(state, thread_id, namespace) if id in (None, key[2])]
        expect(operation.result, _load_tuple(state, keys[0]) if keys else None)

    def delete_thread(self, state: Tables, _: Operation, thread_id: str) -> Tables:
        return _delete_keys(state, lambda key: key[0] == thread_id)

    def copy_thread(self, state: Tables, _: Operation, source: str, target: str) -> Tables:
        checkpoints, writes = dict(state.checkpoints), dict(state.writes)
        for key, item in state.checkpoints.items():
            if key[0] == source:
                copy, parent = (target, key[1], key[2]), item["parent_config"]
                configs = {"config": [*copy], "parent_config": parent and [target, *parent[1:]]}
                checkpoints[copy], writes[copy] = item | configs, writes.get(key, {})
        return Tables(checkpoints, writes)

    def prune(self, state: Tables, _: Operation, thread_ids: Json, strategy: str) -> Tables:
        """Only `"delete"`: `"keep_latest"` leaves the survivors' parents unspecified."""
        return _delete_keys(state, lambda key: key[0] in thread_ids)

    def delete_for_runs(self, state: Tables, _: Operation, run_ids: Json) -> Tables:
        items = state.checkpoints.items()
        keys = {key for key, item in items if item["metadata"].get("run_id") in run_ids}
        return _delete_keys(state, keys.__contains__)

    def list(
        self, state: Tables, operation: Operation, thread_id: str, namespace: str, query: Json
    ) -> None:
        items = [
            _load_tuple(state, key)
            for key in list_keys(state, thread_id, namespace)
            if "before" not in query or key[2] < query["before"]["configurable"]["checkpoint_id"]
            if query.get("filter", {}).items() <= state.checkpoints[key]["metadata"].items()
        ]
        expect(operation.result, items[: query.get("limit")])


def list_keys(state: Tables, thread_id: str, namespace: str) -> list[Key]:
    """The checkpoints of a namespace, newest first."""
    return sorted(key for key in state.checkpoints if key[:2] == (thread_id, namespace))[::-1]


def _load_tuple(state: Tables, key: Key) -> Any:
    writes = sort_writes(state.writes.get(key, {}).values())
    return state.checkpoints[key] | {"pending_writes": writes}


def _delete_keys(state: Tables, is_deleted: Callable[[Key], bool]) -> Tables:
    return Tables(
        {key: item for key, item in state.checkpoints.items() if not is_deleted(key)},
        {key: item for key, item in state.writes.items() if not is_deleted(key)},
    )


def read_tuple(saver: Saver, thread_id: str, namespace: str, id: str | None) -> Json:
    """The result of the model's `get_tuple`, from a real saver."""
    return describe_tuple(saver.get_tuple(make_config(thread_id, namespace, id)))


def read_list(saver: Saver, thread_id: str, namespace: str, query: Json) -> Json:
    """The result of the model's `list`, from a real saver."""
    items = saver.list(make_config(thread_id, namespace), **deepcopy(query))
    return [describe_tuple(item) for item in items]

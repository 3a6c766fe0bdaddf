"""Checkpoints, forks, writes and deletions on a few threads and namespaces."""

from copy import deepcopy
from typing import Any

from sessiontck.conformance.fuzz.arguments import (
    FLAG,
    NUMBER,
    ORDINARY_MESSAGE,
    PORTABLE_ID,
    object_of,
    one_of,
)
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.langgraph.model import (
    Key,
    SaverModel,
    Tables,
    list_keys,
    read_list,
    read_tuple,
)
from sessiontck.conformance.suites.langgraph.records import (
    EMPTY,
    INTERRUPT,
    SUBGRAPH,
    Record,
    make_config,
    make_record,
    make_uuid,
)
from sessiontck.spec.values import Json

_NAMESPACE = one_of("", "", "", SUBGRAPH)
_AGE = one_of(0, 0, 0, 1, 2, 5)
"""The index of a checkpoint in its namespace, from the newest."""
_USER = one_of("ada", "bob")
_QUERY = object_of({}, limit=one_of(1, 2, 3), filter=object_of({"user": _USER}), before=_AGE)


class SaverWorkload(Workload[Tables]):
    STATES = ("a fork", "a repeated write", "a copied thread")

    delete_thread = action(3, PORTABLE_ID, essential=True)
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> SaverModel:
        # `langgraph.delete-thread` covers a lazy setup that one method omits.
        store.get_tuple(make_config("absent"))
        return SaverModel()

    def _find_key(self, thread_id: str, namespace: str, age: int) -> Key | None:
        keys = list_keys(self.state, thread_id, namespace)
        return keys[age % len(keys)] if keys else None

    @action(
        16, PORTABLE_ID, _NAMESPACE, _AGE, one_of(*"abc"), ORDINARY_MESSAGE, _USER, essential=True
    )
    def put(
        self, thread_id: str, namespace: str, age: int, channel: str, value: Json, user: str
    ) -> Calls:
        parent: Record | str = thread_id
        if key := self._find_key(thread_id, namespace, age):
            item = self.state.checkpoints[key]
            parent = Record(thread_id, namespace, None, item["checkpoint"], item["metadata"], {})
            self.count_state("a fork", key != self._find_key(thread_id, namespace, 0))
        updates = {channel: value, "trigger": EMPTY if self.step_number % 2 else None}
        run_id, records = make_uuid(self.step_number), []
        yield make_call(
            "get_next_version",
            via=lambda saver: records.append(
                make_record(saver, parent, updates, namespace, user=user, run_id=run_id)
            ),
        )
        arguments = records[0].make_arguments()
        yield make_call("put", thread_id, records[0].describe(), via=lambda s: s.put(*arguments))

    @action(10, PORTABLE_ID, _NAMESPACE, _AGE, one_of(1, 2, 3), NUMBER, essential=True)
    def put_writes(self, thread_id: str, namespace: str, age: int, task: int, count: int) -> Calls:
        """With `count` 0, a special write. A repeated regular write has the same value."""
        if key := self._find_key(thread_id, namespace, age):
            task_id = make_uuid(task)
            writes = [(f"c{index % 2}", [key[2], task, index]) for index in range(count)]
            writes = writes or [(INTERRUPT, [self.step_number])]
            self.count_state("a repeated write", (task_id, 0) in self.state.writes.get(key, {}))
            arguments = make_config(*key), deepcopy(writes), task_id
            yield make_call(
                "put_writes",
                thread_id,
                key,
                task_id,
                writes,
                via=lambda s: s.put_writes(*arguments),
            )

    @action(10, PORTABLE_ID, _NAMESPACE, _AGE, FLAG, essential=True)
    def get_tuple(self, thread_id: str, namespace: str, age: int, by_id: bool) -> Calls:
        key = self._find_key(thread_id, namespace, age)
        arguments = thread_id, namespace, key[2] if key and by_id else None
        yield make_call("get_tuple", *arguments, via=lambda saver: read_tuple(saver, *arguments))

    @action(8, PORTABLE_ID, _NAMESPACE, _QUERY, essential=True)
    def list(self, thread_id: str, namespace: str, options: Json) -> Calls:
        query = dict(options)
        if "before" in query and (key := self._find_key(thread_id, namespace, query.pop("before"))):
            query["before"] = make_config(*key)
        arguments = thread_id, namespace, query
        yield make_call("list", *arguments, via=lambda saver: read_list(saver, *arguments))

    @action(2, PORTABLE_ID, PORTABLE_ID)
    def copy_thread(self, source: str, target: str) -> Calls:
        """The interface does not say what an absent source or a stored target does."""
        stored = {key[0] for key in self.state.checkpoints}
        if source in stored and target not in stored:
            yield make_call("copy_thread", source, target)
            self.count_state("a copied thread", self.status == "ok")

    @action(1, PORTABLE_ID)
    def prune(self, thread_id: str) -> Calls:
        yield make_call("prune", [thread_id], strategy="delete")

    @action(2, PORTABLE_ID, _NAMESPACE)
    def delete_for_runs(self, thread_id: str, namespace: str) -> Calls:
        """Roll back the latest run, unless a copy of its checkpoint has a child."""
        if key := self._find_key(thread_id, namespace, 0):
            parents = (item["parent_config"] for item in self.state.checkpoints.values())
            if all(parent[2] != key[2] for parent in parents if parent):
                run_id = self.state.checkpoints[key]["metadata"]["run_id"]
                yield make_call("delete_for_runs", [run_id])


WORKLOAD = SaverWorkload

"""`Client`: a saver through its sync or its async methods, with assertions on what it stores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from inspect import signature
from typing import Any

from sessiontck.conformance.kit import Case, Handle, Inconclusive, Unsupported, get_handle, try_call
from sessiontck.conformance.suites.langgraph.records import (
    NAMESPACES,
    Record,
    describe_config,
    describe_tuple,
    make_config,
    make_record,
    make_uuid,
)
from sessiontck.spec.contract import Operation
from sessiontck.spec.contracts.langgraph import CONTRACT, OPERATIONS, Config, Saver, Write
from sessiontck.spec.contracts.langgraph.api import Api

SaverCase = Case[Saver]

APIS = {"sync": "sync", "async": "async"}
"""The variants of most checks."""
TASK, OTHER_TASK = make_uuid(1), make_uuid(2)


class Client:
    def __init__(self, case: SaverCase, api: str | None = None, store: Saver | None = None) -> None:
        """Without `api`, use the methods that the bridge chose."""
        self.case, self.api = case, api
        self._attach(store or case.open())
        if self.saver is not self.store:
            self._require_api()

    def _attach(self, store: Saver) -> None:
        self.store = self.saver = store
        self.default_api: Api = get_handle(store).unwrapped
        self.native_saver = self.default_api.target
        self._is_async = self.api == "async" if self.api else self.default_api.is_async
        if self._is_async != self.default_api.is_async:
            self.saver = self.wrap(self.native_saver, OPERATIONS, f"{store!r}.{self.api}")

    def _require_api(self) -> None:
        if self.default_api.needs_loop:
            self.case.require_guarantees("threads")
            if self.case.settings.profile == "quick":
                raise Unsupported("the standard profile tests the sync methods of an async saver")
        if not try_call(self.saver.get_tuple, make_config("probe")):
            arguments = make_record(self.saver, "probe").make_arguments()
            if not try_call(self.saver.put, *arguments):
                raise Unsupported(f"the saver has no {self.api} methods")

    def wrap(self, target: object, operations: Mapping[str, Operation], name: str) -> Any:
        """Return a handle that calls `target` through this client's API."""
        api = Api(target, operations, self._is_async, self.default_api.needs_loop)
        contract = replace(CONTRACT, operations=operations)
        return Handle(api, contract, self.case.trace, self.case.runtime, name)

    def reopen(self) -> None:
        self._attach(self.case.reopen(self.store))

    def iterate_handles(self) -> Iterator[None]:
        """Run a loop's body on this handle, and then on a reopened one."""
        yield
        self.reopen()
        yield

    def put(
        self,
        parent: Record | str,
        updates: Mapping[str, Any] | None = None,
        namespace: str = "",
        **metadata: Any,
    ) -> Record:
        """Store a new checkpoint. See `make_record`."""
        return self.put_record(make_record(self.saver, parent, updates, namespace, **metadata))

    def put_record(self, record: Record) -> Record:
        reply = describe_config(self.saver.put(*record.make_arguments()))
        self.case.assert_equal(reply, describe_config(record.config), "the config returned by put")
        return record

    def put_chain(self, thread_id: str, metadata: Iterable[Mapping[str, Any]]) -> list[Record]:
        """Store a checkpoint with each of `metadata`, each the child of the one before."""
        chain: list[Record] = []
        for entries in metadata:
            chain.append(self.put(chain[-1] if chain else thread_id, **entries))
        return chain

    def put_thread(self, thread_id: str, namespaces: Iterable[str] = NAMESPACES) -> list[Record]:
        """In each namespace: a parent, then a child that inherits a channel. Both have writes."""
        records = []
        for namespace in namespaces:
            parent = self.put(thread_id, {"inherited": [thread_id, namespace]}, namespace)
            records += [parent, self.put(parent)]
        for record in records:
            self.put_writes(record, [("state", record.id)])
        return records

    def put_writes(
        self, record: Record, writes: Sequence[Write], task_id: str = TASK, task_path: str = ""
    ) -> None:
        """Store `writes`, and expect them in `record`."""
        # As in the runtime, a saver that predates task paths is not given one.
        has_path = task_path and self.accepts_task_path()
        keywords = {"task_path": task_path} if has_path else {}
        self.saver.put_writes(record.config, deepcopy(writes), task_id, **keywords)
        record.writes += [(task_id, *write) for write in writes]

    def accepts_task_path(self) -> bool:
        method = getattr(self.native_saver, "aput_writes" if self._is_async else "put_writes")
        return "task_path" in signature(method).parameters

    def try_optional(self, operation: str, *arguments: Any) -> bool:
        """Call an optional operation, and return whether the saver has it."""
        try:
            getattr(self.saver, operation)(*arguments)
        except Inconclusive:
            raise
        except Unsupported:
            return False
        return True

    def assert_tuple(self, config: Config, expected: Record | None) -> None:
        actual = describe_tuple(self.saver.get_tuple(config), expected.metadata if expected else ())
        self.case.assert_equal(actual, expected and expected.describe())

    def assert_listed(
        self, config: Config, expected: Sequence[Record], is_ordered: bool = True, **query: Any
    ) -> None:
        """Require that `list` returns the checkpoints `expected`, newest first."""
        keys = {key for record in expected for key in record.metadata}
        actual = [describe_tuple(item, keys) for item in self.saver.list(config, **query)]
        if not is_ordered:
            actual.sort(key=lambda item: str(item["config"][2]), reverse=True)
        expected = sorted(expected, key=lambda record: record.id, reverse=True)
        ids = [item["config"][2] for item in actual]
        self.case.assert_equal(ids, [record.id for record in expected], "the list of ids")
        self.case.assert_equal(actual, [record.describe() for record in expected])

    def assert_stored(self, records: Sequence[Record], deleted: Sequence[Record] = ()) -> None:
        """Require that the namespaces of `records` and of `deleted` hold exactly `records`."""
        for record in records:
            self.assert_tuple(record.config, record)
        for record in deleted:
            self.assert_tuple(record.config, None)
        for key in dict.fromkeys((item.thread_id, item.namespace) for item in (*records, *deleted)):
            members = [item for item in records if (item.thread_id, item.namespace) == key]
            self.assert_tuple(make_config(*key), max(members, key=lambda x: x.id, default=None))
            self.assert_listed(make_config(*key), members)

    def assert_persisted(self, records: Sequence[Record], deleted: Sequence[Record] = ()) -> None:
        """`assert_stored`, on this handle and, beyond the quick profile, on a reopened one."""
        self.assert_stored(records, deleted)
        if self.case.settings.profile != "quick":
            self.reopen()
            self.assert_stored(records, deleted)

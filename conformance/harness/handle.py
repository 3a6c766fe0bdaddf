"""The recording proxy, through which every call reaches a backend."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from sessiontck.conformance.harness.loop import await_reply, cancel_after
from sessiontck.conformance.harness.runtime import Cancelled, Runtime
from sessiontck.conformance.harness.trace import Call, Trace, copy_arguments, copy_value
from sessiontck.conformance.harness.verdict import (
    Inconclusive,
    Unsupported,
    Violation,
)
from sessiontck.conformance.harness.view import View
from sessiontck.spec.contract import Contract, Operation
from sessiontck.spec.suggestions import format_unknown_name

# A call gets one more timeout for each of these many items in its arguments, and in the store.
_ARGUMENT_ITEMS_PER_TIMEOUT = 250
_STORED_ITEMS_PER_TIMEOUT = 2500


class Handle:
    """A store, sync or async, whose operations are called as plain methods and attributes.

    It records copies but passes the originals both ways, so that aliasing stays visible.
    """

    def __init__(
        self,
        store: Any,
        contract: Contract,
        trace: Trace,
        runtime: Runtime,
        name: str,
    ) -> None:
        self.unwrapped = store
        self._contract = contract
        methods = {
            operation_name: self._find_method(operation_name, operation)
            for operation_name, operation in contract.operations.items()
            if operation.form == "method"
        }
        self.is_async = any(
            inspect.iscoroutinefunction(method) and not contract.operations[key].is_async_variant
            for key, method in methods.items()
        )
        trace.missing_operations.update(key for key in methods if methods[key] is None)
        self._trace = trace
        self._runtime = runtime
        self._is_watched = runtime.watchdog.is_started
        self._name = name
        self._methods: dict[str, Any] = {}
        self._cancel: tuple[bool, int, float] | None = None
        self._live: dict[int, Handle] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (
            self._contract.is_open or name in self._contract.operations
        ):
            raise AttributeError(f"{name!r} is not an operation of this contract")
        operation = self._contract.operations.get(name) or self._make_extra_operation(name)
        if operation.form == "attribute":
            return self._get_attribute(name, operation)
        self._methods[name] = self._find_method(name, operation)
        method = partial(
            self._enter_context if operation.form == "context" else self._call_method,
            name,
            operation,
        )

        def record_first_call(*arguments: Any, **keywords: Any) -> Any:
            self._trace.called_operations.add(name)
            setattr(self, name, method)  # Later calls bypass this function.
            return method(*arguments, **keywords)

        return record_first_call

    def has_operation(self, name: str) -> bool:
        """Whether the store has the operation. Calling it may still raise `Unsupported`."""
        return self._contract.is_implemented(self.unwrapped, name)

    def cancel_next(self, turns: int, seconds: float, *, writes: bool) -> None:
        """Cancel the next async write, or read, after these turns of the loop and seconds."""
        self._cancel = writes, turns, seconds

    def _find_method(self, name: str, operation: Operation) -> Any:
        names = (name, operation.async_name) if operation.async_name else (name,)
        return next(
            (getattr(self.unwrapped, item) for item in names if self.has_operation(item)), None
        )

    def _make_extra_operation(self, name: str) -> Operation:
        """For a user's check: something that the store has beyond its contract."""
        member = inspect.getattr_static(self.unwrapped, name, None)
        if member is None and not hasattr(self.unwrapped, name):
            known = [item for item in dir(self.unwrapped) if not item.startswith("_")]
            raise Inconclusive(format_unknown_name("operation", name, known))
        is_method = not isinstance(member, property) and callable(getattr(self.unwrapped, name))
        return Operation(writes=True, optional=True, form="method" if is_method else "attribute")

    def _get_attribute(self, name: str, operation: Operation) -> Any:
        self._trace.called_operations.add(name)
        call = self._trace.begin_call(self._name, name, None)
        try:
            reply = self._runtime.call_backend(call, lambda: getattr(self.unwrapped, name))
        except Violation as violation:
            if isinstance(violation.__cause__, AttributeError):
                raise self._make_missing_error(name, operation) from None
            raise
        return self._validate_reply(call, operation, reply)

    def _call_method(
        self, name: str, operation: Operation, /, *arguments: Any, **keywords: Any
    ) -> Any:
        call, reply = self._invoke_method(name, operation, arguments, keywords)
        return self._validate_reply(call, operation, reply)

    @contextmanager
    def _enter_context(self, name: str, operation: Operation, /, *arguments: Any) -> Iterator[None]:
        _, manager = self._invoke_method(name, operation, arguments, {})
        if isinstance(manager, AbstractAsyncContextManager):
            manager = self._runtime.event_loop.enter_context(manager)
        stack = ExitStack()

        def call_step(step: str, function: Callable[[], Any]) -> Any:
            call = self._trace.begin_call(self._name, f"{name}.{step}", "")
            return self._runtime.call_backend(call, function, is_optional=operation.optional)

        call_step("begin", partial(stack.enter_context, manager))
        try:
            yield
        except BaseException:
            if not call_step("abort", partial(stack.__exit__, *sys.exc_info())):
                raise
        else:
            call_step("commit", stack.close)

    def _invoke_method(
        self, name: str, operation: Operation, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[Call, Any]:
        method = self._methods[name]
        if method is None:
            raise self._make_missing_error(name, operation)
        if encode := self._contract.encode:
            copy = copy_arguments(tuple(map(encode, arguments)), encode(keywords))
        else:
            copy = copy_arguments(arguments, keywords)
        call = self._trace.begin_call(self._name, name, copy)
        function = partial(self._get_reply, call, operation, method, arguments, keywords)
        factor = self._count_timeouts(operation, arguments) if self._is_watched else 1
        try:
            return call, self._runtime.call_backend(call, function, factor, operation.optional)
        except Unsupported as reason:
            if not isinstance(reason, Inconclusive):
                self._trace.missing_operations.add(name)
            raise

    def _count_timeouts(self, operation: Operation, arguments: tuple[Any, ...]) -> int:
        """How many timeouts the call may take. A write also adds to the size of the store."""
        item_count, stored_count = _count_items(arguments), self._trace.written_item_count
        if operation.writes:
            # A list inside an object is a whole session, which replaces the stored one.
            is_batch = bool(arguments) and type(arguments[-1]) is list
            self._trace.written_item_count = (
                stored_count + item_count if is_batch else max(stored_count + 1, item_count)
            )
        argument_timeouts = item_count // _ARGUMENT_ITEMS_PER_TIMEOUT
        return 1 + argument_timeouts + stored_count // _STORED_ITEMS_PER_TIMEOUT

    def _get_reply(
        self, call: Call, operation: Operation, method: Any, arguments: Any, keywords: Any
    ) -> Any:
        """The operation's reply: awaited, and a list where the contract has a list."""
        if self.is_async or operation.is_async_variant:
            reply = self._await_reply(call, operation, partial(method, *arguments, **keywords))
        elif (reply := method(*arguments, **keywords)) is None or type(reply) is list:
            return reply
        elif hasattr(reply, "__await__") or inspect.isasyncgen(reply):
            self.is_async = True
            reply = self._await_reply(call, operation, lambda: reply)
        if (
            type(reply) is not list
            and operation.returns_list
            and isinstance(reply, Iterable)
            and not isinstance(reply, str | bytes | Mapping)
        ):
            return list(reply)
        return reply

    def _await_reply(self, call: Call, operation: Operation, start: Callable[[], Any]) -> Any:
        get_reply = partial(await_reply, start, is_list=operation.returns_list)
        loop = self._runtime.event_loop
        if not self._cancel or self._cancel[0] != operation.writes:
            return loop.call(get_reply)
        (_, turns, seconds), self._cancel = self._cancel, None
        is_finished, reply = loop.call(lambda: cancel_after(get_reply(), turns, seconds))
        if not is_finished:
            call.reply = "cancelled"
            raise Cancelled
        return reply

    def _validate_reply(self, call: Call, operation: Operation, reply: Any) -> Any:
        if operation.live is not None:
            return self._wrap_live(call, operation.live, reply)
        encoded = self._contract.encode(reply) if self._contract.encode else reply
        if reply is not None or not operation.writes:
            call.reply = copy_value(encoded)
        if operation.validator and (problem := operation.validator.find_error(encoded)):
            message = f"the reply of {call.operation} breaks its schema at {problem}"
            raise Violation(message, cause=f"{call.operation} breaks its schema")
        return _drop_extra_fields(reply, operation.row) if operation.row else reply

    def _wrap_live(self, call: Call, operations: Mapping[str, Operation], reply: Any) -> Any:
        def wrap_value(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: wrap_value(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [wrap_value(item) for item in value]
            if value is None or isinstance(value, str | int | float):
                return value
            if id(value) not in self._live:
                name = f"session{len(self._live) + 1}"
                contract = replace(self._contract, operations=operations)
                self._live[id(value)] = Handle(value, contract, self._trace, self._runtime, name)
            return self._live[id(value)]

        wrapped = wrap_value(reply)
        call.reply = copy_value(wrapped)
        return wrapped

    def _make_missing_error(self, name: str, operation: Operation) -> Exception:
        self._trace.missing_operations.add(name)
        if operation.optional:
            return Unsupported(f"the store has no {name}, which is optional")
        operations = self._contract.operations
        required = ", ".join(key for key in operations if not operations[key].optional)
        return Violation(
            f"the store ({type(self.unwrapped).__name__}) has no {name}",
            cause="a required operation is missing",
            hint=f"This contract requires: {required}.",
            fatal=True,
        )

    def __repr__(self) -> str:
        return self._name


def get_handle(store: object) -> Handle:
    """The proxy behind a view, or behind a store that a check sees typed as its protocol."""
    handle = store.store if isinstance(store, View) else store
    if not isinstance(handle, Handle):
        raise TypeError(f"expected a store from case.open(), not a {type(store).__name__}")
    return handle


def _count_items(arguments: tuple[Any, ...]) -> int:
    """The length of the longest list among `arguments`, or among the fields of one."""
    count = 1
    for argument in arguments:
        for value in argument.values() if type(argument) is dict else (argument,):
            if type(value) is list and len(value) > count:
                count = len(value)
    return count


def _drop_extra_fields(reply: Any, row: type) -> Any:
    """A reply with no field beyond those of `row` is not copied, so aliasing stays visible."""
    fields = row.__annotations__.keys()
    rows = reply if isinstance(reply, list) else [reply]
    if reply is None or all(item.keys() <= fields for item in rows):
        return reply
    known = [{field: item[field] for field in item if field in fields} for item in rows]
    return known if isinstance(reply, list) else known[0]

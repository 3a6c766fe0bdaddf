"""`History`: the calls of concurrent clients, and the verdict on them."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any, NoReturn

from sessiontck.conformance.harness.assertions import assert_json_equal, is_error_kind
from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.verdict import BackendError, Inconclusive, Violation
from sessiontck.conformance.history.checker import MAX_STEPS, Checker, SearchLimitExceeded
from sessiontck.conformance.history.formatting import describe_operations, format_columns
from sessiontck.reference.models.base import UNKNOWN, Mismatch, Model, Operation
from sessiontck.spec.values import Json, deep_copy


class History:
    """Calls the methods of `store` by name, and records them for `client` (0 is the check itself).

    `time.perf_counter` is one clock for all processes, so their records can be merged.
    """

    def __init__(
        self,
        case: Case[Any],
        store: Any = None,
        client: int = 0,
        refusals: Iterable[type[Exception]] = (),
    ) -> None:
        """`refusals` are the exceptions after which a call is known to have had no effect."""
        self.case, self.client, self.refusals = case, client, tuple(refusals)
        self.store = store or self.open_store()
        self.operations: list[Operation] = []

    def open_store(self) -> Any:
        return self.case.open()

    def call(self, name: str, *arguments: Json, **keywords: Json) -> Any:
        """Return the result. An exception from the store is recorded, and propagates."""
        function = partial(getattr(self.store, name), *arguments, **keywords)
        return self.record(function, name, *arguments, **keywords)

    def record(
        self, function: Callable[[], Any], name: str, *arguments: Json, **keywords: Json
    ) -> Any:
        """Record `function()` as one operation of the model, though it may make several calls."""
        call = partial(Operation, self.client, name, _copy_value(arguments), _copy_value(keywords))
        start = time.perf_counter()
        try:
            result = function()
        except BackendError as error:
            status: Any = "failed" if is_error_kind(error, *self.refusals) else "indeterminate"
            self.operations.append(call(UNKNOWN, start, time.perf_counter(), status, error.kinds))
            raise
        end = time.perf_counter()
        self.operations.append(call(_copy_value(result), start, end))
        return result

    def try_call(self, name: str, *arguments: Json, **keywords: Json) -> bool:
        """Make a write that may raise, as a racing one may. Return whether it was acknowledged."""
        try:
            self.call(name, *arguments, **keywords)
        except BackendError:
            return False
        return True

    def retry_raised_calls(self, *names: str) -> None:
        """Repeat each call that raised, or only those of `names`. Now it must not raise."""
        for one in list(self.operations):
            if one.status != "ok" and (not names or one.name in names):
                self.call(one.name, *_copy_value(one.arguments), **one.keywords)

    def check(
        self,
        model: Model[Any],
        explain: Callable[[list[Operation]], Violation | None] = lambda _: None,
    ) -> None:
        """Require that the history is linearizable under `model`. Undecided is `Inconclusive`.

        `explain` may derive a more specific failure from the partition that is not.
        """
        partitions: defaultdict[Hashable, list[Operation]] = defaultdict(list)
        for operation in self.operations:
            if operation.status != "indeterminate" or operation.name not in model.read_only:
                partitions[model.get_partition_key(operation)].append(operation)
        is_undecided = False
        for operations in partitions.values():
            self.case.runtime.watchdog.extend_timeout()
            try:
                if (mismatch := Checker(model).find_mismatch(operations)) is None:
                    continue
                smallest = Checker(model).shrink(operations) or (operations, mismatch)
            except SearchLimitExceeded:
                if (refuted := Checker(model).shrink(operations)) is None:
                    is_undecided = True
                    continue
                smallest = refuted
            violation = explain(operations) or make_violation(smallest[1])
            raise_with_history(self.case, violation, _add_context(model, smallest[0], operations))
        if is_undecided:
            raise Inconclusive(
                f"the linearizability search was undecided after {MAX_STEPS:,} steps; "
                "fewer racing writes that raise would allow a verdict"
            )


def raise_with_history(case: Case, violation: Violation, operations: list[Operation]) -> NoReturn:
    """Raise `violation`, showing `operations` in place of the trace."""
    violation.history = describe_operations(operations)
    violation.signature = {"problem": "no order explains a race"}  # The calls differ in each run.
    case.trace.replace_output(format_columns(violation.history))
    raise violation


def _add_context(
    model: Model[Any], smallest: list[Operation], whole: list[Operation]
) -> list[Operation]:
    """Add the omitted writes that overlap `smallest`: no proof needs them, but one is the cause."""
    shown = {(one.client, one.start) for one in smallest}
    return smallest + [
        one
        for one in whole
        if (one.client, one.start) not in shown
        and any(one.start <= other.end and other.start <= one.end for other in smallest)
        and model.omit_operations([], [one])
    ]


def make_violation(mismatch: Mismatch) -> Violation:
    try:
        if mismatch.values:
            assert_json_equal(mismatch.values[0], mismatch.values[1], mismatch.message)
    except Violation as violation:
        return violation
    return Violation(mismatch.message, cause=mismatch.message)


def _copy_value(value: Json) -> Json:
    try:
        return deep_copy(value)
    except ValueError:  # Not plain data: a subclass of dict, or a value that needs a codec.
        return deepcopy(value)

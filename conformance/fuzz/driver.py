"""The one driver of every contract: it makes a workload's calls, and steps its model."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from sessiontck.conformance.fuzz.choices import is_awkward
from sessiontck.conformance.fuzz.workload import Call, Step, Workload, load_workload
from sessiontck.conformance.history.recording import make_violation
from sessiontck.conformance.kit import BackendError, Case, Inconclusive, Unsupported
from sessiontck.conformance.sample_values import is_portable
from sessiontck.reference.models.base import UNKNOWN, Mismatch, Operation
from sessiontck.spec.values import deep_copy


class Driver:
    def __init__(self, case: Case, reached: Counter[str]) -> None:
        self.case, self.reached = case, reached
        self.workload_type = load_workload(case.contract)
        self.steps_begun = self._call_count = 0
        self._is_shared = self.workload_type.is_storage and case.has_guarantee("shared")
        self._workload: Workload[Any] | None = None
        self._handles: dict[int, tuple[Any, int]] = {}
        """By index: a handle and its client id, which is new after a reopen."""

    def run(self, steps: Iterable[Step]) -> None:
        """Raise `Violation` at the first reply that the model rejects."""
        handles, actions, workload = self._handles, self.workload_type.actions, self._workload
        for name, index, arguments in steps:
            self.steps_begun += 1
            index = index if self._is_shared else 0
            if index not in handles:
                handles[index] = self.case.open(), -index
            store, client = handles[index]
            if workload is None:
                model = self.workload_type.make_model(self.case, store)
                workload = self._workload = self.workload_type(self.case, model, self.reached)
            workload.step_number, workload.handle_index = self.steps_begun, index
            action, is_made = actions[name], name == "reopen"
            if action.expand:
                for call in action.expand(workload, *arguments):
                    is_made = self._execute_call(workload, store, client, call)
            elif name != "reopen":
                call = name, tuple(arguments), {}, arguments[0] if action.takes_id else None, None
                is_made = self._execute_call(workload, store, client, call)
            elif (reopened := self.case.reopen(store)) is not store:
                handles[index] = reopened, self.steps_begun
            self.reached[name] += is_made

    def _execute_call(self, workload: Workload[Any], store: Any, client: int, call: Call) -> bool:
        """Return False if the store declined the call, as it may."""
        name, arguments, keywords, id, via = call
        self._call_count = time = self._call_count + 1
        error = None
        try:
            if via:
                result = via(store)
            elif arguments == (id,) or not arguments:  # Nothing here for the store to mutate.
                result = getattr(store, name)(*arguments, **keywords)
            else:
                result = getattr(store, name)(
                    *deep_copy(arguments), **(keywords and deep_copy(keywords))
                )
            operation = Operation(client, name, arguments, keywords, result, time, time)
        except Unsupported as reason:
            declared = self.case.suite.contract.operations.get(name)
            if isinstance(reason, Inconclusive) or not (declared and declared.optional):
                raise
            workload.status = "declined"
            return False
        except BackendError as raised:
            is_bad_id = id is not None and not is_portable(id) and not workload.is_stored(id)
            if is_bad_id or is_awkward([one for one in arguments if one is not id]):
                workload.status = "declined"
                return False
            error = raised
            operation = Operation(
                client, name, arguments, keywords, UNKNOWN, time, time, "failed", raised.kinds
            )
        try:
            workload.state = workload.model.step(workload.state, operation)
        except Mismatch as mismatch:
            if error is None:
                raise make_violation(mismatch) from None
            if len(mismatch.values) == 2 and mismatch.values[0] == error.kinds[0]:
                error.actual, error.expected = mismatch.values
            raise error from error.__cause__
        workload.status = operation.status
        return True

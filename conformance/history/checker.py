"""The linearizability checker: a Wing-Gong search with memoization, and shrinking."""

import math
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

from sessiontck.reference.models.base import Mismatch, Model, Operation

MAX_STEPS = 300_000
_SHRINK_STEPS_PER_OPERATION = 200

_Node = tuple[Any, tuple[int, ...], int]
"""A model state, the operations that may come next, and the index of the first one after them."""


class SearchLimitExceeded(Exception):
    """The history is neither explained nor refuted."""


class Checker:
    """Counts model steps rather than seconds, so that a history always gets the same verdict."""

    def __init__(self, model: Model[Any], max_steps: int = MAX_STEPS) -> None:
        self.model = model
        self.steps_left = max_steps

    def find_mismatch(
        self, history: list[Operation], max_steps: float = math.inf
    ) -> Mismatch | None:
        """Return None if `history` is linearizable, else what ended its longest linearization.

        Operations with the same client and start time are parts of one call, and keep their order.
        """
        model, step_floor = self.model, max(self.steps_left - max_steps, 0)
        operations = sorted(model.prepare_history(history), key=attrgetter("start", "client"))
        ends = [math.inf if one.status == "indeterminate" else one.end for one in operations]
        call_ids = [(one.start, one.client) for one in operations]
        is_write = [one.name not in model.read_only for one in operations]
        # Reads come first: one that fits can be linearized at once, with no alternative to try.
        priorities = list(zip(is_write, ends, strict=True))
        deepest = (0, Mismatch("no order of the operations is allowed"))

        def iterate_successors(state: Any, ready: tuple[int, ...], stop: int) -> Iterator[_Node]:
            nonlocal deepest
            for index in sorted(ready, key=priorities.__getitem__):
                if index - 1 in ready and call_ids[index - 1] == call_ids[index]:
                    continue
                self.steps_left -= 1
                if self.steps_left < step_floor:
                    raise SearchLimitExceeded
                try:
                    next_state = model.step(state, operations[index])
                except Mismatch as mismatch:
                    if len(stack) > deepest[0]:
                        message = f"at {operations[index].name} in a race, {mismatch.message}"
                        deepest = len(stack), Mismatch(message, *mismatch.values)
                    continue
                if ends[index] < math.inf or next_state != state:
                    yield next_state, tuple(other for other in ready if other != index), stop
                    if not is_write[index]:
                        return

        stack: list[Iterator[_Node]] = [iter([(model.initial_state, (), 0)])]
        visited: dict[tuple[int, tuple[int, ...]], list[Any]] = {}
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            state, ready, stop = node
            deadline = min(map(ends.__getitem__, ready), default=math.inf)
            while stop < len(operations) and operations[stop].start <= deadline:
                ready, deadline, stop = (*ready, stop), min(deadline, ends[stop]), stop + 1
            if deadline == math.inf:  # What is left may never have taken effect.
                return None
            if state not in (states := visited.setdefault((stop, ready), [])):
                self.steps_left -= len(states) // 8  # Comparing states is work too.
                states.append(state)
                stack.append(iterate_successors(state, ready, stop))
        return deepest[1]

    def shrink(self, history: list[Operation]) -> tuple[list[Operation], Mismatch] | None:
        """Omit runs of operations while the rest is not linearizable. None if no subset is found.

        What is omitted could not have explained the rest: see `Model.omit_operations`.
        """
        history = sorted(history, key=attrgetter("start"))
        kept, smallest = list(range(len(history))), None
        size = max(len(kept) // 2, 1)
        while self.steps_left > 0:
            previous_count = len(kept)
            for start in reversed(range(0, len(kept), size)):
                candidate = kept[:start] + kept[start + size :]
                omitted = sorted(set(range(len(history))).difference(candidate))
                reduced = self.model.omit_operations(
                    [history[index] for index in candidate], [history[index] for index in omitted]
                )
                self.steps_left -= len(history) // 8
                with suppress(SearchLimitExceeded):
                    limit = _SHRINK_STEPS_PER_OPERATION * len(reduced)
                    if mismatch := self.find_mismatch(reduced, limit):
                        kept, smallest = candidate, (reduced[: len(candidate)], mismatch)
                if self.steps_left <= 0:
                    break
            if size == 1 and len(kept) == previous_count:
                break
            size = max(min(size, len(kept)) // 2, 1)
        return smallest

"""`Model`: a contract as a pure function from a state and an operation to the next state."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Generic, Literal, NamedTuple, TypeVar

from sessiontck.spec.errors import StoreError
from sessiontck.spec.values import Json, find_difference

State = TypeVar("State")

UNKNOWN = ...
"""The result of an operation that did not return. It equals any expected value."""


class Operation(NamedTuple):
    """One call. If `failed` it raised and had no effect; if `indeterminate` it may have one."""

    client: int
    name: str
    arguments: tuple[Json, ...]
    keywords: Mapping[str, Json]
    result: Json
    start: float
    end: float
    status: Literal["ok", "failed", "indeterminate"] = "ok"
    error_kinds: tuple[str, ...] = ()
    """The names of the exception's class and of its bases."""


class Mismatch(Exception):
    """The model rejects an operation. With `values` (actual, expected), `message` names them."""

    def __init__(self, message: str, *values: Json) -> None:
        self.message, self.values = message, values


class Model(Generic[State]):
    """A subclass has a method `name(state, operation, *arguments)` for each operation.

    The method returns the next state, or None if that is unchanged, and never mutates `state`.
    It raises `Mismatch` for a wrong result, and the `StoreError` that the call must raise, if any.
    """

    initial_state: State
    read_only: Collection[str] = ()
    """The operations that never change what is stored."""

    def step(self, state: State, operation: Operation) -> State:
        """Return the state after `operation`, or raise `Mismatch`."""
        method, kinds = getattr(self, operation.name), operation.error_kinds
        try:
            next_state = method(state, operation, *operation.arguments, **operation.keywords)
        except StoreError as error:
            kind = "Exception" if type(error) is StoreError else type(error).__name__
            if operation.status == "indeterminate" or kind in kinds:
                return state
            if kinds:
                raise Mismatch("the kind of exception", kinds[0], kind) from None
            expected = "an exception" if kind == "Exception" else kind
            raise Mismatch(f"the call returned, where it must raise {expected}") from None
        except TypeError:
            if operation.status != "failed":  # Otherwise the method has met the `UNKNOWN` result.
                raise
        if operation.status == "failed":
            raise Mismatch(f"{operation.name} raised {kinds[0]}")
        return state if next_state is None else next_state

    def get_partition_key(self, operation: Operation) -> Hashable:
        """Operations with different keys are independent, and are checked separately."""
        return None

    def prepare_history(self, operations: list[Operation]) -> list[Operation]:
        """Return an equivalent history that is faster to search."""
        return operations

    def omit_operations(self, kept: list[Operation], omitted: list[Operation]) -> list[Operation]:
        """Return `kept` in a form that is linearizable if the whole history is, for shrinking."""
        writes = (one for one in omitted if one.name not in self.read_only)
        return kept + [one._replace(status="indeterminate", result=UNKNOWN) for one in writes]


def expect(actual: Json, expected: Json, what: str = "the reply") -> None:
    if actual is not expected and actual is not UNKNOWN and find_difference(actual, expected):
        raise Mismatch(what, actual, expected)


def expect_same_items(actual: Iterable[Json], expected: Iterable[Json], what: str) -> None:
    """For strings, and lists of them."""
    if (actual := sorted(actual)) != (expected := sorted(expected)):
        raise Mismatch(f"{what}, sorted,", actual, expected)

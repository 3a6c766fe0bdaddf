"""A workload expands each step of a program into calls. It neither makes nor verifies them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module
from typing import Any, ClassVar, Generic

from sessiontck.conformance.fuzz.arguments import ID, Argument
from sessiontck.conformance.harness.suite import load_suite
from sessiontck.conformance.kit import Case
from sessiontck.reference.models.base import Model, State
from sessiontck.spec.values import Json

Step = tuple[str, int, list[Json]]
"""An action's name, the index of a handle, and the arguments."""

Call = tuple[str, tuple[Json, ...], dict[str, Json], str | None, Callable[[Any], Json] | None]
Calls = Iterable[Call]


def make_call(
    name: str,
    *arguments: Json,
    id: str | None = None,
    via: Callable[[Any], Json] | None = None,
    **keywords: Json,
) -> Call:
    """`id` is the argument that a store may refuse unless it is portable or stored.

    `via(store)` gives the result of a model operation that is not the store's method `name`.
    """
    return name, arguments, keywords, id, via


@dataclass(frozen=True)
class Action:
    """A kind of step. No program lacks an essential one."""

    weight: int
    arguments: tuple[Argument, ...]
    is_essential: bool
    expand: Callable[..., Calls] | None = None
    """Without it, the step is one call of the operation that has the action's name."""

    def __call__(self, expand: Callable[..., Calls]) -> "Action":
        return replace(self, expand=expand)

    @cached_property
    def takes_id(self) -> bool:
        return bool(self.arguments) and self.arguments[0] is ID


def action(weight: int, *arguments: Argument, essential: bool = False) -> Action:
    """A class attribute of a workload, or the decorator of a method that yields its calls."""
    return Action(weight, arguments, essential)


class Workload(Generic[State]):
    """One program's run on one location. Any step may follow any other, so any can be left out."""

    STATES: ClassVar[tuple[str, ...]] = ()
    """The situations worth reaching, which `sessiontck fuzz` counts."""
    IN_MEMORY_SIZES: ClassVar[tuple[tuple[int, int], ...]] = ((15, 100), (60, 100), (600, 150))
    """For each profile, the program count and length of a short run on a store in memory."""
    is_storage: ClassVar[bool] = True
    actions: ClassVar[dict[str, Action]]

    def __init_subclass__(cls) -> None:
        members = ((name, getattr(cls, name, None)) for name in dir(cls))
        cls.actions = {name: member for name, member in members if isinstance(member, Action)}

    def __init__(self, case: Case[Any], model: Model[State], reached: Counter[str]) -> None:
        self.model, self.reached = model, reached
        self.is_atomic = case.has_guarantee("atomic_batch")
        # The driver keeps these up to date.
        self.state = model.initial_state
        self.step_number = self.handle_index = 0
        self.status = "ok"
        """Of the latest call: ok, failed as the model requires, or declined as a store may."""

    @staticmethod
    def make_model(case: Case[Any], store: Any) -> Model[State]:
        raise NotImplementedError

    def is_stored(self, id: str) -> bool:
        """Whether the store has accepted this id, and so may no longer refuse it."""
        return False

    def count_state(self, name: str, condition: object = True) -> None:
        if condition:
            self.reached[name] += 1


@cache
def load_workload(contract: str) -> type[Workload[Any]]:
    workload: type[Workload[Any]] = import_module(str(load_suite(contract).fuzz_module)).WORKLOAD
    return workload

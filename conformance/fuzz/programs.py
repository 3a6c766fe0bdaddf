"""Making programs, and running one on a new location."""

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from sessiontck.conformance.fuzz.choices import (
    ChoiceIndexes,
    Choices,
    RandomChoices,
    ReplayedChoices,
)
from sessiontck.conformance.fuzz.driver import Driver
from sessiontck.conformance.fuzz.workload import Action, Step, load_workload
from sessiontck.conformance.kit import Case, Violation


class Program(NamedTuple):
    contract: str
    is_plain: bool
    steps: list[Step]
    index_lists: list[ChoiceIndexes]
    """The choices that made it: those of its pools, then those of each step."""


class ProgramFailure(NamedTuple):
    """How a program failed."""

    violation: Violation
    calls: list[str]
    steps_begun: int


def generate_program(contract: str, seed: int, length: int, is_plain: bool = False) -> Program:
    """Each program has its own weights, since an action that is always present masks others."""
    random = Random(seed)
    actions = list(load_workload(contract).actions.items())
    weighted_indexes: list[int] = []
    for index, (_, action) in enumerate(actions):
        weighted_indexes += [index] * action.weight * random.choice((action.is_essential, 1, 1, 3))
    choices = RandomChoices(random, is_plain)
    index_lists, steps = [choices.indexes], []
    for choices.number, index in enumerate(random.choices(weighted_indexes, k=length), 1):
        choices.indexes = [index]
        index_lists.append(choices.indexes)
        steps.append(_draw_step(*actions[index], choices))
    return Program(contract, is_plain, steps, index_lists)


def rebuild_program(like: Program, index_lists: list[ChoiceIndexes]) -> Program:
    """The program that these choices make for the contract of `like`. Any indexes are valid."""
    actions = list(load_workload(like.contract).actions.items())
    choices = ReplayedChoices(index_lists[0], like.is_plain)
    steps = []
    for choices.number, indexes in enumerate(index_lists[1:], 1):
        choices.indexes = iter(indexes)
        steps.append(_draw_step(*choices.choose_from(actions), choices))
    return like._replace(steps=steps, index_lists=index_lists)


def _draw_step(name: str, action: Action, choices: Choices) -> Step:
    return (
        name,
        choices.choose_from(choices.handles),
        [one.draw(choices) for one in action.arguments],
    )


def run_program(
    case: Case, steps: Iterable[Step], reached: Counter[str] | None = None
) -> ProgramFailure | None:
    """Run the steps on a new location. `case.trace` is left with their calls."""
    driver = None
    try:
        with case.start_trial() as trial:
            driver = Driver(trial, Counter() if reached is None else reached)
            driver.run(steps)
    except Violation as violation:
        return ProgramFailure(
            violation, case.trace.format_calls(), driver.steps_begun if driver else 0
        )
    return None

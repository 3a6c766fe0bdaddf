"""A saved failure as a test for the user's own suite, and the `checked` that such a test calls."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sessiontck.conformance.fuzz.driver import Driver
from sessiontck.conformance.fuzz.saved import SavedFailure
from sessiontck.conformance.harness.case import create_case, create_scratch_directory
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target, load_target
from sessiontck.conformance.harness.trace import Trace
from sessiontck.conformance.harness.verdict import Violation
from sessiontck.spec.adapter import Adapter
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.values import Json

_HANDLES = "abc"


def format_pytest(saved: SavedFailure, target: str) -> str:
    """Everything from the file is a literal here, or an action's name that has been checked."""
    used = _HANDLES[: 1 + max((handle for _, handle, _ in saved.steps), default=0)]
    names = ", ".join([*used, *"_" * (len(_HANDLES) - len(used))])
    calls = [
        f"        {_HANDLES[handle]}.{name}({', '.join(map(ascii, arguments))})"
        for name, handle, arguments in saved.steps
    ]
    lines = [
        "from sessiontck.conformance.fuzz.regression import checked\n\n",
        f"def test_{saved.contract}_regression():",
        f"    # First seen as: {saved.message!a}",
        f"    with checked({target!a}, {saved.contract!a}) as ({names}):",
        *(calls or ["        pass"]),
    ]
    return "\n".join(lines)


class CheckedHandle:
    """Its methods are the workload's actions. Each raises unless the store does what it may."""

    def __init__(self, driver: Driver, number: int) -> None:
        self._driver = driver
        self._number = number

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name not in self._driver.workload_type.actions:
            raise AttributeError(
                format_unknown_name("action", name, self._driver.workload_type.actions)
            )

        def step(*arguments: Json) -> None:
            self._driver.run([(name, self._number, list(arguments))])

        return step


@contextmanager
def checked(target: str | Adapter, contract: str) -> Iterator[list[CheckedHandle]]:
    """Three handles on a new location, in this process. A wrong reply is an `AssertionError`."""
    loaded = load_target(target) if isinstance(target, str) else Target(repr(target), target)
    trace = Trace()
    try:
        with (
            create_scratch_directory() as directory,
            create_case(loaded, contract, Settings(), directory, trace) as case,
        ):
            driver = Driver(case, Counter())
            yield [CheckedHandle(driver, number) for number in range(len(_HANDLES))]
    except Violation as violation:
        sides = {"expected": violation.expected, "actual": violation.actual}
        lines = [violation.message, *(f"{side}: {text}" for side, text in sides.items() if text)]
        raise AssertionError(
            "\n".join([*lines, "", *trace.format_calls()])
        ) from violation.__cause__

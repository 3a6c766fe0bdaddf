"""How `fuzz` and `replay` report a failure or a missing verdict."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sessiontck.cli.terminal import show
from sessiontck.conformance.fuzz.programs import ProgramFailure
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.harness.verdict import Unsupported
from sessiontck.conformance.processes.run_scope import handle_interrupts
from sessiontck.conformance.report.model import Result, make_failure
from sessiontck.conformance.report.text import format_failure, format_internal_error, format_problem
from sessiontck.spec.catalog import FUZZ_REQUIREMENT


@contextmanager
def exit_on_error(failures: Callable[[], int] = int) -> Iterator[None]:
    """If the block raises, print the cause and exit with 2, or 1 if `failures()` is nonzero."""
    try:
        with handle_interrupts():
            yield
        return
    except KeyboardInterrupt:
        problem = "the run was interrupted."
    except (NoVerdict, Unsupported) as error:
        problem = str(error)
    except Exception as error:  # Python would exit with 1, which means that the store failed.
        problem = format_internal_error(error)
    show(["", *format_problem(problem)])
    sys.exit(1 if failures() else 2)


def show_failure(
    adapter: str, contract: str, failure: ProgramFailure, rerun: str | None = None
) -> None:
    result: Result = {
        "adapter": adapter,
        "contract": contract,
        "check": f"{contract}:random_programs",
        "requirements": [FUZZ_REQUIREMENT],
        "level": "MUST",
        "outcome": "failed",
        "calls": len(failure.calls),
        "seconds": 0.0,
        "failure": make_failure(failure.violation, failure.calls),
    }
    if rerun:
        result["rerun"] = rerun
    show(["", *format_failure(result), ""])

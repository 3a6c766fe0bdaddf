"""Running one check, and converting its outcome to a result."""

import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path

from sessiontck.conformance.harness.case import Case, create_case
from sessiontck.conformance.harness.check import Check
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.harness.trace import Trace
from sessiontck.conformance.harness.verdict import (
    Inconclusive,
    Unsupported,
    Violation,
    describe_error,
    make_assertion_violation,
)
from sessiontck.conformance.report.model import Result, make_failure
from sessiontck.spec.catalog import load_requirements


def make_pending_result(check: Check, target: Target) -> Result:
    """The result of a check that has not ended yet."""
    requirement = check.user_requirement or load_requirements()[check.requirement]
    result: Result = {
        "adapter": target.adapter.name,
        "contract": check.contract,
        "check": check.id,
        "requirements": [check.requirement],
        "level": requirement.level,
        "outcome": "error",
        "calls": 0,
        "seconds": 0.0,
    }
    if check.user_requirement:
        result["requirement_text"] = requirement.text
    return result


def execute_check(
    check: Check, target: Target, settings: Settings, directory: Path
) -> tuple[Result, Exception | None]:
    """The check's result, and the exception behind it for a debugger."""
    result = make_pending_result(check, target)
    settings = replace(settings, is_user_check=check.is_user_check)
    trace = Trace()
    start_time = time.perf_counter()
    exception: Exception | None = None
    try:
        with create_case(target, check.contract, settings, directory, trace) as case:
            case.require_guarantees(*check.needs)
            if check.in_process:
                case.require_in_process()
            _call_check(check, case)
        result["outcome"] = "passed"
    except Unsupported as unsupported:
        result["outcome"], result["reason"] = "unsupported", str(unsupported)
        if isinstance(unsupported, Inconclusive):
            result["inconclusive"] = True
    except Violation as violation:
        exception = violation
        result["outcome"] = "failed" if violation.fatal or result["level"] == "MUST" else "warned"
        result["failure"] = make_failure(
            violation, trace.format_calls(violation.caller), trace.format_last_call()
        )
    except Exception as error:
        exception = error
        subject = "the check" if check.is_user_check else "the kit itself"
        advice = "Fix the check." if check.is_user_check else "Please report it, with these lines."
        internal_error = Violation(
            f"{subject} raised {describe_error(error)}",
            hint=f"This is no verdict on the store. {advice}",
        )
        frames = traceback.extract_tb(error.__traceback__)[-3:]
        internal_error.frames = [
            f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames
        ]
        internal_error.cause = f"{type(error).__name__} at {internal_error.frames[-1]}"
        result["failure"] = make_failure(internal_error, trace.format_calls())
    finally:
        target.runtime.watchdog.reset()
    probe_results = target.runtime.probe_results[target.spec]
    if lacks := [guarantee for guarantee, reason in probe_results.items() if reason]:
        result["lacks"] = lacks
    result["calls"], result["seconds"] = trace.count, round(time.perf_counter() - start_time, 4)
    called = trace.called_operations - trace.missing_operations - {"open", "close"}
    result["called_operations"] = sorted(called)
    result["missing_operations"] = sorted(trace.missing_operations)
    return result, exception


def _call_check(check: Check, case: Case) -> None:
    """Unlike the kit's checks, a user's may use `assert`."""
    if check.is_user_check and sys.flags.optimize:
        raise Inconclusive("python -O removes the assertions of your own checks")
    try:
        check.function(case, *check.arguments)
    except AssertionError as error:
        if not check.is_user_check:
            raise
        raise make_assertion_violation(error) from error

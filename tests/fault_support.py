"""Running checks on wrong backends, the frameworks' included."""

from contextlib import closing
from pathlib import Path

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check

CORPUS = str(Path(__file__).with_name("faults") / "corpus.jsonl")


def is_caught_by(name, fault, seed=0, timeout=Settings.timeout):
    """Whether the check function `name` fails on the fault, in the smallest profile that has it."""
    target = load_target(fault.target)
    variants = [check for check in list_checks(fault.contract) if check.name == name]
    assert variants, f"{fault.contract} has no check {name}"
    with create_scratch_directory() as directory, closing(target.runtime):
        for check in variants:
            settings = Settings(check.profile, seed, timeout, corpus=(CORPUS,))
            result, error = execute_check(check, target, settings, directory)
            if result["outcome"] == "error":
                raise error
            if result["outcome"] in ("failed", "warned"):
                assert not error.fatal, f"broken rather than wrong: {error.message}"
                return True
    return False


def list_uncovered_checks(checks, faults):
    caught = {
        (check.function, check.name)
        for fault in faults
        for check in list_checks(fault.contract)
        if check.name in fault.caught_by
    }
    uncovered = {(check.function, check.name) for check in checks} - caught
    return sorted(f"{function.__module__}.{name}" for function, name in uncovered)

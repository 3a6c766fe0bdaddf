"""The checks fail on each wrong session, and pass on correct ones."""

import os
from contextlib import closing
from importlib.util import find_spec

import pytest

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.openai_agents.sample_items import ALL_ITEMS
from tests import timeouts
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults

if not find_spec("agents"):
    pytest.skip("openai-agents is not installed", allow_module_level=True)
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

FAULTS = list_faults(f"{__package__}.faults")
CHECKS = [check for check in list_checks("openai_agents") if check.when is None]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.partition(":")[2])
def test_fault_is_caught(fault):
    assert [
        name for name in fault.caught_by if not is_caught_by(name, fault, 0, timeouts.TIMEOUT)
    ] == []


def test_every_check_has_a_fault():
    assert list_uncovered_checks(CHECKS, FAULTS) == []


def list_failures(name, checks):
    target = load_target(f"{__package__}.sessions:{name}")
    with create_scratch_directory() as directory, closing(target.runtime):
        results = [
            execute_check(check, target, Settings(check.profile, 0, timeouts.TIMEOUT), directory)[0]
            for check in checks
        ]
    assert sum(result["outcome"] == "passed" for result in results) > len(results) / 2
    return [result for result in results if "failure" in result or "inconclusive" in result]


@pytest.mark.parametrize("name", ["memory", "fixed_limit", "optimistic", "files"])
def test_correct_session_passes(name):
    assert list_failures(name, CHECKS) == []


def test_transcript_bridge_reads_past_the_default_limit():
    areas = ("transcript.append", "transcript.order", "transcript.tail")
    checks = [check for check in list_checks("transcript") if any(map(check.matches, areas))]
    assert list_failures("fixed_limit", checks) == []


def test_sample_items_have_the_sdks_types():
    from agents import TResponseInputItem
    from pydantic import TypeAdapter

    validator = TypeAdapter(TResponseInputItem)
    for item in ALL_ITEMS:
        validator.validate_python(item)

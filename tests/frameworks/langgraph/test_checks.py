"""Every check fails on a wrong saver, and none on a correct one."""

from contextlib import closing

import pytest

pytest.importorskip("langgraph.graph")

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults

FAULTS = list_faults(f"{__package__}.faults")


def run_checks(target_name, contract, profile, selector=""):
    """Return the results of the checks whose id or requirement starts with `selector`."""
    target, settings = load_target(f"{__package__}.{target_name}"), Settings(profile)
    checks = [check for check in list_checks(contract) if check.matches(selector or contract)]
    with create_scratch_directory() as directory, closing(target.runtime):
        return [
            execute_check(check, target, settings, directory)[0]
            for check in checks
            if settings.includes_profile(check.profile)
        ]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.split(":")[1][:-8])
def test_fault_is_caught(fault):
    assert [name for name in fault.caught_by if not is_caught_by(name, fault)] == []


def test_every_check_has_a_fault():
    assert list_uncovered_checks(list_checks("langgraph"), FAULTS) == []


@pytest.mark.parametrize("contract", ["langgraph", "transcript"])
@pytest.mark.parametrize("saver", ["tables", "async_only", "log"])
def test_correct_saver_passes(saver, contract):
    profile = "standard" if (saver, contract) == ("tables", "langgraph") else "quick"
    results = run_checks(f"savers:{saver}", contract, profile)
    assert [item for item in results if "failure" in item or item.get("inconclusive")] == []
    assert sum(item["outcome"] == "passed" for item in results) > 30


def test_bridge_reports_a_torn_checkpoint():
    results = run_checks("faults.checkpoints:DropsChannelValues.adapter", "transcript", "quick")
    failures = [item["failure"] for item in results if "failure" in item]
    assert any("torn checkpoint" in failure.get("actual", "") for failure in failures)
    assert not any("KeyError" in failure["message"] for failure in failures)


@pytest.mark.parametrize(
    ("saver", "requirement"),
    [
        ("checkpoints:CachesSyncReads", "handles.shared"),
        ("listing:LimitsBeforeTheCursor", "transcript.tail"),
        ("listing:OmitsAThread", "transcript.list"),
    ],
)
def test_bridge_hides_no_failure(saver, requirement):
    results = run_checks(f"faults.{saver}.adapter", "transcript", "quick", requirement)
    assert "failed" in {item["outcome"] for item in results}

"""Each check of the contract fails on a wrong repository, and passes on correct ones."""

from contextlib import closing
from importlib.util import find_spec

import pytest

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from tests import timeouts
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults
from tests.frameworks.support import require_modules

pytestmark = require_modules("strands")
FAULTS = list_faults(f"{__package__}.faults") if find_spec("strands") else []


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.split(":")[1][:-8])
def test_fault_is_caught(fault):
    missed = [
        name for name in fault.caught_by if not is_caught_by(name, fault, 0, timeouts.TIMEOUT)
    ]
    assert missed == []


def test_every_check_has_a_fault():
    assert list_uncovered_checks(list_checks("strands"), FAULTS) == []


def list_findings(spec, contract, profile):
    """Return the outcome of each requirement that has a check which fails or has no verdict."""
    target, settings = load_target(spec), Settings(profile, timeout=timeouts.TIMEOUT)
    checks = [one for one in list_checks(contract) if settings.includes_profile(one.profile)]
    with create_scratch_directory() as directory, closing(target.runtime):
        results = [execute_check(one, target, settings, directory)[0] for one in checks]
    findings = [result for result in results if "failure" in result or "inconclusive" in result]
    print(*findings, sep="\n")
    return {result["requirements"][0]: result["outcome"] for result in findings}


@pytest.mark.parametrize(
    ("name", "contract", "profile", "warned"),
    [
        ("sqlite", "strands", "standard", []),
        ("sqlite", "transcript", "quick", ["privacy.file-modes"]),
        (
            "minimal",
            "strands",
            "standard",
            ["strands.timestamps", "strands.no-overwrite", "strands.update-absent"],
        ),
    ],
)
def test_correct_repository_conforms(name, contract, profile, warned):
    findings = list_findings(f"{__package__}.correct:{name}", contract, profile)
    assert findings == dict.fromkeys(warned, "warned")


@pytest.mark.parametrize("name", ["Table", "Files"])
def test_base_of_the_faults_conforms(name):
    spec = f"{__package__}.faults.bases:{name}.adapter"
    assert list_findings(spec, "strands", "quick") == {}

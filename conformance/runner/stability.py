"""Selects the fields of a failure's signature that a baseline can expect to recur."""

import inspect
from dataclasses import replace
from pathlib import Path

from sessiontck.conformance.harness.check import Check
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.signature import COARSE_FIELDS, Signature
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.spec.catalog import FUZZ_REQUIREMENT

_NONDETERMINISTIC_CHECKS = (
    # Their inputs come from the store's source code, so any edit of it changes them.
    "the_stores_own_names_are_ids_like_any_other",
    "the_stores_own_markers_round_trip",
    # The cancellation races the write.
    "cancelled_write_is_whole_or_absent",
)


def is_nondeterministic(check: Check) -> bool:
    """Whether one bug can fail `check` in different ways: it is a race or has generated inputs."""
    return (
        check.requirement == FUZZ_REQUIREMENT
        or check.name in _NONDETERMINISTIC_CHECKS
        or _imports_package(check, "concurrency")
    )


def select_stable_fields(
    check: Check, target: Target, settings: Settings, directory: Path, signature: Signature
) -> Signature:
    """Run the check again with another seed and profile, and drop each field that changes."""
    if is_nondeterministic(check):
        return {"kind": signature["kind"]}
    if signature["kind"] != "violation" or _imports_package(check, "faults"):
        # The step at which a fault is injected changes with any edit of the store.
        signature = {name: signature[name] for name in COARSE_FIELDS if name in signature}
    is_quick = check.profile == "quick"
    if not is_quick and "problem" in signature:
        # Such an assertion may poll or measure, so its last call and its numbers depend on timing.
        signature = {"kind": signature["kind"], "problem": signature["problem"]}
    if signature["kind"] == "violation":
        other_profile = "quick" if settings.profile == "thorough" else "thorough"
        profile = other_profile if is_quick else settings.profile
        other_settings = replace(settings, seed=settings.seed + 1, profile=profile)
        repeated, _ = execute_check(check, target, other_settings, directory)
        other = repeated["failure"]["signature"] if "failure" in repeated else {"kind": "violation"}
        signature = {name: value for name, value in signature.items() if other.get(name) == value}
    if not is_quick and signature.keys() - COARSE_FIELDS:
        signature["profile"] = settings.profile
    return signature


def _imports_package(check: Check, package: str) -> bool:
    """Whether the check's module imports from that package of the kit. No quick check uses one."""
    prefix = f"sessiontck.conformance.{package}."
    modules = (
        getattr(value, "__module__", None)
        for value in inspect.unwrap(check.function).__globals__.values()
    )
    return check.profile != "quick" and any(str(name).startswith(prefix) for name in modules)

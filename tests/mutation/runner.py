"""Runs the conformance checks on a mutant. Import this after creating the sandbox."""

import importlib
import math
import pkgutil
import signal
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from sessiontck.conformance import fuzz
from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_all_checks
from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.report.model import is_failure
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.spec.registry import list_contract_names, load_contract
from tests.mutation.sandbox import get_module_name

BACKENDS = {
    **{name: f"sessiontck.adapters.builtin:{name}" for name in ("memory", "sqlite", "file")},
    "whole_snapshots": "tests.mutation.whole_snapshots:adapter",
}
SETTINGS = Settings(profile="standard", strict=True, timeout=4)

_CHECKS = {check.id: check for check in list_all_checks()}
_SECONDS_PER_CHECK = 60


class Trial(NamedTuple):
    """A check that passes on an unchanged backend."""

    backend: str
    check: str
    seconds: float
    probes: set[int]


def warm_caches():
    """Import modules and compile schemas once, rather than in each fork."""
    for module in pkgutil.walk_packages(fuzz.__path__, f"{fuzz.__name__}."):
        importlib.import_module(module.name)
    for contract in list_contract_names():
        for operation in load_contract(contract).operations.values():
            if operation.validator:
                operation.validator.compile_schema()


def measure_coverage(sandbox, probes):
    """Run every check once on the unchanged code, to record its coverage and duration."""

    def run_all_checks():
        pairs = [(backend, c.id) for backend in BACKENDS for c in _list_checks(backend)]
        for pair, result in zip(pairs, _run_checks(pairs, Settings(strict=True)), strict=True):
            yield pair, result, probes.collect_hits()
        yield None

    with sandbox.patch_sources(probes.install_probes()):
        *outputs, last = sandbox.run_in_fork(run_all_checks)
    if last is not None:
        raise SystemExit(f"The checks ended early on the unchanged code, after {last[0]}.")
    for pair, result, _ in outputs:
        if "failure" in result:
            print(
                "Left out, as it fails on the unchanged code:", *pair, result["failure"]["message"]
            )
    return [Trial(*pair, r["seconds"], hit) for pair, r, hit in outputs if r["outcome"] == "passed"]


def prioritize_checks(trials, kills):
    """Order `trials`: fast checks and those with `kills` first, similar variants later."""
    repeats, cost = Counter(), {}
    for trial in sorted(trials, key=lambda trial: trial.seconds):
        check = _CHECKS[trial.check]
        kind = check.function, check.contract
        start_up = 0.002 if check.profile == "quick" else 0.1
        weight = (1 + 2 * repeats[kind]) / (1 + 5 * kills[f"{trial.backend} {trial.check}"])
        cost[trial[:2]] = (trial.seconds + start_up) * weight
        repeats[kind] += 1
    return sorted(cost, key=cost.get)


def run_mutant(sandbox, mutant, pairs, timeout):
    """Return (outcome, killing check, reason). `timeout` is in seconds."""
    with sandbox.patch_sources({mutant.file: mutant.source}):
        while outputs := sandbox.run_in_fork(_iter_verdicts, mutant.file, pairs, timeout):
            outcome, by, _ = outputs[-1]
            if outcome != "killed":
                return outputs[-1]
            # A kill must repeat: on a busy machine, a call may seem to hang or to cost too much.
            killer = tuple(by.split())
            if (
                sandbox.run_in_fork(_iter_verdicts, mutant.file, [killer] * 3, math.inf)[-1][0]
                == "killed"
            ):
                return outputs[-1]
            if not (pairs := pairs[pairs.index(killer) + 1 :]):
                return "survived", "", ""
    return "import_error", "", ""


def _iter_verdicts(file, pairs, timeout):
    """Yield provisional verdicts. The last one applies if the process exits or is killed."""
    signal.alarm(_SECONDS_PER_CHECK)
    try:
        importlib.import_module(get_module_name(file))
    except Exception:
        return
    deadline, results, errors = time.monotonic() + timeout, _run_checks(pairs, SETTINGS), []
    for backend, check in pairs:
        if time.monotonic() > deadline:
            yield "unfinished", "", "; ".join(errors[:1])
            return
        yield "killed", f"{backend} {check}", "hung, or ended the process"
        result = next(results)
        if is_failure(result, SETTINGS.strict):
            yield "killed", f"{backend} {check}", result["failure"]["message"][:200]
            return
        if result["outcome"] == "error":  # The kit's own exception is no verdict on the store.
            errors.append(f"{check}: {result['failure']['message'][:200]}")
    yield "survived" if pairs else "unreached", "", "; ".join(errors[:1])


def _run_checks(pairs, settings):
    runtime = Runtime()
    runtime.watchdog.start(Path("journal").absolute(), settings.timeout)
    with create_scratch_directory() as directory:
        for backend, check in pairs:
            signal.alarm(_SECONDS_PER_CHECK)
            yield execute_check(
                _CHECKS[check], load_target(BACKENDS[backend], runtime), settings, directory
            )[0]


def _list_checks(backend):
    adapter = load_target(BACKENDS[backend]).adapter
    return [
        check
        for check in _CHECKS.values()
        # The lease manager is not among the mutated files.
        if check.contract in adapter.contracts and check.contract != "leases"
        if SETTINGS.includes_profile(check.profile)
        if check.when is None or check.when(adapter, SETTINGS)
    ]

"""`python -m tests.frameworks.mutation FRAMEWORK`: its own kit and ours, on the same mutants.

`tests/frameworks/FRAMEWORK/mutation.py` defines:

- `DEFINITIONS`: for each module of the reference store, the qualified names to mutate.
- `adapter`: its factory must look up the class in that module at each call.
- `iter_own_failures()`: runs the framework's kit, and yields the name of each test that fails.

A check that fails on the unmutated store is ignored, in both kits. The exit status is 1 if the
framework's kit kills a mutant that our `quick` profile does not.
"""

import argparse
import math
import signal
import sys
import tempfile
import time
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from io import StringIO
from random import Random

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_adapter_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.report.model import is_failure
from sessiontck.conformance.runner.execute import execute_check
from tests.frameworks.mutants import list_mutants
from tests.mutation.runner import warm_caches
from tests.mutation.sandbox import run_in_fork

SETTINGS = Settings(profile="quick")


class Comparison:
    """Every run is in a fork, and yields provisional verdicts: the last applies if it is killed."""

    def __init__(self, subject, directory, strict):
        self._subject, self._directory, self._strict = subject, directory, strict
        self._kill_counts = Counter()
        self._checks = {
            check.id: check
            for check in list_adapter_checks(subject.adapter, None)
            if SETTINGS.includes_profile(check.profile)
            if check.when is None or check.when(subject.adapter, SETTINGS)
        }
        ((self.seconds_by_check, self.ignored_checks, self.ignored_tests, self._own_seconds),) = (
            run_in_fork(directory, self._measure_baseline)
        )

    def run_kits(self, mutant):
        """Return the killer in their kit and in ours, each "" if none; None if it cannot import."""
        theirs = run_in_fork(self._directory, self._iter_own_verdicts, mutant)
        if not theirs:
            return None
        ours = run_in_fork(self._directory, self._iter_our_verdicts, mutant)[-1]
        self._kill_counts[ours] += 1
        return theirs[-1], ours

    def _measure_baseline(self):
        results = list(self._iter_results(self._checks))
        seconds = {one["check"]: one["seconds"] for one in results if one["outcome"] == "passed"}
        failed = [one["check"] for one in results if "failure" in one]
        start_time = time.monotonic()
        own_failures = set(self._subject.iter_own_failures())
        yield seconds, failed, own_failures, time.monotonic() - start_time

    def _iter_own_verdicts(self, mutant):
        _set_time_limits(self._own_seconds)
        try:
            mutant.install()
        except Exception:
            return
        yield "timeout"
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            failures = self._subject.iter_own_failures()
            yield next((name for name in failures if name not in self.ignored_tests), "")

    def _iter_our_verdicts(self, mutant):
        def estimate_cost(check_id):
            return (self.seconds_by_check[check_id] + 0.002) / (
                1 + 20 * self._kill_counts[check_id]
            )

        mutant.install()
        check_ids = sorted(self.seconds_by_check, key=estimate_cost)
        results = self._iter_results(check_ids)
        for check_id in check_ids:
            _set_time_limits(self.seconds_by_check[check_id])
            yield check_id
            if is_failure(next(results), self._strict):
                return
        yield ""

    def _iter_results(self, check_ids):
        target = Target(f"{self._subject.__name__}:adapter", self._subject.adapter)
        with create_scratch_directory() as directory:
            for check_id in check_ids:
                yield execute_check(self._checks[check_id], target, SETTINGS, directory)[0]


def _set_time_limits(baseline_seconds):
    """A busy loop reaches the CPU time limit; only a deadlock reaches the wall-clock limit."""
    signal.setitimer(signal.ITIMER_PROF, 2 + 5 * baseline_seconds)
    signal.alarm(math.ceil(15 + 10 * baseline_seconds))


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("framework")
    parser.add_argument("--sample", type=int, help="the number of mutants; by default, all")
    parser.add_argument("--seed", type=int, default=0, help="selects the sample")
    parser.add_argument("--match", default="", help="only mutants whose description has this text")
    parser.add_argument("--strict", action="store_true", help="a failed SHOULD is a kill too")
    parser.add_argument("--verbose", action="store_true", help="print every mutant's verdicts")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    warnings.simplefilter("ignore")
    subject = import_module(f"tests.frameworks.{arguments.framework}.mutation")
    mutants = [
        mutant
        for module, definitions in subject.DEFINITIONS.items()
        for mutant in list_mutants(module, definitions)
        if arguments.match in str(mutant)
    ]
    Random(arguments.seed).shuffle(mutants)
    warm_caches()
    verdicts = {}
    with tempfile.TemporaryDirectory(prefix="mutation-") as directory:
        comparison = Comparison(subject, directory, arguments.strict)
        print(f"{len(mutants)} mutants, {len(comparison.seconds_by_check)} checks of ours")
        print("ignored in ours:", *comparison.ignored_checks)
        print("ignored in theirs:", *sorted(comparison.ignored_tests), flush=True)
        for mutant in mutants[: arguments.sample]:
            if killers := comparison.run_kits(mutant):
                verdicts[mutant] = killers
                if arguments.verbose:
                    print(f"theirs={killers[0]!r} ours={killers[1]!r} {mutant}", flush=True)
    theirs, ours = ({one for one in verdicts if verdicts[one][index]} for index in (0, 1))
    print(f"{len(verdicts)} mutants run: theirs kills {len(theirs)}, ours kills {len(ours)}")
    for title, group in (
        ("neither", set(verdicts) - theirs - ours),
        ("only theirs", theirs - ours),
    ):
        print(f"killed by {title}: {len(group)}", *sorted(group), sep="\n  ")
    return int(bool(theirs - ours))


if __name__ == "__main__":
    sys.exit(main())

"""`python -m tests.soak [SEEDS] [TARGET...]`: detect flaky verdicts.

While every core is busy, each correct store must pass on every seed, and each racy fault be caught.
"""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests import correct
from tests.fault_support import is_caught_by
from tests.test_faults import FAULTS


def burn_cpu():
    while True:
        pass


def is_passing(target, seed):
    command = [sys.executable, "-m", "sessiontck", "run", target, f"--seed={seed}"]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        print(run.stdout, flush=True)
    return run.returncode == 0


def is_caught(fault, seed):
    return all(is_caught_by(name, fault, seed) for name in fault.caught_by)


def main(seeds="20", *targets):
    trials = {target: partial(is_passing, target) for target in targets}
    if not targets:
        for module in pkgutil.iter_modules(correct.__path__):
            trials[module.name] = partial(is_passing, f"tests.correct.{module.name}:adapter")
        trials |= {fault.target: partial(is_caught, fault) for fault in FAULTS if fault.racy}
    for _ in range(os.cpu_count()):
        multiprocessing.Process(target=burn_cpu, daemon=True).start()
    misses = 0
    with ProcessPoolExecutor(2 * os.cpu_count(), multiprocessing.get_context("spawn")) as pool:
        runs = {name: pool.map(trial, range(1, int(seeds) + 1)) for name, trial in trials.items()}
        for name, outcomes in runs.items():
            good = sum(outcomes)
            misses += int(seeds) - good
            print(f"{good} of {seeds}  {name}", flush=True)
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

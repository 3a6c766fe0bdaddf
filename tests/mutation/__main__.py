"""python -m tests.mutation --seed N --sample 400. See docs/mutation.md."""

import argparse
import csv
import json
import math
import pickle
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.mutation.mutants import iter_shuffled_mutants, list_mutations
from tests.mutation.probes import Probes
from tests.mutation.sandbox import Sandbox

MIN_SCORE = 0.9
EXCLUDED_CLASSES = ("equivalent", "outside")
LABELS = Path(__file__).with_name("survivors.tsv")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--sample", type=int, default=400, help="how many mutants to test")
    parser.add_argument(
        "--timeout",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="stop testing a mutant after this long, and count it as a survivor",
    )
    parser.add_argument(
        "--work",
        type=Path,
        metavar="DIRECTORY",
        help="keep the copy of the code and the verdicts here, or resume from them",
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no fork is left running.
    with tempfile.TemporaryDirectory(prefix="sessiontck-mutation-") as temporary:
        sandbox = Sandbox((options.work or Path(temporary)).resolve())
        verdicts = list(run_sample(sandbox, options.seed, options.sample, options.timeout))
    return 0 if print_report(verdicts) >= MIN_SCORE else 1


def run_sample(sandbox, seed, size, timeout):
    from tests.mutation import runner  # Only now does `sessiontck` resolve to the copy.

    sandbox.preload_imports()
    runner.warm_caches()
    probes = Probes(sandbox.sources, sandbox.directory / "probes")
    changes = load_cached(
        sandbox.directory / "changes.pickle", lambda: list_mutations(sandbox.sources)
    )
    trials = load_cached(
        sandbox.directory / "trials.pickle", lambda: runner.measure_coverage(sandbox, probes)
    )
    print(f"{len(changes)} possible mutants, {len(trials)} checks", flush=True)
    log = sandbox.directory / f"seed-{seed}.jsonl"
    log.touch()
    known = {v["id"]: v for v in map(json.loads, log.read_text("utf-8").splitlines())}
    labels, tested_count = read_labels(), 0
    for mutant in iter_shuffled_mutants(sandbox.sources, changes, seed):
        verdict = known.get(mutant.id)
        if not verdict or (
            verdict["outcome"] == "unfinished"
            and verdict["seconds"] < timeout
            and labels.get(get_label_key(verdict)) not in EXCLUDED_CLASSES
        ):
            started = time.monotonic()
            covering_probes = probes.find_probes(mutant.file, mutant.line)
            kills = Counter(v["by"] for v in known.values() if v["file"] == mutant.file)
            pairs = runner.prioritize_checks(
                [t for t in trials if t.probes & covering_probes], kills
            )
            outcome, by, reason = runner.run_mutant(sandbox, mutant, pairs, timeout)
            verdict = known[mutant.id] = {
                **{name: getattr(mutant, name) for name in ("id", "file", "before", "after")},
                "outcome": outcome,
                "by": by,
                "why": reason,
                "seconds": round(time.monotonic() - started, 2),
            }
            with log.open("a", encoding="utf-8") as file:
                print(json.dumps(verdict), file=file)
            print(f"{tested_count + 1:4} {outcome:10} {mutant.id} {by}", flush=True)
        if verdict["outcome"] != "import_error":
            yield verdict
            if (tested_count := tested_count + 1) == size:
                return


def load_cached(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def get_label_key(row):
    """Key a mutant by its text, so that its label survives edits elsewhere in the file."""
    return row["file"], row["before"], row["after"]


def read_labels():
    with LABELS.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {get_label_key(row): row["class"] for row in rows}


def print_report(verdicts):
    """Print the unexcluded survivors and both scores. Return the score within the contract."""
    labels, classes = read_labels(), Counter()
    for verdict in verdicts:
        killed = verdict["outcome"] == "killed"
        classes[
            label := "killed" if killed else labels.get(get_label_key(verdict), "unlabelled")
        ] += 1
        if not killed and label not in EXCLUDED_CLASSES:
            print("\n{0}, {outcome}: {id}\n  - {before}\n  + {after}".format(label, **verdict))
    killed, within = classes["killed"], len(verdicts) - sum(classes[e] for e in EXCLUDED_CLASSES)
    print(f"\n{', '.join(f'{count} {label}' for label, count in classes.most_common())}")
    print(f"Raw: {killed} of {len(verdicts)}, {killed / len(verdicts):.1%}")
    print(f"Within the contract: {killed} of {within}, {killed / max(within, 1):.1%}")
    return killed / max(within, 1)


if __name__ == "__main__":
    sys.exit(main())

"""`python -m tests.frameworks.released_bugs [FRAMEWORK...]`: the kit on published releases.

Each `[[bug]]` of a framework's `released_bugs.toml` has a `summary`, a `target`, the `only`
selectors that must fail with the `buggy` packages and pass with the `fixed` ones (if it was
fixed), and optionally `servers` and `python`.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

from tests.frameworks.servers import run_servers
from tests.frameworks.support import ROOT


def run_kit(bug, packages):
    """Return the run of `sessiontck run` in a temporary environment that has `packages`."""
    command = ["uv", "run", "--quiet", "--isolated", "--no-project", f"--with-editable={ROOT}"]
    command += [f"--with={package}" for package in packages]
    command += [f"--python={bug['python']}"] if "python" in bug else []
    command += ["sessiontck", "run", bug["target"], "--strict"]
    command += [f"--only={selector}" for selector in bug["only"]]
    with run_servers(*bug.get("servers", ())):
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def main(*frameworks):
    error_count = 0
    for path in sorted(Path(__file__).parent.glob("*/released_bugs.toml")):
        if frameworks and path.parent.name not in frameworks:
            continue
        for bug in tomllib.loads(path.read_text("utf-8"))["bug"]:
            print(f"{path.parent.name}: {bug['summary']}", flush=True)
            for release, expected in (("buggy", "DOES NOT CONFORM"), ("fixed", "CONFORMS")):
                if release in bug:
                    run = run_kit(bug, bug[release])
                    verdict = run.stdout.rstrip().rpartition("\n")[2].partition(":")[0]
                    print(f"  {bug[release][0]}: {verdict}", flush=True)
                    if verdict != expected:
                        error_count += 1
                        print(run.stdout, run.stderr, flush=True)
    return int(error_count > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

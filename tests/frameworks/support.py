"""Runs the kit on a framework's real store, and reads its results from docs/frameworks/."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
TIMING_DEPENDENT = ("races.", "chat.first-writes", "llama_index.atomic-replace")
"""A real store's race or cancellation window may be missed in one run. Reproductions show them."""


def require_modules(*modules):
    """Skip unless these are installed, importing none: an example turns telemetry off first."""

    def is_missing(module):
        try:
            return find_spec(module) is None
        except ModuleNotFoundError:
            return True

    missing = ", ".join(filter(is_missing, modules))
    return pytest.mark.skipif(bool(missing), reason=f"{missing} is not installed")


def list_failed_musts(target, directory, *options):
    """Return the ids of the requirements that fail in `sessiontck run target`."""
    report = directory / "report.json"
    command = [sys.executable, "-m", "sessiontck", "run", target, "--report", report, *options]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode in (0, 1)
    results = json.loads(report.read_text("utf-8"))["results"]
    assert "error" not in {result["outcome"] for result in results}
    failed = [result for result in results if result["outcome"] == "failed"]
    return {requirement for result in failed for requirement in result["requirements"]}


def list_published_musts(example):
    """Return the requirement ids in the table under the heading that links to `example`."""
    pages = (page.read_text("utf-8") for page in ROOT.glob("docs/frameworks/*.md"))
    sections = [section for page in pages for section in re.split("\n##+ ", page)[1:]]
    (section,) = [text for text in sections if f"examples/{example})" in text.partition("\n")[0]]
    rows = [line.split("|")[1] for line in section.splitlines() if line.startswith("| `")]
    return {requirement for cell in rows for requirement in re.findall(r"`([\w.-]+)`", cell)}


def assert_as_published(example, directory):
    # The checks of cost are SHOULDs, and most of the time that a slow store takes.
    failed = list_failed_musts(f"examples/{example}", directory, "-k", "not cost_ignores")
    assert_matches_published(failed, example)


def assert_matches_published(failed, example):
    """Nothing unpublished fails, and all that is published does, unless timing decides that."""
    published = list_published_musts(example)
    # Whether a random program also triggers a published fault depends on the seed.
    unexpected = failed - published - ({"model.any-sequence"} if published else set())
    missed = {one for one in published - failed if not one.startswith(TIMING_DEPENDENT)}
    assert not unexpected and not missed, f"unexpected: {unexpected}; missed: {missed}"


def assert_reproduces(script):
    path = EXAMPLES / "reproductions" / script
    assert "sessiontck" not in path.read_text("utf-8")
    command = [sys.executable, "-m", "pytest", "-q", path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout

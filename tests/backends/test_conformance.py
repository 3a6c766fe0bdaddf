"""Each built-in backend meets every MUST and SHOULD."""

import json
import subprocess
import sys

import pytest

NAMED_CASES = {
    "lifecycle.compaction-family",
    "lifecycle.shared-pre-compaction",
    "lifecycle.usage-family",
    "lifecycle.topic-key-no-jsonl",
}
CONTRACTS = {
    "memory": {"transcript", "session", "snapshots", "rows", "lifecycle"},
    "file": {"transcript", "snapshots", "leases", "lifecycle"},
    "sqlite": {"transcript", "snapshots", "rows", "leases", "lifecycle"},
    "remote": {"transcript", "snapshots", "rows", "lifecycle"},
}


@pytest.mark.parametrize("backend", CONTRACTS)
def test_conforms_strictly(backend, tmp_path):
    command = [sys.executable, "-m", "sessiontck", "run", backend, "--strict", "--report=r.json"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    report = json.loads((tmp_path / "r.json").read_text("utf-8"))
    passed = [result for result in report["results"] if result["outcome"] == "passed"]
    assert report["complete"]
    assert {result["contract"] for result in passed} == CONTRACTS[backend]
    if "lifecycle" in CONTRACTS[backend]:
        assert {result["requirements"][0] for result in passed} >= NAMED_CASES

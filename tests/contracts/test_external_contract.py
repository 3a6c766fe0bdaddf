"""A contract is two packages and their entry points, with no edit to the kit."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.user import User

PROJECT = Path(__file__).with_name("counters")
ADAPTERS = """
from collections import Counter
from sessiontck import Adapter
from toy_contract import Reading

class Store:
    def __init__(self, location):
        self.totals = Counter()
    def increment(self, name, amount):
        self.totals[name] += amount
    def get_reading(self, name):
        return Reading(name, self.totals[name])

class AsyncStore:
    def __init__(self, location):
        self.store = Store(location)
    async def aincrement(self, name, amount):
        self.store.increment(name, amount)
    async def aget_reading(self, name):
        return self.store.get_reading(name)

class Overwriting(Store):
    def increment(self, name, amount):
        self.totals[name] = amount

correct = Adapter("correct", counters=Store, lacks=["counters.durable"])
correct_async = Adapter("correct_async", counters=AsyncStore)
overwriting = Adapter("overwriting", counters=Overwriting)
"""


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """The project's wheel, unpacked as an installer would."""
    directory = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory]
    subprocess.run(command, cwd=PROJECT, check=True, capture_output=True)
    shutil.unpack_archive(next(directory.glob("*.whl")), directory, "zip")
    return str(directory)


def test_installed_contract_is_run_and_reported(site_directory, tmp_path):
    user = User(tmp_path)
    user.write("mine.py", ADAPTERS)
    targets = [f"mine.py:{name}" for name in ("correct", "correct_async", "overwriting")]
    run = user.run(*targets, "--report=page.html", PYTHONPATH=site_directory)
    assert (run.status, run.outcomes) == (1, ["passed", "passed", "failed"])
    assert "`increment` adds to the named counter" in run.output
    assert '{"$type": "Reading", "name": "a", "total": 3}' in run.output
    assert ".total in the reply differs" in run.output
    explained = user.call("sessiontck", "explain", "counters.increment", PYTHONPATH=site_directory)
    assert "increments_add_up (on counters;" in explained.output


def test_mypy_rejects_a_misspelt_operation(tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "project")
    suite = project / "toy_suite/__init__.py"
    suite.write_text(suite.read_text().replace('increment("a", 3)', 'incremnt("a", 3)'))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "toy_suite"]
    output = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout
    assert '"Counters" has no attribute "incremnt"' in output
    assert "Found 1 error" in output

"""Checks that a user writes beside their adapter."""

import pytest

from tests.cli.user import User
from tests.test_docs import ROOT, find_code_blocks

STORE = """
import os
from sessiontck import Adapter, check
from sessiontck.conformance.kit import assert_raises, run_concurrently

class Store:
    name = "mine"
    def __init__(self, location):
        self.sessions = {}
    def append(self, session_id, messages):
        self.sessions.setdefault(session_id, []).extend(messages)
    def read(self, session_id, last=None):
        return list(self.sessions.get(session_id, []))
    async def pop(self, session_id):
        return self.sessions[session_id].pop(int(os.environ.get("POP_INDEX", -1)))

adapter = Adapter("mine", transcript=Store)
"""
POP = """
@check("team.pop", "pop returns the <newest> message.")
def pop_returns_newest(case):
    store = case.open()
    assert store.name == "mine"
    with assert_raises(KeyError):
        store.pop("s")
    store.append("s", [{"n": 1}, {"n": 2}])
    assert store.pop("s") == {"n": 2}
"""


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    user.write("mine.py", STORE + POP)
    return user


def test_documented_checks_pass(user):
    user.write("mine.py", "\n".join(find_code_blocks(ROOT / "docs/own-checks.md", "python")))
    run = user.run("mine.py", "--only=team")
    assert (run.status, run.outcomes) == (0, ["passed", "passed"])


def test_failure_is_in_every_report(user):
    reports = ["report.html", "report.md", "report.xml"]
    run = user.run("mine.py", "--only=team", *(f"--report={n}" for n in reports), POP_INDEX="0")
    assert run.status == 1
    assert "team.pop (MUST)\n  pop returns the <newest> message." in run.output
    assert 'pop("s")  -> {"n": 1}' in run.output
    assert '`assert store.pop("s") == {"n": 2}` failed' in run.output
    assert "rerun: sessiontck run mine.py --only team.pop" in run.output
    for name in reports:
        assert "pop returns the " in (user.directory / name).read_text()
    assert "<newest>" not in (user.directory / "report.html").read_text()


def test_failure_can_be_in_a_baseline(user):
    command = ["mine.py", "--baseline=known.txt"]
    assert user.run(*command, "--only=team", "--update-baseline", POP_INDEX="0").status == 0
    assert user.run(*command, "--only=team", POP_INDEX="0").outcomes == ["known"]
    assert "STALE BASELINE" in user.run(*command, "--only=team").output
    assert user.run(*command, "--only=reads.absent").report["notes"] == []


def test_plugin_runs_the_check(user):
    arguments = ["--sessiontck=mine.py", "--sessiontck-only=team"]
    assert user.wait_for_exit(user.pytest(*arguments)).status == 0
    run = user.wait_for_exit(user.pytest(*arguments, POP_INDEX="0"))
    assert (run.status, "pop returns the <newest> message." in run.output) == (1, True)


def test_assertion_in_a_child_process_is_a_failure(user):
    race = """
def work(case, client):
    assert client.number == 1

@check("team.race", level="SHOULD")
def race(case):
    "The docstring is the requirement."
    run_concurrently(case, 2, work, processes=True)
"""
    user.write("mine.py", STORE + race)
    run = user.run("mine.py", "--only=team")
    assert (run.status, run.outcomes) == (0, ["warned"])
    assert "The docstring is the requirement." in run.output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (', "pop returns the <newest> message."', "", "team.pop needs a text"),
        ('"team.pop"', '"pop"', "needs a requirement id"),
        ('"team.pop"', '"transcript.tail"', "is a requirement of the spec"),
        ('message.")', 'message.", needs=["durabel"])', "Did you mean"),
        ("def pop_returns", "async def pop_returns", "must be a plain function"),
        ("pop_returns_newest", "append_adds_at_the_end", "is used twice"),
        ("store.pop", "store.popp", "unknown operation 'popp'"),
        ("case.open()", "1 / 0", "the check raised ZeroDivisionError"),
    ],
)
def test_mistake_in_a_check_gives_no_verdict(user, old, new, message):
    user.write("mine.py", STORE + POP.replace(old, new))
    run = user.run("mine.py", "--only=team")
    assert (run.status, message in run.output) == (2, True), run.output


def test_optimized_python_gives_no_verdict(user):
    assert user.run("mine.py", "--only=team", POP_INDEX="0", PYTHONOPTIMIZE="1").status == 2

"""A slow store is told from a hung one, and a check that runs out of time gives no verdict."""

import pytest

from sessiontck import Adapter
from sessiontck.adapters.memory import open_transcripts
from sessiontck.conformance.harness import case as case_module
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.runner.execute import execute_check

STORE = """
import os, threading, time
from sessiontck import Adapter, check
from sessiontck.adapters.file.transcripts import FileTranscripts

class Store(FileTranscripts):
    def sleep(self, seconds):
        time.sleep(seconds)

def open_after_imports(location):
    import slow_import_0
    return Store(location)

adapter = Adapter("mine", transcript=Store)
importing = Adapter("importing", transcript=open_after_imports)

@check("team.sleep", "It sleeps.", each={"gradual": [1.1, 60], "sudden": [0, 60]})
def sleeps(case, durations):
    store = case.open()
    for seconds in durations:
        store.sleep(seconds)

@check("team.large", "A larger store has longer to reply.")
def sleeps_when_large(case):
    store = case.open()
    store.append("s", [{}] * 25_000)
    store.sleep(3)
"""


@pytest.fixture(autouse=True)
def write_store(user):
    user.write("mine.py", STORE)


def test_timeout_after_slow_calls_gives_no_verdict(user):
    run = user.run("mine.py", "--only=transcript:sleeps:gradual", "--timeout=4")
    assert (run.status, "a longer --timeout allows more" in run.output) == (2, True)
    assert "lock" not in run.output


def test_timeout_after_fast_calls_is_a_hang(user):
    run = user.run("mine.py", "--only=transcript:sleeps:sudden", "--timeout=4")
    assert (run.status, "sleep hung: no reply within 4 s" in run.output) == (1, True)


def test_timeout_grows_with_the_store(user):
    assert user.run("mine.py", "--only=team.large", "--timeout=2").status == 0


def test_imports_inside_a_factory_are_no_hang(user):
    """Together the imports take longer than the timeout, in the worker and in each child."""
    for index in range(12):
        user.write(
            f"slow_import_{index}.py",
            f"import time; time.sleep(0.3); import slow_import_{index + 1}",
        )
    user.write("slow_import_12.py", "")
    run = user.run("mine.py:importing", "--only=races.first-open", "--timeout=3")
    assert (run.status, run.outcomes) == (0, ["passed"])


@pytest.mark.parametrize("name", ["long_session_round_trips", "order_holds_over_many_appends"])
def test_spent_budget_is_inconclusive(name, monkeypatch, tmp_path):
    monkeypatch.setattr(case_module, "_BASE_BUDGET_SECONDS", -1)
    (check,) = [check for check in list_checks("transcript") if check.name == name]
    target = Target("slow", Adapter("slow", transcript=open_transcripts))
    result, _ = execute_check(check, target, Settings(), tmp_path)
    assert result["inconclusive"]
    assert "--timeout" in result["reason"]

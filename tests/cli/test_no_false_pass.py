"""Nothing that a store or a user's settings do ends `run` in a false pass, or leaves litter."""

import os
import re
import signal
import sys

import pytest

from tests.cli.user import ABSENT, DELETE, NUL, ORDER, select_only, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stores here need POSIX")

IN_CHILDREN_ONLY = """
import os, sys
from sessiontck import Adapter
from sessiontck.adapters.file.transcripts import FileTranscripts

class Store(FileTranscripts):
    def append(self, *arguments):
        if "xdist" not in sys.modules:
            os._exit(0)
        super().append(*arguments)

adapter = Adapter("mine", transcript=Store)
"""
HANGS_WITH_A_LOCK = """
import time
from pathlib import Path
from stores import Store, adapter as make_adapter

LOCK = Path("lock").resolve()

class LockingStore(Store):
    def __init__(self, location):
        LOCK.touch(exist_ok=False)
        super().__init__(location)

    def append(self, *arguments):
        time.sleep(600)

def remove_lock(location):
    LOCK.unlink(missing_ok=True)

def open_unless_locked(location):
    assert not LOCK.exists()
    return Store(location)

hanging = make_adapter("hanging", LockingStore, cleanup=remove_lock)
later = make_adapter("later", open_unless_locked)
"""
OPERATIONS = {"call": "append", "factory": "open", "close": "close"}


def list_targets(*deeds):
    return [f"stores:{deed}_in_{place}" for deed in deeds for place in OPERATIONS]


def assert_each_failed(completed, words_by_deed):
    """Each adapter's failure names the cause, and shows where to look or what to do."""
    assert completed.status == 1
    assert completed.report["complete"]
    for name, result in completed.by_adapter.items():
        failure = result["failure"]
        assert result["outcome"] == "failed", name
        assert words_by_deed[name.partition("_")[0]] in failure["message"], name
        assert failure.get("hint") or any("stores.py" in frame for frame in failure["frames"]), name
        assert f"FAILED {name} " in completed.output


TWO_BUGS = """
from sessiontck import Adapter
from sessiontck.reference.transcripts import MemoryTranscripts

class Store(MemoryTranscripts):
    def append(self, id, messages):
        super().append(id.lower(), messages)

    def read(self, id, last=None):
        return super().read(id.lower(), last or None)

adapter = Adapter("mine", transcript=lambda _: Store(), lacks=["shared", "durable"])
"""


def test_one_bug_does_not_hide_another_that_gives_the_same_wrong_reply(user):
    user.write("mine.py", TWO_BUGS)
    checks = select_only("transcript.tail", "transcript:portable_ids_stay_apart:case")
    completed = user.run("mine.py", "--profile=quick", *checks)
    failed = [result for result in completed.report["results"] if result["outcome"] == "failed"]
    assert len({result["failure"]["cause"] for result in failed}) == 1
    assert re.findall(r"FAILED mine  (\S+)", completed.output) == [
        "transcript.tail",
        "ids.portable",
    ]


def test_an_empty_class_fails_once_with_a_count(user):
    completed = user.run("stores:empty", *select_only("transcript.append", "transcript.order"))
    assert completed.status == 1
    assert set(completed.outcomes) == {"failed"}
    assert completed.output.count("FAILED") == 1
    assert f"also: {len(completed.outcomes) - 1} more checks failed alike" in completed.output
    assert "has no append" in completed.output
    assert "hint: This contract requires: append, read." in completed.output


def test_whatever_a_store_raises_is_its_failure(user):
    words = {
        "exit": "SystemExit",
        "interrupt": "KeyboardInterrupt",
        "skip": "not today",
        "quit": "Exit: done",
        "error": "disk on fire",
    }
    completed = user.run(*list_targets(*words), *select_only(ORDER), "-n1")
    assert len(completed.outcomes) == 15
    assert_each_failed(completed, words)


def test_a_crash_is_a_failure_and_the_run_goes_on(user):
    targets = [*list_targets("segfault", "vanish"), "stores:fork_in_call"]
    completed = user.run(*targets, "stores:right", *select_only(ORDER), "-n2")
    assert completed.report["results"].pop()["outcome"] == "passed"
    ends = "ended the process"
    assert_each_failed(completed, {"segfault": "Segmentation fault", "vanish": ends, "fork": ends})
    for place, operation in OPERATIONS.items():
        failure = completed.by_adapter[f"segfault_in_{place}"]["failure"]
        assert failure["message"].startswith(operation)
        assert failure["calls"][-1].endswith("never returned")
        assert "stores.py" in failure["frames"][-1]


def test_a_hang_is_a_failure(user):
    targets = [*list_targets("freeze"), "stores:hang_in_call", "stores:stalls"]
    completed = user.run(*targets, *select_only(ORDER), "--timeout=1", "-n2")
    assert len(completed.outcomes) == 5
    assert_each_failed(
        completed, dict.fromkeys(["freeze", "hang", "stalls"], "no reply within 1 s")
    )


def test_a_crash_fails_even_a_should(user):
    assert user.run("stores:segfault_in_call", *select_only(NUL)).status == 1


def test_an_operation_that_keeps_hanging_is_given_up(user):
    completed = user.run("stores:hang_in_call", *select_only("transcript.order"), "--timeout=1")
    assert completed.status == 1
    assert completed.outcomes.count("failed") == 2
    assert set(completed.outcomes) == {"failed", "unsupported"}
    assert "append hung in earlier checks" in completed.output


def test_crashes_in_child_processes_count_towards_giving_up(user):
    user.write("mine.py", IN_CHILDREN_ONLY)
    completed = user.run("mine.py", *select_only("crashes", "races", "environment.process"))
    assert completed.status == 1
    assert re.search(r"in (child|process \d), append ended the process", completed.output)
    assert "append ended the process in earlier checks" in completed.output


def test_cleanup_is_called_for_a_check_that_crashed(user):
    assert user.run("stores:served", *select_only(ORDER)).status == 1
    assert len(list(user.directory.glob("cleaned-tck_*"))) == 1


def test_cleanup_runs_before_the_check_that_follows_a_hang(user):
    user.write("server.py", HANGS_WITH_A_LOCK)
    completed = user.run(
        "server:hanging", "server:later", *select_only(ORDER), "--timeout=2", "-n1"
    )
    assert completed.outcomes == ["failed", "passed"]


def test_a_noisy_or_untidy_store_passes_and_leaves_nothing(user):
    user.write(
        "noisy.py",
        "import atexit, pathlib, stores\nstores.chatter()\nstores.leave_things_running()\n"
        "atexit.register(pathlib.Path('stopped').touch)\nadapter = stores.right\n",
    )
    completed = user.run("noisy.py", *list_targets("chatter", "litter"), *select_only(ORDER), "-n1")
    assert (completed.status, completed.outcomes) == (0, ["passed"] * 7)
    assert "CONFORMS: chatter" not in completed.output
    assert (user.directory / "stopped").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("stores.DEEDS['exit']()", "SystemExit"),
        ("stores.DEEDS['interrupt']()", "KeyboardInterrupt"),
        ("stores.DEEDS['skip']()", "not today"),
        ("stores.DEEDS['segfault']()", "Segmentation fault"),
        ("stores.DEEDS['fork']()", "ended the process"),
        ("import not_installed", "No module named 'not_installed'"),
        ("adapter = stores.Adapter('mine')", "offers no contract"),
        ("adapter = stores.Adapter('x', rows=dict, lacks=['durabel'])", "Did you mean 'durable'?"),
        ("adapter = stores.Store", "not an Adapter"),
        ("adaptor = stores.right", "Did you mean 'adaptor'?"),
    ],
)
def test_an_adapter_that_will_not_load_gives_no_verdict(user, source, cause):
    user.write("mine.py", f"import stores\n{source}\n")
    assert_no_verdict(user.run("stores:right", "mine.py", "-n1"), cause)


def test_an_import_that_hangs_gives_no_verdict(user):
    user.write("mine.py", "import stores\nstores.DEEDS['freeze']()\n")
    # The command would wait half a minute.
    script = """
from sessiontck.cli.progress import RunProgress
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.runner.controller import run
from sessiontck.conformance.runner.run_config import RunConfig
order = RunConfig(("mine.py",), Settings(timeout=1), least_seconds_to_load=2)
print(run(order, ["--tx=popen"], RunProgress())["problem"])
"""
    output = user.call(sys.executable, "-c", script).output
    assert "will not load: importing it hung: no reply within 2 s" in output
    assert "mine.py:2" in output
    user.assert_nothing_is_left()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sqlit"], "Did you mean 'sqlite'?"),
        (["absent.py:adapter"], "there is no file absent.py"),
        (["stores:right", "-k", "nothing_has_this_name"], "no check was selected"),
        (["stores:right", "-k", "append and ("], "-k"),
        (["stores:right", "--only=transcript.apend"], "Did you mean 'transcript.append'?"),
        (["stores:right", "--only=rows"], "no target has a factory for rows"),
        (["stores:right", *select_only(DELETE)], "none of the selected checks could run"),
        (["stores:right", "memory", *select_only(DELETE)], "checks could run on right."),
        (["stores:right", "stores.py:right"], "are both named 'right'"),
    ],
)
def test_a_run_that_tests_nothing_gives_no_verdict(user, arguments, cause):
    assert_no_verdict(user.run(*arguments, "-n1"), cause)


def test_a_target_that_the_selection_excludes_is_named_in_the_last_line(user):
    completed = user.run("stores:right", "memory", *select_only("rows.append-idempotent"), "-n1")
    assert completed.status == 0
    assert completed.output.endswith("; no check was selected for right\n")


def test_the_last_line_names_the_guarantees_that_lacks_excluded(user):
    completed = user.run("stores:right", "stores:backwards", *select_only(ABSENT), "-n1")
    lacks = ["crash_safe", "durable", "local_files", "processes"]
    assert completed.output.endswith(f"; right, backwards lack {', '.join(lacks)}\n")
    assert completed.report["adapters"][0] == {"name": "right", "lacks": lacks, "user_checks": []}


def test_an_inconclusive_must_gives_no_verdict_in_every_format(user):
    reports = [f"--report=r.{suffix}" for suffix in ("xml", "md", "html")]
    completed = user.run("stores:inconclusive", *select_only(ORDER, ABSENT), *reports)
    assert completed.status == 2
    assert completed.output.splitlines()[-1].startswith("NO VERDICT: 1 passed, 1 not tested")
    files = [(user.directory / name).read_text() for name in ("r.md", "r.html")]
    for text in (completed.output, *files):
        assert f"INCONCLUSIVE inconclusive  over budget\n  check: {ORDER}" in text
    assert '<error message="inconclusive: over budget"' in (user.directory / "r.xml").read_text()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([*select_only(NUL)], 0),
        ([*select_only(NUL), "--strict"], 2),
        (["stores:backwards", *select_only(ORDER)], 1),
    ],
)
def test_an_inconclusive_should_counts_only_if_strict_and_a_failure_wins(user, arguments, status):
    assert user.run("stores:inconclusive", *select_only(ABSENT), *arguments, "-n1").status == status


def assert_no_verdict(completed, cause):
    assert completed.status == 2
    assert cause in completed.output
    assert "NO VERDICT" in completed.output.splitlines()[-1]
    _cause, *hint = completed.report["problem"].splitlines()
    assert hint


def test_neither_optimising_nor_pytest_settings_hide_a_failure(user):
    sabotage = (
        "def pytest_collection_modifyitems(items):\n    items.clear()\n"
        "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
        "open('was-read', 'w').close()\n"
    )
    user.write("conftest.py", sabotage)
    user.write("plugin.py", sabotage)
    user.write("plugin-1.dist-info/METADATA", "Name: plugin\nVersion: 1\n")
    user.write("plugin-1.dist-info/entry_points.txt", "[pytest11]\nplugin = plugin\n")
    user.write("pytest.ini", "[pytest]\naddopts = --collect-only -p plugin\n")
    user.write("test_mine.py", sabotage)
    completed = user.call(
        *(sys.executable, "-OO", "-m", "sessiontck", "run", "stores:backwards"),
        *select_only(ORDER, ABSENT),
        PYTHONOPTIMIZE="2",
        PYTHONPATH=str(user.directory),
        PYTHONWARNINGS="error",
        PYTEST_ADDOPTS="--collect-only",
        PYTEST_PLUGINS="plugin",
    )
    assert completed.status == 1
    assert "1 passed, 1 failed" in completed.output
    assert not (user.directory / "was-read").exists()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_gives_no_verdict_and_keeps_the_baseline(user, name, request):
    # A signal that is ignored here, as under nohup, would stay ignored in the command.
    number = getattr(signal, name)
    previous_handler = signal.signal(number, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(number, previous_handler))
    known = user.write("known.txt", f"right {ORDER}\n")
    process = user.start(
        *("sessiontck", "run", "stores:right", "stores:wait_in_call", "-n1", *select_only(ORDER)),
        *("--baseline=known.txt", "--update-baseline", "--report=junit.xml"),
    )
    assert wait_until((user.directory / "hanging").exists)
    os.killpg(process.pid, number)
    completed = user.wait_for_exit(process)
    assert completed.status == 2
    assert "ERROR the run was interrupted" in completed.output
    assert "<error" in (user.directory / "junit.xml").read_text()
    assert known.read_text() == f"right {ORDER}\n"
    user.assert_nothing_is_left()

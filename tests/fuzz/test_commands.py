"""`sessiontck fuzz` and `replay`, as a user runs them."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from sessiontck.adapters import builtin
from sessiontck.cli.main import main
from sessiontck.conformance.fuzz.programs import generate_program
from sessiontck.conformance.fuzz.regression import format_pytest
from sessiontck.conformance.fuzz.saved import SavedFailure
from sessiontck.conformance.harness.suite import list_fuzzed_contracts
from tests.cli.user import wait_until

STORE = """
import ctypes, pathlib, subprocess, sys, time
from sessiontck import Adapter
from sessiontck.reference.transcripts import MemoryTranscripts

class Store(MemoryTranscripts):
    def delete(self, id):
        if self.read(id):
            {}
        super().delete(id)

adapter = Adapter("mine", transcript=lambda location: Store(), lacks=["shared", "durable"])
"""
SLEEPER = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working directory, in which the run must leave no temporary file and no process."""
    directory, temporary = tmp_path / "project", tmp_path / "tmp"
    directory.mkdir()
    temporary.mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield directory
    assert list(temporary.iterdir()) == []
    # A process that has been killed is gone only once it has had a turn on a core.
    assert wait_until(lambda: working_in(directory) == {os.getpid()}, 30), working_in(directory)


def working_in(directory):
    return {p.pid for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(directory)}


def on_delete(code):
    Path("mine.py").write_text(STORE.format(code))


def run_python(*words):
    done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def run_cli(*words):
    return run_python("sessiontck", *words)


def saved_actions(project):
    (file,) = project.glob("fuzz-transcript-*.json")
    return [step["action"] for step in json.loads(file.read_text())["steps"]]


def test_a_correct_target_ends_with_what_was_reached(project):
    status, output = run_cli("fuzz", "memory", "--seed=1", "--seconds=0.5")
    assert status == 0, output
    contracts = set(list_fuzzed_contracts()).intersection(builtin.memory.contracts)
    assert all(f"memory  {contract}: " in output for contract in contracts)
    assert all(word in output for word in ("a shared family", "a stale save", "read_last"))
    assert list(project.iterdir()) == []


def test_a_server_that_the_kit_starts_is_fuzzed_and_stopped(project):
    pytest.importorskip("uvicorn")
    status, output = run_cli("fuzz", "remote", "--only=transcript", "--seed=1", "--seconds=0.5")
    assert status == 0, output


def test_a_failure_is_shrunk_saved_replayed_and_exported(project):
    on_delete("return")
    status, output = run_cli("fuzz", "mine.py:adapter", "--seed=1")
    assert status == 1, output
    assert "FAILED mine  model.any-sequence (MUST)" in output
    assert saved_actions(project)[:2] == ["append", "delete"]
    assert len(saved_actions(project)) == 3
    _, _, file, _ = shlex.split(output.partition("rerun:")[2].splitlines()[0])
    assert sorted(path.name for path in project.iterdir()) == [file, "mine.py"]

    status, again = run_cli("replay", file)
    assert status == 1
    assert again.partition("check:")[0].strip() in output
    Path("test_it.py").write_text(run_cli("replay", file, "--pytest")[1])
    call = "import test_it; test_it.test_transcript_regression()"
    test = [sys.executable, "-c", call]
    assert (
        "AssertionError: the reply" in subprocess.run(test, capture_output=True, text=True).stderr
    )

    on_delete("pass")
    assert run_cli("replay", file)[0] == 0
    assert subprocess.run(test).returncode == 0


def test_plain_programs_get_past_a_fault_of_ids(project):
    on_delete("assert len(id) == 1")
    assert run_cli("fuzz", "mine.py", "--seed=1")[0] == 1
    assert run_cli("fuzz", "mine.py", "--seed=1", "--plain", "--seconds=0.3")[0] == 0


@pytest.mark.parametrize("seconds", ["nan", "inf", "0"])
def test_a_time_that_is_no_time_is_refused(seconds):
    result = CliRunner().invoke(main, ["fuzz", "absent.py", f"--seconds={seconds}"])
    assert (result.exit_code, "is not above 0" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("code", "expected_text"),
    [
        ("ctypes.string_at(0)", "delete crashed the process"),
        (f"{SLEEPER}; time.sleep(99)", "delete hung"),
    ],
    ids=["crash", "hang"],
)
def test_a_crash_or_hang_is_a_failure_like_any_other(project, code, expected_text):
    on_delete(code)
    status, output = run_cli("fuzz", "mine.py", "--seed=1", "--timeout=1")
    assert status == 1, output
    assert expected_text in output
    assert saved_actions(project) == ["append", "delete"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_interrupt_during_a_hang_ends_everything(project):
    on_delete("pathlib.Path('hanging').touch(); time.sleep(99)")
    command = [sys.executable, "-m", "sessiontck", "fuzz", "mine.py", "--seed=1", "-n2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert wait_until(lambda: Path("hanging").exists() or process.poll() is not None)
        os.killpg(process.pid, signal.SIGINT)
        assert b"interrupted" in process.communicate()[0]
    assert process.returncode == 2


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        ("import nowhere", "No module named 'nowhere'"),
        ("import ctypes; ctypes.string_at(0)", "it crashed or hung"),
        ("import sessiontck; adapter = sessiontck.Adapter('x', leases=print)", "offers none of"),
    ],
    ids=["error", "crash", "nothing-to-fuzz"],
)
def test_a_target_that_cannot_be_fuzzed_gets_no_verdict(project, source, expected_text):
    Path("mine.py").write_text(source)
    status, output = run_cli("fuzz", "mine.py")
    assert (status, expected_text in output) == (2, True), output


def test_the_kits_own_fault_is_no_verdict(project, monkeypatch):
    monkeypatch.setattr(SavedFailure, "read", lambda path: 1 / 0)
    status, output = replay_text("")
    assert (status, "the kit itself failed" in output) == (2, True)


@pytest.mark.parametrize("contract", list_fuzzed_contracts())
def test_any_program_survives_its_file(tmp_path, contract):
    for seed in range(12):
        saved = SavedFailure("memory", contract, "m", generate_program(contract, seed, 60).steps)
        path = saved.write(tmp_path)
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
        assert SavedFailure.read(path) == saved
    compile(format_pytest(saved._replace(message="'''\n\ud800"), "'\n"), "test", "exec")


def make_document(**changes):
    step = {"action": "read", "handle": 0, "arguments": ["s"]} | changes.pop("step", {})
    whole = {"version": 1, "target": "memory", "contract": "transcript", "message": "m"}
    return json.dumps(whole | {"steps": [step]} | changes)


def replay_text(text):
    Path("saved.json").write_text(text)
    result = CliRunner().invoke(main, ["replay", "saved.json"])
    return result.exit_code, result.output


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("", "Expecting value"),
        (make_document()[:-9], "is not a saved failure"),
        ("[]", "not of type 'object'"),
        ("[" * 500 + "]" * 500, "nested deeper"),
        (make_document(version=2), "its version is 2, and this kit reads 1"),
        (make_document(contract="os"), "unknown contract 'os'"),
        (make_document(step={"action": "__init__"}), "step 1: unknown action"),
        (make_document(step={"arguments": [7]}), "step 1: the arguments of read"),
        (make_document(step={"arguments": []}), "step 1: the arguments of read"),
    ],
    ids=range(9),
)
def test_a_damaged_file_gets_a_clear_error(project, text, expected_text):
    status, output = replay_text(text)
    assert (status, expected_text in output) == (2, True), output


@pytest.mark.parametrize(
    "target",
    ["script.py:x", "script:x", "../outside.py", "server-command:touch ran", "http://x.invalid/"],
)
def test_a_file_cannot_choose_what_runs(project, target):
    Path("script.py").write_text("open('ran', 'w'); HTTPAdapter()  # sessiontck")
    Path("../outside.py").write_text("open('ran', 'w'); sessiontck.Adapter('x')")
    status, output = replay_text(make_document(target=target))
    assert (status, "Give it yourself" in output) == (2, True), output
    assert not Path("ran").exists()

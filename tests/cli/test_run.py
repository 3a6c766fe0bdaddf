"""The options and output of `sessiontck run`, and `explain`."""

import os
import re
import shutil
import sys

import pytest
from click.testing import CliRunner

from sessiontck.cli.main import main
from tests.cli.user import ABSENT, NUL, ORDER, ORDER_REQUIREMENT, SCRIPTS, select_only


def test_a_failure_stands_on_its_own(user):
    completed = user.run("stores:backwards", *select_only(ORDER))
    assert completed.status == 1
    for part in (
        f"FAILED backwards  {ORDER_REQUIREMENT} (MUST)\n  An append adds",
        '    append("s", [{"content": "one"}])\n',
        '    expected  [{"content": "one"}, {"content": "two"}, {"content": "three"}]\n',
        '    actual    [{"content": "three"}, {"content": "two"}, {"content": "one"}]\n',
        f"  rerun: sessiontck run stores:backwards --only {ORDER_REQUIREMENT}\n",
    ):
        assert part in completed.output
    assert "\x1b" not in completed.output


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize("directory", ["-it's $(touch x) `a` é:!*", "two\nlines\udcff"])
def test_the_rerun_line_works_in_a_shell(user, directory):
    if sys.platform != "linux":
        directory = directory.replace("\udcff", "")
    user.write(f"{directory}/mine.py", "from stores import backwards as adapter\n")
    # Neither a program that is not on the path, nor a default in pyproject.toml, may break it.
    user.write("pyproject.toml", '[tool.sessiontck]\nseed = 7\nreport = ["kept.md"]\n')
    arguments = (
        "run",
        *select_only(ORDER),
        "--seed=0",
        "--timeout=9.5",
        "--",
        f"{directory}/mine.py",
    )
    first = user.call(SCRIPTS / "sessiontck", *arguments, PATH=os.defpath)
    (user.directory / "kept.md").write_text("kept")
    line = re.search("rerun: (.*)", first.output)[1]
    again = user.call("bash", "-c", line, PATH=os.defpath)
    assert (first.status, again.status) == (1, 1)
    assert "seed 0" in again.output
    assert "--timeout=9.5" in again.output
    assert (user.directory / "kept.md").read_text() == "kept"


def test_a_broken_should_fails_only_a_strict_run(user):
    lenient = user.run("stores:refuses_nul", *select_only(NUL))
    assert (lenient.status, lenient.outcomes) == (0, ["warned"])
    assert "WARNED refuses_nul" in lenient.output
    strict = user.run("stores:refuses_nul", *select_only(NUL), "--strict")
    assert (strict.status, strict.outcomes) == (1, ["warned"])


@pytest.mark.parametrize("target", ["backwards", "vanish_in_call"])
def test_x_stops_at_the_first_failure(user, target):
    # Each of these checks fails, so it does not matter which worker is the first to report.
    checks = select_only(ORDER, "transcript:order_ignores_what_messages_hold")
    completed = user.run(f"stores:{target}", "-x", "-n2", *checks)
    assert (completed.status, completed.outcomes, completed.report["complete"]) == (
        1,
        ["failed"],
        False,
    )
    assert "stopped early" in completed.output


def test_k_selects_by_adapter_check_and_requirement(user):
    expression = (
        f"(right and {ORDER_REQUIREMENT} and not (sessions or returns)) or absent_session_reads"
    )
    completed = user.run("stores:right", "stores:backwards", "-n2", "-k", expression)
    ran = [(result["adapter"], result["check"]) for result in completed.report["results"]]
    assert ran == [("right", ORDER), ("right", ABSENT), ("backwards", ABSENT)]
    assert completed.status == 0
    assert (
        "right, backwards  the adapter has no factory for the contract: leases" in completed.output
    )


def test_a_bad_line_of_a_corpus_is_named_and_the_rest_is_used(user):
    user.write("chat.jsonl", '\ufeff{"n": 1}\r\n\r\n{"cut": \r\n[2]\r\n{"n": 2}')
    targets = "stores:right", "stores:backwards"
    completed = user.run(*targets, "--corpus=chat.jsonl", "--only=values.corpus", "-n1")
    assert completed.outcomes == ["passed", "failed"]
    assert "chat.jsonl:3: not JSON" in completed.output
    assert "chat.jsonl:4: not a JSON object" in completed.output
    assert "--corpus=chat.jsonl" in completed.by_adapter["backwards"]["rerun"]


def test_a_corpus_without_a_usable_line_gives_no_verdict(user):
    user.write("chat.jsonl", "role,content\n")
    completed = user.run("stores:right", "--corpus=chat.jsonl", "-n1")
    assert completed.status == 2
    assert "the corpus chat.jsonl has no usable line" in completed.output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_and_its_cursor_back(user):
    script = "import pty, sys; pty.spawn(sys.argv[1:])"
    words = "sessiontck", "run", "stores:right", *select_only(ORDER, ABSENT)
    screen = user.call(sys.executable, "-c", script, *words, TERM="xterm").output
    assert "2/2" in screen
    assert screen.rindex("\x1b[?25h") > screen.rindex("\x1b[?25l")
    assert "\x1b[32m\x1b[1mCONFORMS" in screen


def test_a_closed_pipe_changes_neither_the_status_nor_the_reports(user):
    with user.start(
        "sessiontck", "run", "stores:right", *select_only(ORDER), "--report=r.md"
    ) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert "1 passed" in (user.directory / "r.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--timeout=nan", "is not above 0"),
        ("--timeout=0", "is not above 0"),
        ("-n many", "neither auto nor a number"),
        ("-n 100000", "neither auto nor a number"),
        ("--report=r.pdf", "the name chooses the format"),
        ("--report=chat.json/r.md", "cannot write the report"),
        ("--report=folder.md", "cannot write the report"),
        ("--corpus=chat.json --report=./chat.json", "would overwrite an input"),
        ("--corpus=absent.jsonl", "does not exist"),
        ("--update-baseline", "add --baseline FILE"),
        ("--baseline=absent.txt", "--update-baseline writes a new one"),
    ],
)
def test_bad_usage_is_refused_before_the_run(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chat.json").write_text("{}")
    (tmp_path / "folder.md").mkdir()
    result = CliRunner().invoke(main, ["run", *arguments.split()])
    assert result.exit_code == 2
    assert cause in result.output


@pytest.mark.parametrize(
    ("asked", "status", "text"),
    [
        ([ORDER_REQUIREMENT], 0, ["(MUST)", "An append adds", "Why: ", "append_adds_at_the_end"]),
        ([ORDER], 0, [f"{ORDER_REQUIREMENT} (MUST)"]),
        (["limits.refused"], 0, ["No adapter can reach this rule"]),
        (["ids"], 0, ["ids.portable"]),
        ([], 0, ["ids.portable", "rows.append-idempotent"]),
        (["transcript.apend"], 2, ["Did you mean 'transcript.append'?"]),
    ],
)
def test_explain(asked, status, text):
    result = CliRunner().invoke(main, ["explain", *asked])
    assert result.exit_code == status
    assert [part for part in text if part not in result.output] == []


def test_help_and_the_unused_plugin_import_nothing_heavy(user):
    script = """
import sys
from sessiontck.cli.main import main
main(["--help"], standalone_mode=False)
print("pytest" in sys.modules)
import sessiontck.conformance.plugin
print([name for name in sys.modules if name.startswith("sessiontck.conformance.")])
"""
    output = user.call(sys.executable, "-c", script).output
    assert output.splitlines()[-2:] == ["False", "['sessiontck.conformance.plugin']"]

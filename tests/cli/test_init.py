import ast
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from sessiontck.cli.init import FRAMEWORKS, command


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_init(*arguments):
    return CliRunner().invoke(command, arguments)


def test_the_skeleton_conforms_by_the_printed_command(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)  # As after `.venv/bin/sessiontck init`.
    result = run_init()
    assert result.exit_code == 0
    assert Path("my_adapter.py").read_text("utf-8").startswith('"""An adapter')
    command = [*shlex.split(result.output.splitlines()[-1]), "--profile", "quick", "--strict"]
    run = subprocess.run(command, capture_output=True)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_adapter_names_the_packages_that_init_says_to_install(framework):
    result = run_init("--framework", framework)
    install = shlex.split(result.output.splitlines()[-2])
    docstring = ast.get_docstring(ast.parse(Path("my_adapter.py").read_text("utf-8")))
    assert shlex.split(docstring.partition("Needs: ")[2].splitlines()[0]) == install


def test_a_framework_may_be_spelt_with_hyphens():
    assert run_init("--framework", "google-adk").exit_code == 0
    assert "google_adk(" in Path("my_adapter.py").read_text("utf-8")


def test_an_unknown_framework_lists_the_known_ones_and_writes_nothing():
    result = run_init("--framework", "langgrahp")
    assert result.exit_code == 2
    assert "langgraph" in result.output
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("path", "expected_path"),
    [
        (".", "my_adapter.py"),
        ("new/folder", "new/folder/my_adapter.py"),
        ("a b/it's.py", "a b/it's.py"),
        ("./-x.py", "./-x.py"),
    ],
)
def test_the_printed_command_names_the_written_file(path, expected_path):
    result = run_init(path)
    assert Path(expected_path).is_file()
    assert shlex.split(result.output.splitlines()[-1])[-2:] == ["run", f"{expected_path}:adapter"]


@pytest.mark.parametrize("path", ["mine.py", "notes.txt"])
def test_nothing_is_overwritten(path):
    Path(path).write_text("mine")
    result = run_init(path)
    assert result.exit_code == 2
    assert f"{path} already exists" in result.output
    assert Path(path).read_text() == "mine"


def test_a_path_that_cannot_be_written_is_explained():
    Path("file").touch()
    result = run_init("file/deeper/adapter.py")
    assert result.exit_code == 2
    assert "cannot write file/deeper/adapter.py: Not a directory" in result.output

import pytest
from click.testing import CliRunner

from sessiontck.cli.main import main
from tests.cli.user import ABSENT, NUL

TABLE = f"""\ufeff[tool.sessiontck]
targets = ["stores:refuses_nul", "kit/mine.py:adapter"]
only = ["{NUL}", "values.corpus"]
profile = "quick"
seed = 3
timeout = 30
strict = true
workers = 1
corpus = ["kit/chat.jsonl"]
baseline = "kit/known.txt"
"""


@pytest.fixture
def project(user):
    user.write("pyproject.toml", TABLE)
    user.write("kit/mine.py", "from stores import right as adapter\n")
    user.write("kit/chat.jsonl", '{"role": "user"}\n')
    user.write("kit/known.txt", f"refuses_nul {NUL}\n")
    return user


def test_config_applies_in_a_subdirectory(project):
    project.write("deep/er/unrelated.txt", "")
    result = project.run(cwd="deep/er")
    assert sorted(result.outcomes) == ["known", "passed", "passed", "passed"]
    assert [result.report[key] for key in ("profile", "seed", "strict")] == ["quick", 3, True]


def test_command_line_overrides_config(project):
    project.write("pyproject.toml", TABLE + 'server-command = "false"\n')
    result = project.run("stores:backwards", f"--only={ABSENT}", "--no-strict", "--seed=0")
    assert (list(result.by_adapter), result.outcomes) == (["backwards"], ["passed"])
    assert [result.report[key] for key in ("profile", "seed", "strict")] == ["quick", 0, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[tool.sessiontck]\ntarget = ["a"]', "unknown key 'target'. Did you mean 'targets'?"),
        ('[tool.sessiontck]\nserver_command = "a"', "Did you mean 'server-command'?"),
        ('[tool.sessiontck]\ntargets = "a"', "targets must be a list of strings"),
        ("[tool.sessiontck]\ntargets = []", "targets is empty"),
        ('[tool.sessiontck]\nstrict = "false"', "strict must be true or false"),
        ("[tool.sessiontck]\nseed = true", "seed must be an integer"),
        ('[tool.sessiontck]\nprofile = "fast"', "profile: 'fast' is not one of"),
        ("[tool.sessiontck]\ntimeout = -1", "timeout: -1 is not above 0"),
        ("[tool.sessiontck]\nseed = ", "Invalid value"),
        ("[tool.sessiontk]", "Did you mean the table [tool.sessiontck]?"),
        ("[tools.sessiontck]", "Did you mean the table [tool.sessiontck]?"),
        ("[sessiontck]", "Did you mean the table [tool.sessiontck]?"),
    ],
)
def test_invalid_config_is_reported(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text(text)
    result = CliRunner().invoke(main, ["run"])
    assert result.exit_code == 2
    assert "pyproject.toml: " in result.output
    assert cause in result.output

"""The three ways to point the kit at a server, and the Node.js example."""

import errno
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from sessiontck.adapters.remote import targets
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import NoVerdict, load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.lifecycle.fixtures import make_record
from sessiontck.spec.errors import Unavailable
from tests.remote.support import TOKEN, run_cli

EXAMPLE = Path(__file__).parents[2] / "examples" / "node-server" / "server.mjs"


@pytest.fixture
def template(host):
    return f"http://127.0.0.1:{host.port}/stores/{{store}}"


@pytest.fixture
def node():
    """The command that runs a script as a server."""
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Node.js is not installed")
    return lambda script: f"node {shlex.quote(str(script))} {{port}} {{data}}"


def get_outcomes(report, requirement):
    results = json.loads(report.read_bytes())["results"]
    return {result["outcome"] for result in results if requirement in result["requirements"]}


def test_a_url_is_tested_in_stores_of_the_kits_own(host, template, tmp_path):
    before = set(host.stores.data.iterdir())
    only = ["--only=http.stores-apart", "--only=http.killed-server"]
    result = run_cli("run", template, *only, "--report", report := tmp_path / "report.json")
    assert result.returncode == 0, result.stdout
    assert get_outcomes(report, "http.stores-apart") == {"passed"}
    assert get_outcomes(report, "http.killed-server") == {"unsupported"}
    assert set(host.stores.data.iterdir()) == before


@pytest.mark.parametrize(
    ("change", "token", "cause"),
    [
        (("", ""), "not-the-token", "refused the token"),
        (("", ""), "the-scoped-token", "refused the token"),
        (("", ""), None, "needs a token"),
        (("{store}", "main"), TOKEN, "needs {store}"),
        (("/stores", "/shops"), TOKEN, "HTTP 404"),
    ],
)
def test_a_bad_url_or_token_names_its_cause(template, monkeypatch, change, token, cause):
    monkeypatch.setenv("SESSIONTCK_TOKEN", token or "")
    with pytest.raises(NoVerdict, match=cause):
        load_target(template.replace(*change))


def test_a_password_in_the_url_is_refused_and_not_shown(template):
    result = run_cli("run", template.replace("//", "//me:secret@"))
    assert result.returncode == 2
    assert "has no user, password" in result.stdout
    assert "secret" not in result.stdout


def test_a_server_that_is_down_gives_no_verdict():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run_cli("run", f"http://127.0.0.1:{closed.getsockname()[1]}/stores/{{store}}")
    assert result.returncode == 2
    assert "no reply from" in result.stdout


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program {port}", "cannot run no-such-program"),
        ("node server.js", "needs {port}"),
        ("node 'server.js {port}", "cannot be split into words"),
        (f"{shlex.quote(sys.executable)} -c 'import absent' {{port}}", "status 1.*'absent'"),
    ],
    ids=["missing", "no port", "open quote", "crashes"],
)
def test_a_command_that_starts_no_server_names_its_cause(command, cause):
    with pytest.raises(NoVerdict, match=cause):
        load_target(f"server-command:{command}")


@pytest.mark.requirement("http.token-unreported")
def test_a_finding_has_a_curl_line_but_not_the_token_that_the_server_echoed(tmp_path):
    target = load_target("tests.faults.http_servers:BadInputIsA500.adapter")
    for check in list_checks("transcript"):
        if check.requirement == "http.bad-input":
            serialized = json.dumps(execute_check(check, target, Settings(), tmp_path)[0])
            assert "curl" in serialized
            assert "Bearer $SESSIONTCK_TOKEN" in serialized
            assert target.adapter.token not in serialized


@pytest.fixture
def windows(monkeypatch):
    """Windows as `targets` sees it: a symbolic link needs a privilege, and a junction does not."""

    def refuse_symlink(*_, **__):
        raise OSError(errno.EINVAL, "A required privilege is not held by the client")

    remote = targets.remote
    monkeypatch.setattr(targets, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(CreateJunction=os.symlink))
    monkeypatch.setattr(Path, "symlink_to", refuse_symlink)
    return remote


def test_remote_keeps_its_data_in_the_location_on_windows(windows, tmp_path):
    with windows.factories["transcript"](tmp_path) as store:
        store.append("s", [{"n": 1}])
    with windows.factories["transcript"](tmp_path) as store:
        assert store.read("s") == [{"n": 1}]
    windows.cleanup(tmp_path)
    assert list(tmp_path.iterdir())


def test_a_windows_command_keeps_its_backslashes(windows, monkeypatch):
    monkeypatch.setattr(targets, "launch_server", launch := Mock(side_effect=Unavailable("mock")))
    command = r"""  "C:\Program Files\node.exe" \\host\O'Brien\#1.js --data="{data}\" {port}"""
    with pytest.raises(Unavailable):
        targets.from_command(f"server-command:{command}")
    launch.assert_called_once_with(
        [r"C:\Program Files\node.exe", r"\\host\O'Brien\#1.js", "--data={data}\\", "{port}"]
    )


def test_a_server_that_dies_is_reported_and_started_again(tmp_path):
    remote = targets.remote
    remote.server._process.kill()
    remote.server._process.wait()
    with pytest.raises(Unavailable, match="exited"):
        remote.cleanup(tmp_path)
    with remote.transcript(tmp_path) as store:
        assert store.read("s") == []


def test_a_child_shares_the_server_of_its_parent(tmp_path):
    url = targets.remote.url_of(tmp_path)
    script = f"from {targets.__name__} import remote; print(remote.url_of({str(tmp_path)!r}))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == url


@pytest.mark.parametrize("last_statement", ["pass", "os._exit(0)"])
def test_a_programs_data_outlives_it_and_its_server_does_not(tmp_path, last_statement):
    script = f"""
import os, psutil
from {targets.__name__} import remote
remote.lifecycle({str(tmp_path)!r}).put_record("k", {make_record("s1")})
print(psutil.Process().children()[0].pid, flush=True)
{last_statement}"""
    environment = {name: value for name, value in os.environ.items() if "SESSIONTCK" not in name}
    environment["TMPDIR"] = str(tmp_path)
    pid = int(subprocess.check_output([sys.executable, "-c", script], env=environment))
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    with targets.remote.lifecycle(tmp_path) as store:
        assert store.get_record("k") == make_record("s1")


def test_without_the_extra_each_command_says_how_to_install_it(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['uvicorn'] = None")
    for words, status in [
        (["serve"], 2),
        (["run", "remote"], 2),
        (["run", "--only=rows.workspaces"], 0),
    ]:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(tmp_path))
            result = run_cli(*words, cwd=tmp_path)
        assert result.returncode == status
        assert "'sessiontck[http]'" in result.stdout


def test_the_node_example_conforms(node, tmp_path):
    report = tmp_path / "report.json"
    result = run_cli("run", "--strict", "--server-command", node(EXAMPLE), "--report", report)
    assert result.returncode == 0, result.stdout
    assert get_outcomes(report, "http.killed-mid-write") == {"passed"}


def test_the_node_example_with_one_bug_does_not(node, tmp_path):
    correct, bug = "Math.max(messages.length - Number(last), 0)", "-Number(last)"
    assert correct in EXAMPLE.read_text("utf-8")
    (copy := tmp_path / "server.mjs").write_text(EXAMPLE.read_text("utf-8").replace(correct, bug))
    result = run_cli("run", "--only=transcript", "--profile=quick", "--server-command", node(copy))
    assert result.returncode == 1, result.stdout
    assert "last=0" in result.stdout

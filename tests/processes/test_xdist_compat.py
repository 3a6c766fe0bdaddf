"""Each use of an internal, against the installed xdist and execnet."""

import json
import os
import subprocess
import sys

import execnet
import pytest
from xdist.workermanage import WorkerController

from sessiontck.conformance.runner import xdist_compat

# Two workers, of which only gw0 inherits `sys.path`. xdist copies that when it is imported.
CONTROLLER = r"""
import json, pathlib, sys
sys.path.append("only-in-the-controller")
sys.argv.append("\udcff")
import pytest
from sessiontck.conformance.runner import xdist_compat

observed = {}

class Plugin:
    def pytest_configure_node(self, node):
        observed["group"] = [gateway.id for gateway in xdist_compat.get_gateway_group(node.config)]
        xdist_compat.replace_main_argv(node)
        xdist_compat.set_sys_path_inheritance(node, node.gateway.id == "gw0")

    def pytest_testnodeready(self, node):
        observed["platform"] = xdist_compat.get_worker_platform(node)

    def pytest_runtest_logreport(self, report):
        observed[report.node.gateway.id] = dict(report.user_properties)

pytest.main(["-pxdist.plugin", "-n2", "--dist=each", "test_worker.py"], plugins=[Plugin()])
pathlib.Path("observed.json").write_text(json.dumps(observed))
"""
WORKER = """
import sys

def test_worker(record_property, pytestconfig):
    record_property("argv", pytestconfig.workerinput["mainargv"])
    record_property("inherits", "only-in-the-controller" in sys.path)
"""


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    directory = tmp_path_factory.mktemp("xdist")
    (directory / "test_worker.py").write_text(WORKER)
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    subprocess.run([sys.executable, "-c", CONTROLLER], cwd=directory, env=environment, check=True)
    return json.loads((directory / "observed.json").read_text())


@pytest.fixture
def group():
    group = execnet.Group()
    yield group
    group.terminate(timeout=10)


def test_get_gateway_group(observed):
    assert observed["group"] == ["gw0", "gw1"]


def test_get_worker_platform(observed):
    assert observed["platform"] == sys.platform


def test_replace_main_argv(observed):
    assert observed["gw0"]["argv"] == ["sessiontck"]


def test_set_sys_path_inheritance(observed):
    assert (observed["gw0"]["inherits"], observed["gw1"]["inherits"]) == (True, False)


def test_ignore_send_errors(group):
    node = WorkerController.__new__(WorkerController)
    node.log, node.channel = print, group.makegateway("popen").remote_exec("pass")
    node.channel.waitclose()
    with pytest.raises(OSError, match="cannot send"):
        node.send_runtest_some([0])
    xdist_compat.ignore_send_errors(node)
    node.send_runtest_some([0])


def test_disable_termination(group):
    host = group.makegateway("popen//id=host//execmodel=thread")
    worker = group.makegateway("popen//via=host")
    host._io.kill()
    host.join()
    with pytest.raises((OSError, EOFError)):
        worker._io.wait()
    xdist_compat.disable_termination(worker)
    group.terminate(timeout=10)
    assert len(group) == 0


def test_silence_remote_errors(monkeypatch, capsys):
    monkeypatch.setattr(execnet.RemoteError, "warn", execnet.RemoteError.warn)
    execnet.RemoteError("first").warn()
    xdist_compat.silence_remote_errors()
    execnet.RemoteError("second").warn()
    output = capsys.readouterr().err
    assert ("first" in output, "second" in output) == (True, False)

"""`--tx`, with two socket servers on the loopback that stand for two machines."""

import re
import socket
import sys

import pytest

from tests.cli.user import ORDER, select_only, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stores here need POSIX")

# Each machine has its own copy, and only there: nothing can load it where the command runs.
ADAPTER = """
import pathlib, stores

def open_and_record_use(location):
    pathlib.Path("used").touch()
    return stores.Store(location)

adapter = stores.adapter({name!r}, open_and_record_use)
"""


@pytest.fixture
def start_host(user):
    servers = []

    def start(directory, name="far"):
        user.write(f"{directory}/far.py", ADAPTER.format(name=name))
        user.write(f"{directory}/stores.py", (user.directory / "stores.py").read_text("utf-8"))
        words = sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"
        servers.append(user.start(*words, cwd=directory, PYTEST_ADDOPTS="--collect-only"))
        port = re.search(r", (\d+)\)", servers[-1].stdout.readline())[1]
        user.spared_pids.add(servers[-1].pid)
        return servers[-1], f"socket=127.0.0.1:{port}"

    yield start
    for server in servers:
        with server:
            server.kill()


def test_two_gateways_share_a_run_and_outlive_a_crash(user, start_host):
    (first, one), (second, other) = start_host("one"), start_host("other")
    gateways = f"--tx={one}", f"--tx=2*{other}"
    result = user.run("far:adapter", *select_only("transcript.order", "transcript.tail"), *gateways)
    assert (result.status, result.report["complete"]) == (0, True)
    assert (user.directory / "one/used").exists()
    assert (user.directory / "other/used").exists()

    targets = "stores:segfault_in_call", "stores:fork_in_call", "stores:litter_in_call"
    result = user.run(*targets, *select_only(ORDER), f"--tx={one}", f"--tx={other}")
    assert (result.status, result.outcomes) == (1, ["failed", "failed", "passed"])
    assert "append crashed the process: Segmentation fault" in result.output
    assert (first.poll(), second.poll()) == (None, None)


def test_machines_that_disagree_give_no_verdict(user, start_host):
    (_, one), (_, other) = start_host("one"), start_host("other", name="another")
    result = user.run("far:adapter", *select_only(ORDER), f"--tx={one}", f"--tx={other}")
    assert result.status == 2
    assert "two workers found different checks" in result.output


def test_a_machine_that_is_lost_gives_no_verdict(user, start_host):
    server, gateway = start_host("one")
    process = user.start(
        "sessiontck", "run", "stores:wait_in_call", *select_only(ORDER), "--tx", gateway
    )
    assert wait_until((user.directory / "one/hanging").exists)
    server.kill()
    result = user.wait_for_exit(process)
    assert result.status == 2
    assert f"the connection to --tx {gateway} was lost" in result.output


def test_a_gateway_that_refuses_gives_no_verdict(user):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        gateway = f"socket=127.0.0.1:{unlistening_socket.getsockname()[1]}"
        result = user.run("stores:right", "--tx", gateway)
    assert result.status == 2
    assert result.output.startswith(f"\nERROR cannot connect to gateway {gateway}")

"""`ProcessSupervisor`, with the errors of macOS and Windows simulated."""

import errno
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from unittest.mock import Mock

import psutil
import pytest

from sessiontck.supervisor import ProcessSupervisor

SLEEP = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


@pytest.fixture
def supervisor():
    with closing(ProcessSupervisor()) as supervisor:
        yield supervisor


def start_grandchild(supervisor, options="", last_statement="child.wait()"):
    script = f"""
import subprocess
child = subprocess.Popen({SLEEP}, {options})
print(child.pid, flush=True)
{last_statement}"""
    parent = supervisor.start_process([sys.executable, "-S", "-c", script], stdout=subprocess.PIPE)
    return parent, psutil.Process(int(parent.stdout.readline()))


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_kills_a_descendant_that_has_cleared_its_environment(supervisor):
    _, grandchild = start_grandchild(supervisor, "env={}")
    supervisor.kill_all()
    assert not is_running(grandchild)


def test_kills_an_orphan_but_no_process_of_another_supervisor(supervisor):
    parent, orphan = start_grandchild(supervisor, "start_new_session=True", "pass")
    parent.wait()
    with closing(ProcessSupervisor()) as other:
        unrelated = other.start_process(SLEEP)
        supervisor.kill_all()
        assert not is_running(orphan)
        assert unrelated.poll() is None


@pytest.mark.parametrize("error", [SystemError("sysctl"), OSError(errno.EIO, "sysctl")])
def test_skips_a_process_whose_environment_cannot_be_read(supervisor, monkeypatch, error):
    parent, orphan = start_grandchild(supervisor, last_statement="pass")
    parent.wait()
    read_environment = psutil.Process.environ

    def read_or_raise(process):
        if process != orphan:
            raise error
        return read_environment(process)

    monkeypatch.setattr(psutil.Process, "environ", read_or_raise)
    supervisor.kill_all()
    assert not is_running(orphan)


def test_removes_its_directory_only_after_every_process_has_exited(supervisor, monkeypatch):
    _, grandchild = start_grandchild(supervisor)
    remove_tree = shutil.rmtree

    def remove_unless_in_use(path, **options):
        if not is_running(grandchild):
            remove_tree(path, **options)

    monkeypatch.setattr(shutil, "rmtree", remove_unless_in_use)
    supervisor.close()
    assert not supervisor.directory.exists()


def test_closing_a_pipe_may_fail_with_einval(supervisor):
    process = supervisor.start_process(SLEEP, stdout=subprocess.PIPE)
    process.stdin = Mock(**{"close.side_effect": OSError(errno.EINVAL, "Invalid argument")})
    supervisor.kill_process(process)
    assert process.returncode is not None
    assert process.stdout.closed

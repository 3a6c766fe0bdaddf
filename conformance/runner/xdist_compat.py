"""Every use of xdist's and execnet's internals. `tests/processes` has a test for each."""

from contextlib import suppress
from typing import Any

import execnet
import pytest


def get_gateway_group(config: pytest.Config) -> execnet.Group:
    """The group in which xdist looks up the gateway that `via=` names."""
    session: Any = config.pluginmanager.getplugin("dsession")
    group: execnet.Group = session.nodemanager.group
    return group


def get_worker_platform(node: Any) -> str:
    return str(node.workerinfo["sysplatform"])


def ignore_send_errors(node: Any) -> None:
    """xdist may send work to a worker that has just exited. It reschedules that once it knows."""
    send = node.sendcommand

    def send_if_alive(name: str, **details: object) -> None:
        with suppress(OSError):
            send(name, **details)

    node.sendcommand = send_if_alive


def replace_main_argv(node: Any) -> None:
    """xdist sends `sys.argv`, but execnet cannot encode every file name."""
    node.workerinput["mainargv"] = ["sessiontck"]


def set_sys_path_inheritance(node: Any, is_enabled: bool) -> None:
    """xdist gives a popen worker the controller's `sys.path`, which is wrong on another machine.

    Enable it again when the worker exits: its replacement is started from the same specification.
    """
    node.gateway.spec.popen = is_enabled


def disable_termination(gateway: Any) -> None:
    """execnet would ask a `via=` worker's host to end it, and raise if either has exited."""
    gateway._io.wait = gateway._io.kill = gateway._io.close_write = lambda: None


def silence_remote_errors() -> None:
    """execnet prints a traceback for each message that reaches a worker which has just exited."""
    execnet.RemoteError.warn = lambda _: None  # type: ignore[method-assign, assignment]

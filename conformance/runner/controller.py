"""`sessiontck run`: pytest with xdist workers, ignoring the user's settings and plugins.

This process never imports an adapter. It only receives results from workers, and outlives them.
"""

import json
import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

import pytest

from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.processes.run_scope import handle_interrupts, supervise_processes
from sessiontck.conformance.report.model import Failure, Report
from sessiontck.conformance.report.text import format_internal_error
from sessiontck.conformance.runner import xdist_compat
from sessiontck.conformance.runner.baseline import Baseline
from sessiontck.conformance.runner.hosts import (
    Host,
    connect_to_host,
    detach_from_terminal,
)
from sessiontck.conformance.runner.results import Progress, ResultCollector
from sessiontck.conformance.runner.run_config import RunConfig

_UNUSED_PLUGINS = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "legacypath", "logging", "pastebin"),
    *("stepwise", "terminal", "threadexception", "tmpdir", "unittest", "unraisableexception"),
    *("warnings", "capture"),
)
_INTERRUPTED = "the run was interrupted.\nRun it to the end, or select less with --only."


def run(
    run_config: RunConfig,
    pytest_options: Sequence[str],
    progress: Progress,
    *,
    baseline: Baseline | None = None,
    stop_early: bool = False,
    gateways: Sequence[tuple[int, str]] = (),
) -> Report:
    """`pytest_options` set the number of local workers, and may select checks.

    Each of `gateways` is a number of workers and an execnet specification of their machine.
    """
    start_time = time.perf_counter()
    collector = ResultCollector(run_config, progress, baseline, stop_early)
    collector.report["filtered"] |= any(option.startswith("-k") for option in pytest_options)
    named_gateways = {f"host{number}": gateway for number, gateway in enumerate(gateways)}
    arguments = [
        *(f"--config-file={os.devnull}", "--rootdir=.", "--noconftest", "--assert=plain"),
        *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
        *("-pxdist.plugin", "-psessiontck.conformance.runner.boot"),
        *("--dist=load", "--max-worker-restart=100000", *pytest_options),
        *(f"--tx={count}*popen//via={name}" for name, (count, _) in named_gateways.items()),
    ]
    try:
        with handle_interrupts(), supervise_processes() as supervisor:
            specs = {name: spec for name, (_, spec) in named_gateways.items()}
            controller = _Controller(run_config, collector, Host(supervisor), specs)
            if pytest.main(arguments, plugins=[controller]) == pytest.ExitCode.USAGE_ERROR:
                collector.record_problem("pytest refused an option, as it says above.\nCheck -k.")
    except KeyboardInterrupt:
        collector.record_problem(_INTERRUPTED)
    return collector.finish_report(time.perf_counter() - start_time)


class _Controller:
    """The pytest plugin, which passes the messages of xdist and the workers to the collector."""

    def __init__(
        self,
        run_config: RunConfig,
        collector: ResultCollector,
        local_host: Host,
        gateways: dict[str, str],
    ) -> None:
        self._run_config = run_config
        self._collector = collector
        self._gateways = gateways
        self._hosts: dict[str | None, Host] = {None: local_host}
        self._connections = ExitStack()
        # Filled by execnet's threads, and read in this one.
        self._messages: deque[tuple[Any, str]] = deque()
        self._loaded_nodes: set[Any] = set()
        self._broadcast_count = 0

    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        with self._stop_on_no_verdict():
            for name, spec in self._gateways.items():
                connection = connect_to_host(spec, xdist_compat.get_gateway_group(config), name)
                self._hosts[name] = self._connections.enter_context(connection)

    def pytest_configure_node(self, node: Any) -> None:
        gateway = node.gateway
        (pid,) = gateway.remote_exec(detach_from_terminal)
        with self._stop_on_no_verdict():
            journal = self._hosts[gateway.spec.via].register_worker(gateway.id, pid)
        xdist_compat.ignore_send_errors(node)
        xdist_compat.replace_main_argv(node)
        channel = gateway.newchannel()
        channel.setcallback(lambda text: self._messages.append((node, text)))
        node.workerinput["sessiontck"] = {
            "order": self._run_config.dumps(),
            "channel": channel,
            "disabled_operations": json.dumps(self._collector.disabled_operations),
            "journal": json.dumps(journal),
        }
        if gateway.spec.via:
            xdist_compat.set_sys_path_inheritance(node, False)
            xdist_compat.disable_termination(gateway)

    def pytest_xdist_node_collection_finished(self) -> None:
        self._process_messages()

    def pytest_runtest_logreport(self) -> None:
        self._process_messages()

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        xdist_compat.set_sys_path_inheritance(node, True)
        self._process_messages(is_done=bool(error))
        if error and node not in self._loaded_nodes:
            failure = self._read_worker_crash(node, self._run_config.seconds_to_load)
            if "termination" in failure:
                frames = "".join(f"\n  at {frame}" for frame in failure["frames"])
                self._stop_run(
                    f"the adapter will not load: {failure['message']}{frames}\n{failure['hint']}"
                )
            self._stop_run(
                f"a worker ended before its first check: {error}\n"
                "Look for a thread that the adapter starts on import, or a broken installation."
            )
        if error:  # Before xdist schedules another check, which could meet the leftover data.
            with self._stop_on_no_verdict():
                self._hosts[node.gateway.spec.via].clean_up_worker(node.gateway.id)

    def pytest_handlecrashitem(self, crashitem: str, report: Any) -> None:
        failure = self._read_worker_crash(report.node, self._run_config.settings.timeout)
        self._collector.record_worker_exit(
            crashitem, failure, xdist_compat.get_worker_platform(report.node)
        )
        self._process_messages(is_done=True)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self._collector.record_problem(_INTERRUPTED)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self._collector.record_problem(format_internal_error(excinfo.value))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        # xdist would wait ten seconds for a worker that hangs, or whose store left a thread.
        self._hosts[None].kill_workers()
        self._connections.close()

    def pytest_unconfigure(self) -> None:
        self._connections.close()

    def _process_messages(self, is_done: bool = False) -> None:
        """Process the queued worker messages. With `is_done`, stop if no check is left to run."""
        while self._messages:
            node, text = self._messages.popleft()
            kind, payload = json.loads(text)
            if kind == "result":
                self._collector.record_result(payload, xdist_compat.get_worker_platform(node))
            elif kind == "smoke":
                self._collector.record_smoke_test(*payload)
            elif kind == "plan":
                self._loaded_nodes.add(node)
                self._collector.record_plan(*payload)
            else:
                self._collector.record_problem(payload)
        if self._collector.is_stopped or (is_done and self._collector.is_complete):
            self._stop_run()
        self._broadcast_disabled_operations()

    def _broadcast_disabled_operations(self) -> None:
        if len(self._collector.disabled_operations) > self._broadcast_count:
            self._broadcast_count = len(self._collector.disabled_operations)
            for node in self._loaded_nodes:
                with suppress(OSError):  # That worker has ended.
                    channel = node.workerinput["sessiontck"]["channel"]
                    channel.send(json.dumps(self._collector.disabled_operations))

    def _read_worker_crash(self, node: Any, timeout: float) -> Failure:
        with self._stop_on_no_verdict():
            return self._hosts[node.gateway.spec.via].read_worker_crash(node.gateway.id, timeout)

    @contextmanager
    def _stop_on_no_verdict(self) -> Iterator[None]:
        try:
            yield
        except NoVerdict as error:
            self._stop_run(str(error))

    def _stop_run(self, problem: str | None = None) -> NoReturn:
        if problem:
            self._collector.record_problem(problem)
        raise pytest.Session.Interrupted

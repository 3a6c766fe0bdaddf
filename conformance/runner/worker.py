"""The pytest plugin in each worker of `sessiontck run`. It reports to `controller` by a channel."""

import atexit
import json
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from sessiontck.conformance.harness.check import Check
from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.targets import NoVerdict, Target, make_load_error
from sessiontck.conformance.processes.orphan_cleanup import register_cleanup
from sessiontck.conformance.report.model import Result, mark_inconclusive, redact_fields
from sessiontck.conformance.runner.execute import make_pending_result
from sessiontck.conformance.runner.items import CheckItem, ChecksPlugin
from sessiontck.conformance.runner.plan import Plan, make_plan
from sessiontck.conformance.runner.run_config import RunConfig
from sessiontck.conformance.runner.shell import format_rerun_command
from sessiontck.conformance.runner.smoke import SmokeTester
from sessiontck.conformance.runner.stability import is_nondeterministic, select_stable_fields

_EXIT_TIMEOUT_FACTOR = 0.25


class Worker(ChecksPlugin):
    # No Ctrl-C reaches a worker, so a KeyboardInterrupt here comes from the store.
    interruptions = ()

    def __init__(self, worker_input: dict[str, Any]) -> None:
        self._channel = worker_input["channel"]
        self._disabled_operations: list[list[str]] = json.loads(worker_input["disabled_operations"])
        self._channel.setcallback(lambda text: self._disabled_operations.extend(json.loads(text)))
        config = RunConfig.loads(worker_input["order"])
        journal = Path(json.loads(worker_input["journal"]))
        self._runtime = Runtime()
        self._runtime.watchdog.start(journal, config.settings.timeout)
        super().__init__(self._load_plan(config), config.command)
        self.smoke_tester = SmokeTester(
            lambda *payload: self._send_message("smoke", [*payload]), config.has_baseline
        )
        self._updates_baseline = config.updates_baseline
        for target, _ in self.plan.runs:
            if target.adapter.cleanup:
                scratch = self.directories[target.spec]
                register_cleanup(journal.parent, target.spec, scratch, worker_id=journal.stem)

    def run_check(self, check: Check, target: Target) -> tuple[Result, Exception | None]:
        self._runtime.disabled_operations.clear()
        for adapter, contract, operation, reason in list(self._disabled_operations):
            if (adapter, contract) == (target.adapter.name, check.contract):
                self._runtime.disabled_operations[operation] = reason
        if self._runtime.disabled_operations and check.profile != "quick":
            # Its child processes would still call the operation, and wait out the timeout.
            result = make_pending_result(check, target)
            mark_inconclusive(result, min(self._runtime.disabled_operations.values()))
            return result, None
        result, error = super().run_check(check, target)
        if self._updates_baseline and (failure := result.get("failure")):
            failure["stable_signature"] = select_stable_fields(
                check,
                target,
                self.plan.settings,
                self.directories[target.spec],
                failure["signature"],
            )
        return result, error

    def report_result(self, result: Result) -> None:
        self._send_message("result", result)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        """Collect nothing from the working directory."""
        if isinstance(collector, pytest.Session):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        try:
            yield
        except pytest.UsageError as error:
            self._send_message(
                "problem", f"{error}\n-k takes words joined by and, or, not and brackets."
            )
            items.clear()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = [item for item in session.items if isinstance(item, CheckItem)]
        planned = {item.nodeid: make_pending_result(item.check, item.target) for item in items}
        for item in items:
            rerun = format_rerun_command(
                item.target.spec, item.check, self.plan.settings, self.command
            )
            planned[item.nodeid]["rerun"] = rerun
            planned[item.nodeid]["nondeterministic"] = is_nondeterministic(item.check)
        self._send_message(
            "plan", [planned, self.plan.adapters, self.plan.omitted, self.plan.notes]
        )

    @pytest.hookimpl(specname="pytest_sessionfinish", trylast=True)
    def pytest_run_exit_hooks(self) -> None:
        """The controller is about to kill this process, and an adapter may have exit hooks."""
        self._runtime.watchdog.enter_call("exiting", "", _EXIT_TIMEOUT_FACTOR)
        atexit._run_exitfuncs()
        self._runtime.watchdog.reset()

    def _load_plan(self, config: RunConfig) -> Plan:
        slot = self._runtime.watchdog.enter_call(
            "importing it", "", config.seconds_to_load / config.settings.timeout
        )
        try:
            return make_plan(config.specs, config.settings, config.optional, self._runtime)
        except NoVerdict as problem:
            self._send_message("problem", str(problem))
        except KeyboardInterrupt as error:
            self._send_message("problem", str(make_load_error("the adapter", error)))
        finally:
            self._runtime.watchdog.exit_call(slot)
            self._runtime.watchdog.reset()
        return Plan(config.settings)

    def _send_message(self, kind: str, payload: object) -> None:
        self._channel.send(json.dumps([kind, redact_fields(payload)]))

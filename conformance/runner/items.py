"""A plan as pytest items.

The checks are collected here rather than by pytest's own search, so that no setting of the user's
(`python_functions`, an autouse fixture) can change what runs, and so that collection is quick.
"""

import inspect
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import Check
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.harness.verdict import make_backend_error
from sessiontck.conformance.report.model import Result, is_failure, make_failure
from sessiontck.conformance.report.text import format_failure
from sessiontck.conformance.runner.execute import make_pending_result
from sessiontck.conformance.runner.plan import Plan
from sessiontck.conformance.runner.shell import format_rerun_command
from sessiontck.conformance.runner.smoke import SmokeTester
from sessiontck.spec.text import sanitize_line


class ChecksPlugin:
    """A pytest plugin that adds the plan's checks to the session."""

    interruptions: tuple[type[BaseException], ...] = (KeyboardInterrupt,)
    """The exceptions that stop the run, rather than fail the check that raised them."""

    def __init__(self, plan: Plan, command: Sequence[str]) -> None:
        self.plan = plan
        self.command = command
        self.smoke_tester = SmokeTester()
        self._exits = ExitStack()
        for target, _ in plan.runs:
            self._exits.callback(target.runtime.close)
        self.directories = {
            target.spec: self._exits.enter_context(create_scratch_directory())
            for target, _ in plan.runs
        }

    def run_check(self, check: Check, target: Target) -> tuple[Result, Exception | None]:
        settings = self.plan.settings
        try:
            result, error = self.smoke_tester.execute_check(
                check, target, settings, self.directories[target.spec]
            )
        except self.interruptions:
            raise
        except BaseException as escaped:
            # pytest would treat it as a skip, or as the end of the session.
            error = make_backend_error("the store", escaped)
            result = make_pending_result(check, target)
            result["outcome"], result["failure"] = "failed", make_failure(error, [])
        if error is not None:
            result["rerun"] = format_rerun_command(target.spec, check, settings, self.command)
        return result, error

    def report_result(self, result: Result) -> None:
        """Called with each result before pytest receives it."""

    @pytest.hookimpl(wrapper=True, specname="pytest_make_collect_report")
    def pytest_add_checks(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            for target, checks in self.plan.runs:
                name = get_node_name(target)
                items = (self, target, checks)
                node = AdapterChecks.from_parent(collector, name=name, nodeid=name, items=items)
                report.result.append(node)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._exits.close()


def get_node_name(target: Target) -> str:
    return sanitize_line(target.adapter.name)


class AdapterChecks(pytest.Collector):
    def __init__(self, *, items: tuple[ChecksPlugin, Target, list[Check]], **node: Any) -> None:
        super().__init__(**node)
        self._items = items

    def collect(self) -> Iterator["CheckItem"]:
        plugin, target, checks = self._items
        for check in checks:
            yield CheckItem.from_parent(
                self, name=check.id, plugin=plugin, target=target, check=check
            )


class CheckItem(pytest.Item):
    def __init__(self, *, plugin: ChecksPlugin, target: Target, check: Check, **node: Any) -> None:
        super().__init__(**node)
        self.plugin = plugin
        self.target = target
        self.check = check
        self.result: Result | None = None
        self.extra_keyword_matches.add(check.requirement)

    def runtest(self) -> None:
        settings = self.plugin.plan.settings
        result, error = self.plugin.run_check(self.check, self.target)
        self.result = result
        self.plugin.report_result(result)
        if result["outcome"] == "unsupported":
            pytest.skip(sanitize_line(result["reason"]))
        elif error is not None and (
            is_failure(result, settings.strict) or result["outcome"] == "error"
        ):
            # --pdb should open in the backend's code. Otherwise its own exception stays hidden,
            # since pytest treats some of them, such as SkipTest, as outcomes.
            if self.config.getoption("usepdb", False) and isinstance(error.__cause__, Exception):
                raise error.__cause__
            raise error
        elif error is not None:
            pytest.xfail(f"{self.check.requirement}: {result['failure']['message']}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if self.result is None or "failure" not in self.result:
            return super().repr_failure(excinfo, style)
        return "\n".join(format_failure(self.result))

    def reportinfo(self) -> tuple[Path, int, str]:
        function = self.check.function
        return Path(inspect.getfile(function)), function.__code__.co_firstlineno, self.nodeid

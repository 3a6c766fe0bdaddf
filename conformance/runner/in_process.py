"""`pytest --sessiontck TARGET`: the checks in a user's own pytest process."""

import json
import warnings
from collections.abc import Generator

import pytest

from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.report.formatting import format_count
from sessiontck.conformance.report.gaps import UNTESTED, format_gaps
from sessiontck.conformance.report.model import (
    Result,
    is_inconclusive,
    list_untested_adapters,
    move_lacks,
)
from sessiontck.conformance.report.operations import (
    UNTESTED_OPERATIONS,
    format_operations,
    summarize_operations,
)
from sessiontck.conformance.report.text import format_inconclusive, format_lacks
from sessiontck.conformance.runner.execute import make_pending_result
from sessiontck.conformance.runner.items import CheckItem, ChecksPlugin
from sessiontck.conformance.runner.plan import make_plan
from sessiontck.conformance.runner.shell import make_run_command
from sessiontck.spec.redaction import redact
from sessiontck.spec.text import sanitize_line


class InProcessPlugin(ChecksPlugin):
    def __init__(self, config: pytest.Config) -> None:
        settings = Settings(
            profile=config.getoption("sessiontck_profile"),
            seed=config.getoption("sessiontck_seed"),
            strict=config.getoption("sessiontck_strict"),
            corpus=tuple(config.getoption("sessiontck_corpus")),
            only=tuple(config.getoption("sessiontck_only")),
        )
        try:
            plan = make_plan(config.getoption("sessiontck"), settings)
        except NoVerdict as problem:
            raise pytest.UsageError(redact(f"--sessiontck: {problem}")) from None
        super().__init__(plan, make_run_command(ignore_config=True))
        self._results: list[Result] = []

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
    def pytest_attach_result(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, CheckItem):
            return report
        # The store's captured output and log records.
        report.sections = [(title, redact(content)) for title, content in report.sections]
        if report.when == "teardown":
            if (result := item.result) is None:  # Another plugin skipped the item.
                result = make_pending_result(item.check, item.target)
                result["outcome"] = "unsupported"
            # xdist forwards a report's attributes, but cannot encode a lone surrogate.
            vars(report)["sessiontck_result"] = json.dumps(result)
            if is_inconclusive(result, self.plan.settings.strict):
                # pytest counts a failure outside the call phase as an error, not as a verdict.
                report.outcome = "failed"
                report.longrepr = "\n".join(format_inconclusive([result]))
        return report

    @pytest.hookimpl(tryfirst=True, specname="pytest_warning_recorded")
    def pytest_redact_warning(self, warning_message: warnings.WarningMessage) -> None:
        if (redacted := redact(text := str(warning_message.message))) != text:
            warning_message.message = redacted

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if encoded := getattr(report, "sessiontck_result", None):
            self._results.append(json.loads(encoded))
            move_lacks(self._results[-1], self.plan.adapters)

    @pytest.hookimpl(specname="pytest_sessionfinish")
    def pytest_reject_untested_adapters(self, session: pytest.Session) -> None:
        is_worker = hasattr(session.config, "workerinput")
        if list_untested_adapters(self._results) and not is_worker and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("sessiontck")
        for note in self.plan.notes:
            terminalreporter.write_line(f"note: {sanitize_line(note)}")
        if lines := format_gaps(self.plan.omitted, brief=True):
            terminalreporter.write_line("\n".join([UNTESTED, *lines]))
        is_filtered = bool(self.plan.settings.only or terminalreporter.config.option.keyword)
        if lines := format_operations(summarize_operations(self._results), is_filtered):
            terminalreporter.write_line("\n".join([UNTESTED_OPERATIONS, *lines]))
        for line in format_lacks(self.plan.adapters):
            terminalreporter.write_line(line)
        reasons = [
            f"every check was skipped for {sanitize_line(adapter)}; -rs says why"
            for adapter in list_untested_adapters(self._results)
        ]
        strict = self.plan.settings.strict
        if count := sum(is_inconclusive(result, strict) for result in self._results):
            reasons.append(f"{format_count(count, 'check')} could not be completed; see the errors")
        if not self._results and not terminalreporter.config.option.collectonly:
            reasons.append("every check was deselected or not reached")
        for reason in reasons:
            terminalreporter.write_line(f"NO VERDICT: {reason}.", red=True, bold=True)

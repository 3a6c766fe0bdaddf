"""Collects the plan and the results of a run into its report."""

from collections import Counter
from typing import Protocol

from sessiontck.conformance.harness.verdict import Termination
from sessiontck.conformance.report.model import (
    AdapterSummary,
    Failure,
    Omission,
    Report,
    Result,
    is_failure,
    list_untested_adapters,
    make_empty_report,
    mark_inconclusive,
    move_lacks,
)
from sessiontck.conformance.report.operations import summarize_operations
from sessiontck.conformance.runner.baseline import Baseline
from sessiontck.conformance.runner.run_config import RunConfig

# An operation that has terminated this many processes is not called again: the run cannot pass,
# and each further hang would cost a whole timeout.
_TERMINATION_LIMITS = {
    "hang": (2, "hung"),
    "timeout": (2, "exceeded --timeout"),
    "crash": (6, "crashed the process"),
    "exit": (6, "ended the process"),
}


class Progress(Protocol):
    def start(self, planned: list[Result]) -> None: ...

    def advance(self, result: Result) -> None: ...


class ResultCollector:
    def __init__(
        self, config: RunConfig, progress: Progress, baseline: Baseline | None, stop_early: bool
    ) -> None:
        self.report = make_empty_report(config.settings)
        self.disabled_operations: list[tuple[str, str, str, str]] = []
        """Each is an adapter, a contract, an operation and the reason."""
        self.is_stopped = False
        self._progress = progress
        self._baseline = baseline
        self._stop_early = stop_early
        self._planned: dict[str, Result] = {}
        self._results: dict[tuple[str, str], Result] = {}
        self._termination_counts: Counter[tuple[str, str, str]] = Counter()
        self._smoke_errors: dict[tuple[str, str], str | None] = {}

    @property
    def is_complete(self) -> bool:
        return len(self._results) == len(self._planned) > 0

    def record_problem(self, text: str) -> None:
        self.report.setdefault("problem", text)
        self.is_stopped = True

    def record_plan(
        self,
        planned: dict[str, Result],
        adapters: list[AdapterSummary],
        omitted: list[Omission],
        notes: list[str],
    ) -> None:
        if not self._planned:
            self._planned = planned
            self.report.update({"adapters": adapters, "omitted": omitted, "notes": notes})
            self._progress.start(list(planned.values()))
        elif list(planned) != list(self._planned):
            self.record_problem(
                "two workers found different checks to run.\nAn adapter's name and contracts, and "
                "the kit's version, must be the same in every process and on every machine."
            )

    def record_smoke_test(self, adapter: str, contract: str, error: str | None) -> None:
        if not self._smoke_errors.get((adapter, contract)):
            self._smoke_errors[adapter, contract] = error
        if error and self._baseline and self._baseline.is_updating:
            self.record_problem(_format_smoke_error(adapter, contract, error))

    def record_result(self, result: Result, platform: str) -> None:
        if self.is_stopped:
            return
        result["platform"] = platform
        move_lacks(result, self.report["adapters"])
        termination = result["failure"].get("termination") if "failure" in result else None
        if termination and termination["kind"] == "timeout":
            # A slow operation that exceeds the timeout may be correct.
            message = result["failure"]["message"]
            mark_inconclusive(result, f"{message}; a longer --timeout allows more")
        is_working = self._smoke_errors.get((result["adapter"], result["contract"]), "") is None
        is_known = bool(
            is_working and self._baseline and self._baseline.match_result(result, self.report)
        )
        # A known failure does not count, or a known hang would leave the gate with no verdict.
        if termination and not is_known:
            self._count_termination(result, termination)
        self._results[result["adapter"], result["check"]] = result
        self._progress.advance(result)
        if self._stop_early and not is_known and is_failure(result, self.report["strict"]):
            self.is_stopped = True

    def record_worker_exit(self, item: str, failure: Failure, platform: str) -> None:
        result = self._planned[item].copy()
        if (result["adapter"], result["check"]) not in self._results:
            result["outcome"] = "failed" if "termination" in failure else "error"
            result["failure"] = failure
            key = result["adapter"], result["contract"]
            if self._baseline and "termination" in failure and key not in self._smoke_errors:
                # With a baseline the smoke test runs first, so it is what terminated the worker.
                self.record_smoke_test(*key, failure["message"])
            self.record_result(result, platform)

    def finish_report(self, seconds: float) -> Report:
        report = self.report
        keys = [(result["adapter"], result["check"]) for result in self._planned.values()]
        report["results"] = [self._results[key] for key in keys if key in self._results]
        report["operations"] = summarize_operations(report["results"])
        report["seconds"] = round(seconds, 2)
        report["complete"] = self.is_complete and "problem" not in report
        has_failure = any(result["outcome"] == "failed" for result in report["results"])
        for (adapter, contract), error in self._smoke_errors.items():
            if error and (self._baseline or not has_failure):
                self.record_problem(_format_smoke_error(adapter, contract, error))
        if not keys:
            self.record_problem("no check was selected.\n-k matches check ids and requirement ids.")
        elif self.is_complete and (untested := list_untested_adapters(report["results"])):
            self.record_problem(
                f"none of the selected checks could run on {', '.join(untested)}.\n"
                "The reasons are listed above. Select other checks, or remove the target."
            )
        elif not self.is_complete and not self.is_stopped and not has_failure:
            self.record_problem("the workers stopped before the end.\nPlease report this.")
        return report

    def _count_termination(self, result: Result, termination: Termination) -> None:
        operation = termination["operation"]
        key = result["adapter"], result["contract"], operation
        self._termination_counts[key] += 1
        limit, verb = _TERMINATION_LIMITS[termination["kind"]]
        if self._termination_counts[key] >= limit:
            self.disabled_operations.append((*key, f"{operation} {verb} in earlier checks"))


def _format_smoke_error(adapter: str, contract: str, error: str) -> str:
    return (
        f"{adapter} fails a basic write and read of {contract}: {error}\n"
        "No pass and no baseline applies to a store that does not work. Is its server up?"
    )

"""The JSON report, as `spec/schemas/report.json` defines it, and the verdict that it gives."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.signature import (
    Signature,
    normalize_signature,
    summarize_message,
)
from sessiontck.conformance.harness.verdict import HistoryEntry, Termination, Violation
from sessiontck.spec.catalog import Requirement, load_requirements
from sessiontck.spec.redaction import redact
from sessiontck.spec.text import sanitize_line

REPORT_VERSION = 1

Outcome = Literal["passed", "failed", "warned", "unsupported", "known", "error"]
OUTCOMES: tuple[Outcome, ...] = ("passed", "failed", "warned", "known", "unsupported", "error")


_IDENTIFIER_FIELDS = {"adapter", "name", "contract", "check", "requirements", "what", "lacks"}
_IDENTIFIER_FIELDS |= {"outcome", "level", "profile", "platform", "kind", "status", "user_checks"}
_IDENTIFIER_FIELDS |= {"called_operations", "missing_operations", "operations"}


class RecordedFailure(TypedDict):
    """The baseline entry of a check that has now failed in a different way."""

    file: str
    line: int
    signature: Signature


class Failure(TypedDict):
    message: str
    calls: list[str]
    frames: list[str]
    cause: str
    signature: Signature
    stable_signature: NotRequired[Signature]
    recorded: NotRequired[RecordedFailure]
    expected: NotRequired[str]
    actual: NotRequired[str]
    hint: NotRequired[str]
    termination: NotRequired[Termination]
    history: NotRequired[list[HistoryEntry]]


class Result(TypedDict):
    adapter: str
    contract: str
    check: str
    requirements: list[str]
    level: str
    requirement_text: NotRequired[str]
    outcome: Outcome
    calls: int
    seconds: float
    called_operations: NotRequired[list[str]]
    missing_operations: NotRequired[list[str]]
    platform: NotRequired[str]
    reason: NotRequired[str]
    inconclusive: NotRequired[bool]
    nondeterministic: NotRequired[bool]
    failure: NotRequired[Failure]
    rerun: NotRequired[str]
    lacks: NotRequired[list[str]]
    """The guarantees that a bridge found lacking, until `move_lacks` takes them."""


class AdapterSummary(TypedDict):
    name: str
    lacks: list[str]
    user_checks: list[str]


class OperationCoverage(TypedDict):
    adapter: str
    contract: str
    missing: list[str]
    untested: list[str]


class Omission(TypedDict):
    """Something that was not tested. Only `gaps` makes those of the kind `result`."""

    adapter: str
    kind: Literal["profile", "contract", "extra", "result"]
    what: list[str]
    reason: str
    partial: NotRequired[bool]
    """Other checks of the same requirement did run."""


class Stale(TypedDict):
    """A line of the baseline whose check passed."""

    adapter: str
    check: str
    file: str
    line: int


class Report(TypedDict):
    version: int
    complete: bool
    profile: str
    seed: int
    strict: bool
    filtered: bool
    seconds: float
    adapters: list[AdapterSummary]
    results: list[Result]
    omitted: list[Omission]
    operations: list[OperationCoverage]
    stale: list[Stale]
    notes: list[str]
    problem: NotRequired[str]
    baseline_updated: NotRequired[bool]


def make_empty_report(settings: Settings) -> Report:
    return {
        "version": REPORT_VERSION,
        "complete": False,
        "profile": settings.profile,
        "seed": settings.seed,
        "strict": settings.strict,
        "filtered": bool(settings.only),
        "seconds": 0.0,
        "adapters": [],
        "results": [],
        "omitted": [],
        "operations": [],
        "stale": [],
        "notes": [],
    }


def make_failure(violation: Violation, calls: list[str], last_call: str = "") -> Failure:
    signature: Mapping[str, object] = violation.termination or {
        "kind": "violation",
        "after": last_call,
        **(violation.signature or summarize_message(redact(violation.message))),
    }
    failure: Failure = {
        "message": sanitize_line(violation.message),
        "calls": calls,
        "frames": violation.frames,
        "cause": sanitize_line(violation.cause or violation.message),
        "signature": normalize_signature({name: str(value) for name, value in signature.items()}),
    }
    if violation.expected is not None:
        failure["expected"] = sanitize_line(violation.expected)
    if violation.actual is not None:
        failure["actual"] = sanitize_line(violation.actual)
    if violation.hint is not None:
        failure["hint"] = sanitize_line(violation.hint)
    if violation.termination:
        failure["termination"] = violation.termination
    if violation.history:
        failure["history"] = violation.history
    return failure


def mark_inconclusive(result: Result, reason: str) -> None:
    result.pop("failure", None)
    result.update({"outcome": "unsupported", "inconclusive": True, "reason": reason})


def redact_fields(value: Any) -> Any:
    """A copy of a report, or a part of one, without the secrets that this process knows."""
    if isinstance(value, dict):
        return {k: v if k in _IDENTIFIER_FIELDS else redact_fields(v) for k, v in value.items()}
    if isinstance(value, list):
        return [redact_fields(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def get_requirement(result: Result) -> Requirement:
    """The spec's requirement, or the one that a user's check states."""
    requirement_id = result["requirements"][0]
    if text := result.get("requirement_text"):
        return Requirement(requirement_id, result["level"], text, "", built_in=False)
    return load_requirements()[requirement_id]


def is_failure(result: Result, strict: bool) -> bool:
    return result["outcome"] == "failed" or (strict and result["outcome"] == "warned")


def is_inconclusive(result: Result, strict: bool) -> bool:
    """Whether the check was not completed, although its failure would have failed the run."""
    return result.get("inconclusive", False) and (strict or result["level"] == "MUST")


def list_inconclusive(report: Report) -> list[Result]:
    return [result for result in report["results"] if is_inconclusive(result, report["strict"])]


def move_lacks(result: Result, adapters: list[AdapterSummary]) -> None:
    """Move the `lacks` of `result` to the summary of its adapter."""
    for adapter in adapters:
        if adapter["name"] == result["adapter"]:
            adapter["lacks"] = sorted({*adapter["lacks"], *result.pop("lacks", ())})


def list_untested_adapters(results: Sequence[Result]) -> list[str]:
    """The adapters that had checks selected, none of which could run."""
    tested = {result["adapter"] for result in results if result["outcome"] != "unsupported"}
    return sorted({result["adapter"] for result in results} - tested)


def get_exit_status(report: Report) -> int:
    """0 if it conforms, 1 if it does not, 2 if there is no verdict."""
    if report.get("baseline_updated") is False:
        return 2  # The failures were expected; it is the update that did not succeed.
    results = report["results"]
    if report["stale"] or any(is_failure(result, report["strict"]) for result in results):
        return 1
    has_error = any(result["outcome"] == "error" for result in results) or "problem" in report
    return 2 if has_error or list_inconclusive(report) or not report["complete"] else 0

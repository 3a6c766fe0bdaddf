"""The operations of each contract that a store lacks, and those that no check tested."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sessiontck.conformance.report.gaps import format_gaps
from sessiontck.conformance.report.model import Omission, OperationCoverage, Report, Result
from sessiontck.spec.contract import Operation
from sessiontck.spec.registry import load_contract

UNTESTED_OPERATIONS = "Operations not tested"


def summarize_operations(results: Iterable[Result]) -> list[OperationCoverage]:
    """One entry for each contract of each adapter that has a result."""
    groups = defaultdict(list)
    for result in results:
        groups[result["adapter"], result["contract"]].append(result)
    return [_summarize_contract(*key, group) for key, group in groups.items()]


def _summarize_contract(adapter: str, contract: str, results: list[Result]) -> OperationCoverage:
    called, missing, tested = set[str](), set[str](), set[str]()
    for result in results:
        called.update(result.get("called_operations", ()))
        missing.update(result.get("missing_operations", ()))
        if result["outcome"] not in ("unsupported", "error"):
            tested.update(result.get("called_operations", ()))
        if "failure" in result and "termination" in result["failure"]:
            tested.add(result["failure"]["termination"]["operation"])
    missing -= called  # An operation may be implemented for only some arguments.
    names = _list_operation_names(load_contract(contract).operations)
    return {
        "adapter": adapter,
        "contract": contract,
        "missing": [name for name in names if name in missing],
        "untested": [name for name in names if name not in missing and name not in tested],
    }


def _list_operation_names(operations: Mapping[str, Operation]) -> list[str]:
    """Including those of the live objects in replies."""
    live = (name for operation in operations.values() for name in operation.live or ())
    return list(dict.fromkeys([*operations, *live]))


def format_operations(coverage: Iterable[OperationCoverage], is_filtered: bool) -> list[str]:
    """With `is_filtered`, only missing operations: the selection explains the untested ones."""
    gaps: list[Omission] = [
        {
            "adapter": entry["adapter"],
            "kind": "result",
            "what": names,
            "reason": f"{entry['contract']}, {reason}",
        }
        for entry in coverage
        for reason, names in (
            ("missing from the store", entry["missing"]),
            ("called by no completed check", [] if is_filtered else entry["untested"]),
        )
        if names
    ]
    return format_gaps(gaps)


def format_report_operations(report: Report) -> list[str]:
    return format_operations(report["operations"], report["filtered"])

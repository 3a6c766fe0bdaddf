"""The report as lines for a terminal or a log."""

import traceback
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from sessiontck.conformance.harness.signature import format_signature
from sessiontck.conformance.report.formatting import format_count, wrap_text
from sessiontck.conformance.report.gaps import UNTESTED, format_gaps, list_known, list_untested
from sessiontck.conformance.report.matrix import Matrix, build_matrix
from sessiontck.conformance.report.model import (
    OUTCOMES,
    AdapterSummary,
    Report,
    Result,
    Stale,
    get_exit_status,
    get_requirement,
    is_failure,
    list_inconclusive,
)
from sessiontck.conformance.report.operations import UNTESTED_OPERATIONS, format_report_operations
from sessiontck.spec.redaction import redact
from sessiontck.spec.text import sanitize_line, truncate_text

MATRIX_LEGEND = "3/4: three of the four tested requirements are met. A dash: not tested."

_MAX_COLUMN_WIDTH = 24
_STATE_LABELS = {"failed": "FAILED", "error": "ERROR", "untested": "-"}
_MAX_LISTED_NAMES = 6
_MAX_SEPARATE_AREAS = 4
_OUTCOME_LABELS = {"unsupported": "not tested"}


def format_failure(result: Result, duplicates: Iterable[Result] = ()) -> list[str]:
    """A self-contained description. `duplicates` are the other results with the same cause."""
    failure, requirement = result["failure"], get_requirement(result)
    adapter = sanitize_line(result["adapter"])
    lines = [
        f"{result['outcome'].upper()} {adapter}  {requirement.id} ({requirement.level})",
        *wrap_text(requirement.text, "  "),
        "",
        *(f"    {call}" for call in failure["calls"]),
        *([""] if failure["calls"] else []),
        f"  {failure['message']}",
    ]
    if "expected" in failure:
        lines.append(f"    expected  {failure['expected']}")
    if "actual" in failure:
        lines.append(f"    actual    {failure['actual']}")
    lines += [f"    at {frame}" for frame in failure["frames"]]
    lines += ["", f"  check: {result['check']}"]
    if result["outcome"] == "known" and result["reason"]:
        lines.append(f"  known: {sanitize_line(result['reason'])}")
    if recorded := failure.get("recorded"):
        location = sanitize_line(f"{recorded['file']}:{recorded['line']}")
        lines += [
            f"  changed: {location} records another failure; --update-baseline replaces it",
            f"    recorded  {sanitize_line(format_signature(recorded['signature']))}",
            f"    now       {format_signature(failure['signature'])}",
        ]
    if others := list(duplicates):
        broken = _format_names(sorted({name for other in others for name in other["requirements"]}))
        lines += wrap_text(
            f"also: {format_count(len(others), 'more check')} failed alike, of {broken}", "  "
        )
    if "hint" in failure:
        lines += wrap_text(f"hint: {failure['hint']}", "  ")
    if "rerun" in result:
        lines.append(f"  rerun: {result['rerun']}")
    return lines


def group_by_cause(results: Iterable[Result]) -> list[list[Result]]:
    """The failures, grouped. Each group begins with its most readable failure."""
    groups: defaultdict[tuple[object, ...], list[Result]] = defaultdict(list)
    for result in results:
        if "failure" in result and result["outcome"] != "known":
            cause = result["failure"]["cause"], "recorded" in result["failure"]
            groups[result["adapter"], result["contract"], result["outcome"], cause].append(result)
    parts = (part for group in groups.values() for part in _split_by_area(group))
    ordered = sorted(parts, key=lambda part: part[0]["outcome"] != "warned")
    return [sorted(part, key=_rank_by_readability) for part in ordered]


def _split_by_area(group: list[Result]) -> Iterable[list[Result]]:
    """Two bugs can cause the same wrong reply, but a cause in many areas is probably one bug."""
    by_area = defaultdict(list)
    for result in group:
        by_area[result["requirements"][0].partition(".")[0]].append(result)
    is_wrong_reply = "expected" in group[0]["failure"]
    return by_area.values() if is_wrong_reply and len(by_area) <= _MAX_SEPARATE_AREAS else [group]


def _rank_by_readability(result: Result) -> tuple[bool, int]:
    # A contract's own requirement identifies the bug better than a common one does.
    is_own = result["requirements"][0].startswith(result["contract"])
    return not is_own, len(result["failure"]["calls"])


def format_outcome_counts(results: Iterable[Result]) -> str:
    counts = Counter(result["outcome"] for result in results)
    details = (
        f"{counts[name]:,} {_OUTCOME_LABELS.get(name, name)}" for name in OUTCOMES if counts[name]
    )
    return ", ".join(details) or "nothing ran"


def format_report(report: Report) -> Iterator[str]:
    """Everything after the progress lines: what was not tested, each cause, and the verdict."""
    matrix = build_matrix(report)
    sections = [
        _format_section(UNTESTED, format_gaps(list_untested(report), brief=True)),
        _format_section(UNTESTED_OPERATIONS, format_report_operations(report)),
        _format_section("Known failures", format_gaps(list_known(report), brief=True)),
        [f"note: {sanitize_line(note)}" for note in report["notes"]],
        *(format_failure(first, rest) for first, *rest in group_by_cause(report["results"])),
        format_matrix(matrix) if len(matrix.adapters) > 1 else [],
        format_inconclusive(list_inconclusive(report)),
        format_stale_entries(report),
        format_problem(report.get("problem")),
        [f"{format_verdict(report)}: {format_totals(report)}"],
    ]
    for section in filter(None, sections):
        yield from ["", *section]


def format_verdict(report: Report) -> str:
    if (status := get_exit_status(report)) == 2:
        return "NO VERDICT"
    if any(is_failure(result, report["strict"]) for result in report["results"]):
        return "DOES NOT CONFORM"
    if status == 1:
        return "STALE BASELINE"
    has_known = any(result["outcome"] == "known" for result in report["results"])
    return "NO NEW FAILURE" if has_known else "CONFORMS"


def format_totals(report: Report) -> str:
    calls = format_count(sum(result["calls"] for result in report["results"]), "call")
    details = f"{report['profile']} profile, seed {report['seed']}, {calls}"
    if not report["complete"] and report["results"]:
        details += ", stopped early"
    counts = format_outcome_counts(report["results"])
    parts = [
        f"{counts} in {report['seconds']:.1f} s ({details})",
        *format_lacks(report["adapters"]),
    ]
    selected = {result["adapter"] for result in report["results"]}
    names = [adapter["name"] for adapter in report["adapters"]]
    names += [gap["adapter"] for gap in report["omitted"] if gap["kind"] == "extra"]
    if report["complete"] and (excluded := [name for name in names if name not in selected]):
        parts.append(sanitize_line(f"no check was selected for {', '.join(excluded)}"))
    return "; ".join(parts)


def format_lacks(adapters: Iterable[AdapterSummary]) -> list[str]:
    """The guarantees that the verdict excludes: one clause for each distinct `lacks`."""
    names_by_lacks = defaultdict(list)
    for adapter in adapters:
        names_by_lacks[", ".join(adapter["lacks"])].append(sanitize_line(adapter["name"]))
    return [
        f"{', '.join(names)} {'lack' if names[1:] else 'lacks'} {lacks}"
        for lacks, names in names_by_lacks.items()
        if lacks
    ]


def format_inconclusive(results: Iterable[Result]) -> list[str]:
    """The checks that prevent a verdict, grouped by adapter and reason."""
    checks = defaultdict(list)
    for result in results:
        checks[result["adapter"], result["reason"]].append(result["check"])
    lines = []
    for (adapter, reason), check_ids in checks.items():
        lines.append(sanitize_line(f"INCONCLUSIVE {adapter}  {reason}"))
        lines += wrap_text(f"check: {_format_names(check_ids)}", "  ")
    return lines


def format_problem(problem: str | None) -> list[str]:
    if not problem:
        return []
    cause, *rest = map(sanitize_line, redact(problem).split("\n"))
    return [f"ERROR {cause}", *(f"  {line}" for line in rest)]


def format_internal_error(error: BaseException) -> str:
    details = "".join(traceback.format_exception(error)).rstrip()
    return f"the kit itself failed. Please report this:\n{details}"


def format_stale_entries(report: Report) -> list[str]:
    lines = [f"STALE {format_stale_entry(stale)}" for stale in report["stale"]]
    hint = "  hint: Delete the line, or run with --update-baseline. Mark it flaky if it is."
    return [*lines, hint] if lines else []


def format_stale_entry(stale: Stale) -> str:
    location = f"{stale['file']}:{stale['line']}"
    return sanitize_line(f"{location}: {stale['adapter']} now passes {stale['check']}")


def format_matrix(matrix: Matrix) -> list[str]:
    """A line for each area, and under it the requirements that some adapter breaks."""
    table = [
        ["", *(truncate_text(sanitize_line(name), _MAX_COLUMN_WIDTH) for name in matrix.adapters)]
    ]
    for area in matrix.areas:
        table.append([area.name, *area.scores])
        failing = [row for row in area.rows if row.has_failure]
        # New failures come first, so that truncation drops known ones.
        failing.sort(key=lambda row: all(cell.state != "failed" for cell in row.cells))
        for row in failing[:_MAX_LISTED_NAMES]:
            states = (_STATE_LABELS.get(cell.state, cell.state) for cell in row.cells)
            table.append([f"  {row.requirement}", *states])
        if rest := failing[_MAX_LISTED_NAMES:]:
            table.append([f"  and {len(rest)} more", *[""] * len(matrix.adapters)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [*("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table), MATRIX_LEGEND]


def _format_section(title: str, lines: list[str]) -> list[str]:
    return [title, *lines] if lines else []


def _format_names(names: list[str]) -> str:
    rest = len(names) - _MAX_LISTED_NAMES
    return ", ".join(names[:_MAX_LISTED_NAMES]) + (f" and {rest} more" if rest > 0 else "")

"""The report as GitHub's Markdown, for a job's summary or a pull request.

Other people's text goes only into code spans and blocks, where no markup, link or mention is live.
"""

import re
from collections.abc import Iterable, Iterator

from sessiontck.conformance.report import text
from sessiontck.conformance.report.gaps import UNTESTED, format_gaps, list_known, list_untested
from sessiontck.conformance.report.matrix import NONPASSING_STATES, Matrix, Row, build_matrix
from sessiontck.conformance.report.model import Report, list_inconclusive
from sessiontck.conformance.report.operations import UNTESTED_OPERATIONS, format_report_operations
from sessiontck.spec.text import sanitize_line

# GitHub drops a summary of over 1 MiB.
_MAX_CAUSES = 50


def render(report: Report) -> str:
    return "\n".join(_format_lines(report))


def _format_lines(report: Report) -> Iterator[str]:
    yield from [
        f"## sessiontck: {text.format_verdict(report).lower()}",
        "",
        _format_code_span(text.format_totals(report)),
        "",
    ]
    yield from _format_code_block(
        [*text.format_problem(report.get("problem")), *text.format_stale_entries(report)]
    )
    yield from _format_code_block(text.format_inconclusive(list_inconclusive(report)))
    matrix = build_matrix(report)
    if matrix.areas:
        yield from [
            *_format_table(matrix, _format_overview_rows(matrix)),
            "",
            text.MATRIX_LEGEND,
            "",
        ]
    causes = text.group_by_cause(report["results"])
    causes.sort(key=lambda group: group[0]["outcome"] == "warned")
    for first, *duplicates in causes[:_MAX_CAUSES]:
        adapter, requirement = _format_code_span(first["adapter"]), first["requirements"][0]
        title = f"{first['outcome'].upper()} {adapter} {requirement}"
        yield from [f"### {title}", "", *_format_code_block(text.format_failure(first, duplicates))]
    if causes[_MAX_CAUSES:]:
        yield from [f"{len(causes) - _MAX_CAUSES} more causes are in the other formats.", ""]
    yield from _format_details(
        "Known failures", _format_code_block(format_gaps(list_known(report)))
    )
    yield from _format_details(UNTESTED, _format_code_block(format_gaps(list_untested(report))))
    yield from _format_details(
        UNTESTED_OPERATIONS, _format_code_block(format_report_operations(report))
    )
    yield from _format_details("Notes", _format_code_block(map(sanitize_line, report["notes"])))
    if rows := [_format_cells(row) for area in matrix.areas for row in area.rows]:
        yield from _format_details("Every requirement", [*_format_table(matrix, rows), ""])


def _format_overview_rows(matrix: Matrix) -> Iterator[list[str]]:
    for area in matrix.areas:
        yield [f"**{area.name}**", *area.scores]
        yield from (_format_cells(row) for row in area.rows if row.has_failure)


def _format_cells(row: Row) -> list[str]:
    states = (cell.state for cell in row.cells)
    words = (f"**{state}**" if state in NONPASSING_STATES else state for state in states)
    return [row.requirement, *(word.replace("untested", "-") for word in words)]


def _format_table(matrix: Matrix, rows: Iterable[list[str]]) -> Iterator[str]:
    headers = [
        "requirement",
        *(_format_code_span(name).replace("|", r"\|") for name in matrix.adapters),
    ]
    for cells in (headers, ["---"] * len(headers), *rows):
        yield f"| {' | '.join(cells)} |"


def _format_details(title: str, lines: list[str]) -> list[str]:
    return [f"<details><summary>{title}</summary>", "", *lines, "</details>", ""] if lines else []


def _format_code_span(content: str) -> str:
    fence = _make_fence(content, 1)
    return f"{fence} {sanitize_line(content)} {fence}"


def _format_code_block(lines: Iterable[str]) -> list[str]:
    body = "\n".join(lines)
    fence = _make_fence(body, 3)
    return [f"{fence}text", body, fence, ""] if body else []


def _make_fence(content: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", content))])

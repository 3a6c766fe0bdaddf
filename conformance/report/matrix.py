"""The matrix of requirement by adapter, which the terminal, Markdown and HTML all show."""

from collections import defaultdict
from dataclasses import dataclass

from sessiontck.conformance.report.model import Report, Result
from sessiontck.spec.catalog import load_requirements

NONPASSING_STATES = ("failed", "error", "warned", "known")
"""In descending order of severity."""


@dataclass(frozen=True)
class Cell:
    """The results of one adapter's checks of one requirement."""

    results: list[Result]

    @property
    def state(self) -> str:
        """One of `NONPASSING_STATES`, or passed, partly (passed as far as tested) or untested."""
        outcomes: set[str] = {result["outcome"] for result in self.results}
        if state := next((name for name in NONPASSING_STATES if name in outcomes), None):
            return state
        if "passed" not in outcomes:
            return "untested"
        return "partly" if "unsupported" in outcomes else "passed"


@dataclass(frozen=True)
class Row:
    requirement: str
    cells: list[Cell]

    @property
    def has_failure(self) -> bool:
        return any(cell.state in NONPASSING_STATES for cell in self.cells)


@dataclass(frozen=True)
class Area:
    """The requirements whose ids have the same prefix."""

    name: str
    rows: list[Row]

    @property
    def scores(self) -> list[str]:
        """For each adapter: the requirements that it met, out of those that were tested."""
        columns = zip(*([cell.state for cell in row.cells] for row in self.rows), strict=True)
        tested = ([state for state in column if state != "untested"] for column in columns)
        return [
            f"{sum(state not in NONPASSING_STATES for state in states)}/{len(states)}"
            if states
            else "-"
            for states in tested
        ]


@dataclass(frozen=True)
class Matrix:
    adapters: list[str]
    areas: list[Area]


def build_matrix(report: Report) -> Matrix:
    """Each requirement that has a result, in the order of the spec, and then users' own."""
    adapters = list(dict.fromkeys(result["adapter"] for result in report["results"]))
    results: defaultdict[str, defaultdict[str, list[Result]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for result in report["results"]:
        for requirement in result["requirements"]:
            results[requirement][result["adapter"]].append(result)
    areas: defaultdict[str, list[Row]] = defaultdict(list)
    for requirement in filter(results.__contains__, {**load_requirements(), **results}):
        cells = [Cell(results[requirement][adapter]) for adapter in adapters]
        areas[requirement.partition(".")[0]].append(Row(requirement, cells))
    return Matrix(adapters, [Area(name, rows) for name, rows in areas.items()])

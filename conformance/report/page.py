"""The report as one HTML page, which needs no script and no other file."""

from pathlib import Path

import jinja2

from sessiontck.conformance.report import gaps, operations, text
from sessiontck.conformance.report.matrix import build_matrix
from sessiontck.conformance.report.model import (
    Report,
    get_exit_status,
    get_requirement,
    list_inconclusive,
)
from sessiontck.spec.text import sanitize_line


def render(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = sanitize_line
    return environment.get_template("page.html").render(
        report=report,
        status=get_exit_status(report),
        matrix=build_matrix(report),
        requirements={one.id: one for one in map(get_requirement, report["results"])},
        inconclusive=list_inconclusive(report),
        gaps=gaps,
        operations=operations,
        text=text,
    )

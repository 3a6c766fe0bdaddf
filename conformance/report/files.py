"""Writing the report to a file, in the format that its name asks for."""

import json
from importlib import import_module
from pathlib import Path

from sessiontck.conformance.report.model import Report

# Modules beside this one, each with a `render(report)`.
_RENDERERS = {".xml": "junit", ".md": "markdown", ".html": "page"}
SUFFIXES = (".json", *_RENDERERS)


def write_report(report: Report, path: Path) -> None:
    if renderer := _RENDERERS.get(path.suffix.lower()):
        text = import_module(f"{__package__}.{renderer}").render(report)
    else:
        text = json.dumps(report, indent=1) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")

"""Lines and progress bars for the user, on a terminal or in a log."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import rich.progress

_COLOR_BY_PREFIX = {
    "FAILED ": "red",
    "DOES NOT CONFORM": "red",
    "STALE ": "red",
    "ERROR ": "magenta",
    "INCONCLUSIVE ": "magenta",
    "NO VERDICT": "magenta",
    "WARNED ": "yellow",
    "CONFORMS": "green",
    "NO NEW FAILURE": "green",
}


def show(lines: Iterable[str]) -> None:
    """Print a report's lines, with the headings in colour on a terminal."""
    for line in lines:
        colour = next((c for start, c in _COLOR_BY_PREFIX.items() if line.startswith(start)), None)
        echo(click.style(line, fg=colour, bold=True) if colour else line)


def echo(line: str) -> None:
    try:
        click.echo(line)
    except BrokenPipeError:
        # As under `| head`. The reports and the exit status are still produced.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def start_bar(total: float, counting: bool) -> "rich.progress.Progress | None":
    """A bar of one task, which the caller stops. None in a log."""
    if not sys.stdout.isatty():
        return None
    from rich import progress

    counts = (progress.MofNCompleteColumn(), progress.TimeElapsedColumn()) if counting else ()
    label = progress.TextColumn("{task.description}", markup=False)
    bar = progress.Progress(progress.BarColumn(), *counts, label, transient=True)
    bar.add_task("", total=total)
    bar.start()
    return bar

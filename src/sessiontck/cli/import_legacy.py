"""`sessiontck import-legacy`: import a directory of JSONL sessions into a lifecycle store."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sessiontck.spec.errors import StoreError, Unavailable
from sessiontck.spec.text import sanitize_line

if TYPE_CHECKING:
    from sessiontck.adapters.legacy.destination import Backend

_KINDS = ("record", "transcript", "event", "archive", "line", "file")


class _ImportAborted(click.ClickException):
    exit_code = 2


@click.command("import-legacy")
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("destination", type=click.Path(path_type=Path))
@click.option(
    "--backend",
    type=click.Choice(["sqlite", "file"]),
    default="sqlite",
    show_default=True,
    help="The kind of store in DESTINATION.",
)
@click.option("--dry-run", is_flag=True, help="Read everything and report, but write nothing.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if anything was skipped.")
def command(
    source: Path, destination: Path, backend: "Backend", dry_run: bool, strict: bool
) -> None:
    """Import a legacy directory of JSONL sessions.

    SOURCE is the directory that contains sessions.json, and is never modified. DESTINATION is the
    directory of a lifecycle store, new or in use. It is safe to run this again at any point.
    """
    from sessiontck.adapters.legacy.importer import import_legacy

    progress = _Progress()
    try:
        summary = import_legacy(
            source,
            destination,
            backend=backend,
            dry_run=dry_run,
            on_problem=lambda problem: progress.print_line(sanitize_line(str(problem))),
            on_progress=progress.show_progress,
        )
    except KeyboardInterrupt:
        raise _ImportAborted("interrupted. Run it again to resume.") from None
    except MemoryError:
        raise _ImportAborted("out of memory. Run it again with more memory to resume.") from None
    except StoreError as error:
        hint = "\nFix that and run it again to resume." * isinstance(error, Unavailable)
        raise _ImportAborted(sanitize_line(str(error)) + hint) from error
    finally:
        progress.clear()
    if dry_run:
        click.echo("Dry run: nothing was written. A real run would report:")
    aside = _format_counts(Counter(file=len(summary.set_aside)))
    if summary.set_aside:
        aside += f", copied to {sanitize_line(str(destination / 'set-aside'))}"
    click.echo(f"Imported:         {_format_counts(summary.imported)}")
    if summary.imported_before:
        click.echo(f"Imported before:  {_format_counts(summary.imported_before)}")
    click.echo(f"Skipped:          {_format_counts(summary.skipped)}")
    click.echo(f"Set aside:        {aside}")
    if strict and summary.skipped:
        raise SystemExit(1)


def _format_counts(counts: Counter[str]) -> str:
    parts = (f"{n:,} {kind}{'s' * (n > 1)}" for kind in _KINDS if (n := counts[kind]))
    return ", ".join(parts) or "nothing"


class _Progress:
    """A progress line on standard error: redrawn in a terminal, printed periodically in a log."""

    def __init__(self) -> None:
        self._in_terminal = sys.stderr.isatty()
        self._interval = 0.1 if self._in_terminal else 5
        self._next_update = time.monotonic() + self._interval
        self._drawn_width = 0

    def show_progress(self, done: int, total: int) -> None:
        if (now := time.monotonic()) < self._next_update and done < total:
            return
        self._next_update = now + self._interval
        line = f"Reading: {done * 100 // total}% of {total:,} bytes"
        self.clear()
        click.echo(line, err=True, nl=not self._in_terminal)
        self._drawn_width = len(line) if self._in_terminal else 0

    def print_line(self, line: str) -> None:
        self.clear()
        click.echo(line, err=True)

    def clear(self) -> None:
        if self._drawn_width:
            click.echo(f"\r{' ' * self._drawn_width}\r", err=True, nl=False)
            self._drawn_width = 0

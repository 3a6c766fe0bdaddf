"""`sessiontck validate`"""

import json
import re
import sys
from collections import Counter

import click

from sessiontck.conformance.report.formatting import format_count
from sessiontck.conformance.validate.items import Position, UnusableInput
from sessiontck.conformance.validate.kinds import list_kinds
from sessiontck.conformance.validate.problems import Validation
from sessiontck.spec.jsonlines import DocumentTooLarge
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.text import sanitize_line, truncate_text

VALID, INVALID, UNUSABLE = 0, 1, 2


@click.command("validate")
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option(
    "--as",
    "kind",
    metavar="KIND",
    help="What the files hold, if it is not to be inferred: snapshot, entry, session-row, "
    "entry-row, workspace-row, record, or the name of any other schema.",
)
@click.option(
    "--max-problems",
    type=click.IntRange(min=0),
    metavar="N",
    default=100,
    show_default=True,
    help="Stop reading a file after N errors, and show as many warnings. 0 shows all.",
)
def command(files: tuple[str, ...], kind: str | None, max_problems: int) -> None:
    """Check JSON or JSON Lines files against the schemas and the rules of the tree.

    With - or no FILE, read standard input. Exits 0 if all are valid, 1 if one is invalid, and 2
    if one cannot be used.
    """
    if kind is not None and kind not in (kinds := list_kinds()):
        raise click.BadParameter(format_unknown_name("kind", kind, kinds), param_hint="--as")
    if not files and sys.stdin.isatty():
        raise click.UsageError("name a file, or pipe one in")
    limit = max_problems or sys.maxsize
    try:
        statuses = [_validate_file(file, kind, limit) for file in files or ["-"]]
    except KeyboardInterrupt:
        _print_line("interrupted", err=True)
        sys.exit(UNUSABLE)
    sys.exit(max(statuses))


def _validate_file(file: str, kind: str | None, limit: int) -> int:
    name = "<stdin>" if file == "-" else file
    try:
        with click.open_file(file, "rb") as stream:
            validation = Validation(stream, kind)
            status = _print_problems(name, validation, limit)
    except BrokenPipeError:
        raise  # From stdout, not from the file. click exits silently.
    except (UnusableInput, DocumentTooLarge, OSError, MemoryError) as error:
        reason = "out of memory" if isinstance(error, MemoryError) else error
        reason = getattr(error, "strerror", None) or reason
        _print_line(f"{name}: cannot validate: {reason}", err=True)
        return UNUSABLE
    if status == INVALID and validation.hint:
        _print_line(f"{name}: {validation.hint}")
    return status


def _print_problems(name: str, validation: Validation, limit: int) -> int:
    totals: Counter[str] = Counter()
    for position, text, is_error in validation:
        level = "error" if is_error else "warning"
        totals[level] += 1
        if totals[level] <= limit:
            _print_line(f"{_format_position(name, position)}: {level}: {truncate_text(text, 300)}")
        elif is_error:
            errors = format_count(limit, "error")
            _print_line(f"{name}: invalid as {validation.kind} (stopped after {errors})")
            return INVALID
    counts = [format_count(n, noun) for noun, n in {"item": validation.count, **totals}.items()]
    verdict = "invalid" if totals["error"] else "valid"
    _print_line(f"{name}: {verdict} as {validation.kind} ({', '.join(counts)})")
    return INVALID if totals["error"] else VALID


def _format_position(name: str, position: Position) -> str:
    location = name if position.line is None else f"{name}:{position.line}"
    if position.line is not None and not position.path:
        return location
    return f"{location}: ${''.join(map(_format_step, position.path))}"


def _format_step(step: str | int) -> str:
    if isinstance(step, str) and re.fullmatch(r"[A-Za-z_]\w*", step):
        return f".{step}"
    return f"[{truncate_text(json.dumps(step, ensure_ascii=False), 120)}]"


def _print_line(line: str, err: bool = False) -> None:
    click.echo(sanitize_line(line), err=err)

"""`sessiontck fuzz`."""

import secrets
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import click

from sessiontck.cli.failure_output import exit_on_error, show_failure
from sessiontck.cli.options import make_seconds_parser, parse_worker_count, timeout_option
from sessiontck.cli.terminal import show, start_bar
from sessiontck.conformance.fuzz.campaign import Campaign, open_campaign
from sessiontck.conformance.fuzz.jobs import FuzzStatistics
from sessiontck.conformance.fuzz.saved import SavedFailure
from sessiontck.conformance.fuzz.workload import load_workload
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.suite import list_fuzzed_contracts
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.conformance.report.formatting import WIDTH, format_count
from sessiontck.conformance.runner.shell import escape_operand, find_program, format_shell_command
from sessiontck.spec.text import sanitize_line

_SECONDS_BETWEEN_LOG_LINES = 10


@click.command("fuzz")
@click.argument("target")
@click.option(
    "--seconds",
    type=make_seconds_parser(10**8),
    default=60,
    show_default=True,
    metavar="N",
    help="How long to search, shared evenly among the contracts.",
)
@click.option(
    "-n",
    "workers",
    default="1",
    metavar="N|auto",
    type=parse_worker_count,
    help="Worker processes; auto is one for each core.",
)
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(list_fuzzed_contracts()),
    help="A contract. Repeatable.",
)
@click.option("--plain", is_flag=True, help="Plain ids and values only, to get past a known fault.")
@click.option("--seed", type=int, help="Begin as an earlier run did. By default a new one.")
@timeout_option
@click.option(
    "--save",
    "directory",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default=Path(),
    help="The directory for failures. By default the working directory.",
)
def command(
    target: str,
    seconds: float,
    workers: int,
    only: tuple[str, ...],
    plain: bool,
    seed: int | None,
    timeout: float,
    directory: Path,
) -> None:
    """Run random programs on TARGET, and hold each reply to a model of its contract.

    The first failure of each contract is shrunk, shown, and saved for `sessiontck replay`.

    Exit status: 0 nothing found, 1 a failure, 2 no verdict.
    """
    settings = Settings(seed=secrets.randbits(32) if seed is None else seed, timeout=timeout)
    total, failures, started = FuzzStatistics(), 0, time.monotonic()
    with exit_on_error(lambda: failures), open_campaign(target, settings) as running:
        contracts = _choose(running, only)
        for contract in contracts:
            statistics, share = FuzzStatistics(), seconds / len(contracts)
            label = f"{sanitize_line(running.name)}  {contract}"
            with _progress(label, statistics, share) as on_batch:
                finding = running.search(contract, share, workers, plain, on_batch)
            total.add(statistics)
            show([f"{label}: {_format_counts(statistics)}", *_format_reached(contract, statistics)])
            if finding:
                failures += 1
                saved = SavedFailure(
                    target, contract, finding.failure.violation.message, finding.steps
                )
                show_failure(
                    running.name, contract, finding.failure, _save(saved, directory, timeout)
                )
    verdict = "DOES NOT CONFORM" if failures else "NO FAILURE FOUND"
    spent = time.monotonic() - started
    show(["", f"{verdict}: {_format_counts(total)} in {spent:.1f} s (seed {settings.seed})"])
    sys.exit(1 if failures else 0)


def _choose(running: Campaign, only: tuple[str, ...]) -> list[str]:
    if absent := [contract for contract in only if contract not in running.contracts]:
        raise NoVerdict(f"{running.name} has no factory for {absent[0]}.")
    if not running.contracts:
        raise NoVerdict(f"{running.name} offers none of the contracts that have a model.")
    return [contract for contract in running.contracts if not only or contract in only]


def _save(saved: SavedFailure, directory: Path, timeout: float) -> str | None:
    """The command that replays it. A directory that cannot be written must not hide the failure."""
    try:
        path = saved.write(directory)
    except OSError as error:
        show([sanitize_line(f"ERROR cannot save the failure in {directory}: {error.strerror}.")])
        return None
    options = [] if timeout == Settings.timeout else [f"--timeout={timeout:g}"]
    operands = map(escape_operand, (str(path), saved.target))
    return format_shell_command([*find_program(), "replay", *operands, *options])


@contextmanager
def _progress(
    label: str, statistics: FuzzStatistics, seconds: float
) -> Iterator[Callable[[FuzzStatistics], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    bar = start_bar(seconds, counting=False)
    started = logged = time.monotonic()

    def on_batch(batch: FuzzStatistics) -> None:
        nonlocal logged
        statistics.add(batch)
        now = time.monotonic()
        if bar:
            description = f"{label}: {_format_counts(statistics)}"
            bar.update(bar.task_ids[0], completed=now - started, description=description)
        elif now - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            show([f"{label}: {now - started:.0f} of {seconds:.0f} s, {_format_counts(statistics)}"])

    with bar or nullcontext():
        yield on_batch


def _format_counts(statistics: FuzzStatistics) -> str:
    return (
        f"{format_count(statistics.programs, 'program')}, {format_count(statistics.calls, 'call')}"
    )


def _format_reached(contract: str, statistics: FuzzStatistics) -> Iterator[str]:
    workload = load_workload(contract)
    for heading, names in (("operations", workload.actions), ("states", workload.STATES)):
        counts = (f"{name} {statistics.reached[name]:,}".replace(" ", "\xa0") for name in names)
        wrapper = textwrap.TextWrapper(WIDTH, f"  {heading:<12}", " " * 14)
        for line in wrapper.wrap(", ".join(counts)):
            yield line.replace("\xa0", " ")

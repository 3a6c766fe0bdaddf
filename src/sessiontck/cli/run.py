"""`sessiontck run`."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from sessiontck.cli.config import load_config_defaults
from sessiontck.cli.options import parse_worker_count, timeout_option
from sessiontck.cli.progress import RunProgress
from sessiontck.cli.terminal import show
from sessiontck.conformance.harness.settings import PROFILES, Settings
from sessiontck.conformance.report import model
from sessiontck.conformance.report.files import SUFFIXES, write_report
from sessiontck.conformance.report.text import format_report
from sessiontck.conformance.runner.run_config import RunConfig
from sessiontck.spec.text import sanitize_line

_BUILT_IN_TARGETS = ("memory", "file", "sqlite", "remote")
_MAX_DEFAULT_WORKERS = 4
# What a rerun line overrides, or is not changed by. With any other key it needs --no-config.
_RERUN_NEUTRAL_KEYS = {"targets", "server_command", "only", "workers", "baseline"}


def _parse_gateway(text: str) -> tuple[int, str]:
    count, star, spec = text.partition("*")
    return (parse_worker_count(count), spec) if star and count.isdecimal() else (1, text)


def _parse_report_path(text: str) -> Path:
    if (path := Path(text)).suffix.lower() not in SUFFIXES:
        raise ValueError(f"the name chooses the format: {', '.join(SUFFIXES)}.")
    return path


def _load_config(context: click.Context, _: click.Parameter, no_config: bool) -> None:
    context.default_map = {} if no_config else load_config_defaults(context)


@click.command("run")
@click.argument("targets", nargs=-1)
@click.option(
    "--profile",
    type=click.Choice(PROFILES),
    default=Settings.profile,
    show_default=True,
    help="quick has no races, crashes or large stores; thorough has more of each.",
)
@click.option("-x", "stop_early", is_flag=True, help="Stop at the first new failure.")
@click.option("-k", "keywords", metavar="EXPRESSION", help="Select checks as pytest's -k does.")
@click.option(
    "-n", "workers", type=parse_worker_count, metavar="N|auto", help="Worker processes here."
)
@click.option(
    "--only",
    multiple=True,
    metavar="REQUIREMENT",
    help="A requirement, an area such as `ids`, a contract or a check. Repeatable.",
)
@click.option("--seed", type=int, default=Settings.seed, show_default=True)
@timeout_option
@click.option("--strict/--no-strict", help="A broken SHOULD fails the run too.")
@click.option(
    "--corpus",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Also round-trip the messages of this JSON Lines file. Repeatable.",
)
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The known failures. A new one, or a line whose check passes, fails the run.",
)
@click.option("--update-baseline", is_flag=True, help="Make the baseline agree with this run.")
@click.option(
    "--server-command",
    metavar="'CMD {port} {data}'",
    help="Start this server on a free port, and test it.",
)
@click.option(
    "--report",
    multiple=True,
    type=_parse_report_path,
    metavar="FILE",
    help=f"Write a report: {', '.join(SUFFIXES)}. Repeatable.",
)
@click.option(
    "--tx",
    "gateways",
    multiple=True,
    type=_parse_gateway,
    metavar="[N*]GATEWAY",
    help="Run N workers on another machine: socket=HOST:PORT or ssh=HOST. Repeatable.",
)
@click.option(
    "--no-config",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_load_config,
    help="Ignore [tool.sessiontck] in pyproject.toml.",
)
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Run the checks on each of TARGETS.

    A target is memory, file, sqlite, remote, another installed adapter's name, file.py:attribute,
    module:attribute, or a URL with {store} in it. With none: the targets of [tool.sessiontck] in
    pyproject.toml, or else the built-in backends.

    Exit status: 0 conforms, 1 a MUST failed or the baseline is stale, 2 no verdict.
    """
    if options["update_baseline"] and not options["baseline"]:
        raise click.UsageError("--update-baseline needs a file: add --baseline FILE.")
    reports: tuple[Path, ...] = options.pop("report")
    inputs = [*options["corpus"], *filter(None, [options["baseline"]])]
    for path in reports:
        _check_report_path(path, inputs)
    try:
        report = model.redact_fields(_run_checks(context, **options))
    except KeyboardInterrupt:
        show(["ERROR the run was interrupted."])
        sys.exit(2)
    unwritten = []
    for path in reports:
        try:
            write_report(report, path)
        except OSError as error:
            unwritten.append(sanitize_line(f"ERROR cannot write {path}: {error.strerror}."))
    show([*format_report(report), *unwritten])
    sys.exit(model.get_exit_status(report) or (2 if unwritten else 0))


def _run_checks(
    context: click.Context,
    targets: tuple[str, ...],
    server_command: str | None,
    stop_early: bool,
    keywords: str | None,
    workers: int | None,
    gateways: tuple[tuple[int, str], ...],
    baseline: Path | None,
    update_baseline: bool,
    **setting_values: Any,
) -> model.Report:
    from sessiontck.conformance.harness.targets import NoVerdict
    from sessiontck.conformance.runner.baseline import Baseline
    from sessiontck.conformance.runner.controller import run
    from sessiontck.conformance.runner.shell import make_run_command

    settings = Settings(**setting_values)
    try:
        loaded_baseline = Baseline(baseline, update_baseline) if baseline else None
    except NoVerdict as problem:
        return {**model.make_empty_report(settings), "problem": str(problem)}
    specs = _choose_targets(context, targets, server_command)
    ignore_config = not _RERUN_NEUTRAL_KEYS.issuperset(context.default_map or ())
    config = RunConfig(
        specs or _BUILT_IN_TARGETS,
        settings,
        has_baseline=baseline is not None,
        updates_baseline=update_baseline,
        optional=() if specs else ("remote",),
        command=make_run_command(ignore_config=ignore_config),
    )
    options = [f"-k={sanitize_line(keywords)}"] if keywords else []
    if workers or not gateways:
        options.append(f"--tx={workers or _choose_worker_count(config)}*popen")
    with closing(RunProgress()) as progress:
        report = run(
            config,
            options,
            progress,
            baseline=loaded_baseline,
            stop_early=stop_early,
            gateways=gateways,
        )
    if loaded_baseline:
        loaded_baseline.finish_run(report)
    return report


def _choose_targets(
    context: click.Context, targets: tuple[str, ...], server_command: str | None
) -> tuple[str, ...]:
    """A target or server on the command line replaces all those of pyproject.toml."""
    server = () if server_command is None else (f"server-command:{server_command}",)
    given = {"targets": targets, "server_command": server}
    typed = [n for n in given if context.get_parameter_source(n) is ParameterSource.COMMANDLINE]
    return tuple(spec for name in typed for spec in given[name]) or (*targets, *server)


def _choose_worker_count(config: RunConfig) -> int:
    is_short = config.settings.profile == "quick" or config.settings.only
    if is_short and len(config.specs) == 1:
        return 1
    return min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS)


def _check_report_path(path: Path, inputs: list[str | Path]) -> None:
    """Refuse now what would otherwise show only after the whole run."""
    name = sanitize_line(str(path))
    if path.resolve() in {Path(file).resolve() for file in inputs}:
        raise click.UsageError(f"the report {name} would overwrite an input of this run.")
    nearest = next(parent for parent in (path, *path.absolute().parents) if parent.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise click.UsageError(f"cannot write the report {name}. Choose another path.")

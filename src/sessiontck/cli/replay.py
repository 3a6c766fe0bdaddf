"""`sessiontck replay`."""

import sys
from pathlib import Path

import click

from sessiontck.cli.failure_output import exit_on_error, show_failure
from sessiontck.cli.options import timeout_option
from sessiontck.cli.terminal import show
from sessiontck.conformance.fuzz.campaign import open_campaign
from sessiontck.conformance.fuzz.regression import format_pytest
from sessiontck.conformance.fuzz.saved import SavedFailure
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.spec.text import sanitize_line


@click.command("replay")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("target", required=False)
@click.option("--pytest", "as_test", is_flag=True, help="Print it as a test instead.")
@timeout_option
def command(file: Path, target: str | None, as_test: bool, timeout: float) -> None:
    """Run the failure that `sessiontck fuzz` saved in FILE again, on TARGET.

    TARGET may be left out if the one in the file is an installed adapter, or is defined in the
    working directory. The file itself is only data.

    Exit status: 0 it passes now, 1 it still fails, 2 no verdict.
    """
    with exit_on_error():
        saved = SavedFailure.read(file)
        if not (target := target or saved.own_target()):
            raise NoVerdict(
                f"the file names the target {saved.target!r}, which is no adapter that is "
                "installed or in this directory.\nGive it yourself: sessiontck replay FILE TARGET."
            )
        if as_test:
            click.echo(format_pytest(saved, target))
            return
        with open_campaign(target, Settings(timeout=timeout)) as running:
            if saved.contract not in running.contracts:
                raise NoVerdict(f"{running.name} has no factory for {saved.contract}.")
            failure = running.replay(saved.contract, saved.steps)
    if failure:
        show_failure(running.name, saved.contract, failure)
        sys.exit(1)
    show([f"PASSED {sanitize_line(running.name)}  {saved.contract}: the failure does not recur"])

"""The command group. A subcommand's module is imported only when it is called."""

import io
import sys
from importlib import import_module

import click

_COMMANDS = {
    "run": "Run the checks on backends and give a verdict.",
    "fuzz": "Run random programs against a backend and the reference.",
    "replay": "Run a saved fuzzing failure again.",
    "validate": "Check stored JSON against the schemas and the tree invariants.",
    "explain": "Show a requirement, its reason and its checks.",
    "init": "Write an adapter to start from.",
    "serve": "Host stores over HTTP.",
    "import-legacy": "Import a directory of legacy JSONL sessions.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"{__package__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group("sessiontck", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sessiontck")
def main() -> None:
    """The conformance kit for AI-agent session stores."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A backend's text must not crash the report on a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")

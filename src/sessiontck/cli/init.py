"""`sessiontck init`: write an adapter to start from."""

from importlib.resources import files
from pathlib import Path

import click

from sessiontck.conformance.runner.shell import escape_operand, find_program, format_shell_command
from sessiontck.spec.text import sanitize_line

_DEFAULT_NAME = "my_adapter.py"

# Each framework's template and required packages. The templates are shared with examples/.
FRAMEWORKS = {
    "openai_agents": ("openai_agents_sqlite", ["openai-agents"]),
    "openai_sqlalchemy": ("openai_agents_sqlalchemy", ["openai-agents[sqlalchemy]", "aiosqlite"]),
    "claude_agent": ("claude_agent_memory", ["claude-agent-sdk"]),
    "google_adk": ("google_adk_sqlite", ["google-adk"]),
    "langgraph": ("langgraph_sqlite", ["langgraph-checkpoint-sqlite"]),
    "strands": ("strands_files", ["strands-agents"]),
    "llama_index": ("llama_index_simple", ["llama-index-core", "pydantic<2.14"]),
    "langchain": ("langchain_sql", ["langchain-community"]),
}


@click.command("init", context_settings={"token_normalize_func": lambda t: t.replace("-", "_")})
@click.argument("path", default=_DEFAULT_NAME, type=click.Path(path_type=Path))
@click.option(
    "--framework",
    type=click.Choice(list(FRAMEWORKS)),
    help="Write the adapter for this framework's store instead of a skeleton.",
)
def command(path: Path, framework: str | None) -> None:
    """Write an adapter to start from.

    PATH is a new .py file, or the directory for my_adapter.py. Nothing is ever overwritten.
    """
    name, packages = FRAMEWORKS[framework] if framework else ("skeleton", [])
    template = files("sessiontck.cli").joinpath("templates", f"{name}.py").read_text("utf-8")
    if path.suffix != ".py":
        path /= _DEFAULT_NAME
    _create_file(path, template.removeprefix("# mypy: ignore-errors\n"))
    click.echo(f"Wrote {sanitize_line(str(path))}. Next:\n")
    if packages:
        click.echo(f"  pip install {format_shell_command(packages)}")
    click.echo(
        f"  {format_shell_command([*find_program(), 'run', escape_operand(f'{path}:adapter')])}"
    )


def _create_file(path: Path, content: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(content)
    except FileExistsError as error:
        raise click.UsageError(
            f"{sanitize_line(str(error.filename))} already exists, and was left as it is. "
            "Give another name, as in: sessiontck init other_adapter.py"
        ) from error
    except OSError as error:
        raise click.UsageError(
            f"cannot write {sanitize_line(str(path))}: {error.strerror}"
        ) from error

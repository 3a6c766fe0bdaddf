"""`[tool.sessiontck]` in the user's pyproject.toml: targets, and defaults for `run`'s options."""

import os
from pathlib import Path
from typing import Any

import click

from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.text import sanitize_line

_STRING = "a string", (str,)
_STRINGS = "a list of strings", (list,)
# Each key sets the parameter of `run` that has its name.
_KEYS: dict[str, tuple[str, tuple[type, ...]]] = {
    "targets": _STRINGS,
    "server-command": _STRING,
    "profile": _STRING,
    "only": _STRINGS,
    "seed": ("an integer", (int,)),
    "timeout": ("a number", (int, float)),
    "strict": ("true or false", (bool,)),
    "corpus": _STRINGS,
    "baseline": _STRING,
    "report": _STRINGS,
    "workers": ('an integer or "auto"', (int, str)),
}


def load_config_defaults(context: click.Context) -> dict[str, Any]:
    """Return defaults by parameter name, from the nearest pyproject.toml that has the table."""
    for directory in (Path.cwd(), *Path.cwd().parents):
        path = Path(os.path.relpath(directory / "pyproject.toml"))
        try:
            if path.is_file() and (table := _read_table(path)) is not None:
                return dict(_parse_setting(key, table[key], path.parent, context) for key in table)
        except (OSError, ValueError) as error:
            raise click.UsageError(sanitize_line(f"{path}: {error}")) from error
    return {}


def _read_table(path: Path) -> dict[str, Any] | None:
    import difflib
    import tomllib

    document = tomllib.loads(path.read_text("utf-8-sig"))
    tools = document.get("tool", {})
    if isinstance(tools, dict) and isinstance(table := tools.get("sessiontck"), dict):
        return table
    # With its table misspelt, a gate would test the built-in backends instead, and pass.
    for prefix, names in (("tool.", tools), ("tools.", document.get("tools")), ("", document)):
        if isinstance(names, dict):
            for name in difflib.get_close_matches("sessiontck", names, cutoff=0.85):
                raise ValueError(f"found {prefix}{name}. Did you mean the table [tool.sessiontck]?")
    return None


def _parse_setting(key: str, value: Any, directory: Path, ctx: click.Context) -> tuple[str, Any]:
    if key not in _KEYS:
        raise ValueError(f"[tool.sessiontck]: {format_unknown_name('key', key, _KEYS)}")
    name, (kind, types) = key.replace("-", "_"), _KEYS[key]
    items = value if isinstance(value, list) else []
    if type(value) not in types or not all(isinstance(item, str) for item in items):
        raise ValueError(f"[tool.sessiontck]: {key} must be {kind}, not {value!r}.")
    if key == "baseline":
        value = str(directory / value)
    elif key in ("corpus", "report"):
        value = [str(directory / item) for item in items]
    elif key == "targets":
        if not items:
            raise ValueError("[tool.sessiontck]: targets is empty. Name an adapter.")
        value = [_resolve_target(target, directory) for target in items]
    parameter = next(p for p in ctx.command.params if p.name == name)
    try:
        parameter.type_cast_value(ctx, value)
    except click.BadParameter as error:
        raise ValueError(f"[tool.sessiontck]: {key}: {error.message}") from error
    return name, value


def _resolve_target(target: str, directory: Path) -> str:
    is_file = "://" not in target and (target.endswith(".py") or ".py:" in target)
    return str(directory / target) if is_file else target

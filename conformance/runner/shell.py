"""Commands for the user to paste into a shell."""

import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

from sessiontck.conformance.harness.check import Check
from sessiontck.conformance.harness.settings import Settings
from sessiontck.spec.redaction import redact


def find_program() -> tuple[str, ...]:
    """`sessiontck` as this user's shell finds it."""
    script = shutil.which("sessiontck", path=sysconfig.get_path("scripts"))
    if script is None:
        return sys.executable, "-m", "sessiontck"
    on_path = shutil.which("sessiontck")
    return ("sessiontck",) if on_path and Path(on_path).samefile(script) else (script,)


def make_run_command(ignore_config: bool) -> tuple[str, ...]:
    """`sessiontck run`, which with `ignore_config` does not read pyproject.toml."""
    return (*find_program(), "run", *(["--no-config"] if ignore_config else []))


def format_rerun_command(
    spec: str, check: Check, settings: Settings, command: Sequence[str]
) -> str:
    """A shell command that runs this check again, with the others of its requirement, as before."""
    scheme, _, server = spec.partition(":")
    named = ["--server-command", server] if scheme == "server-command" else [escape_operand(spec)]
    words = [*command, *named, "--only", check.requirement]
    defaults = Settings()
    for option in ("profile", "seed", "timeout"):
        if (value := getattr(settings, option)) != getattr(defaults, option):
            words.append(f"--{option}={value:g}" if option == "timeout" else f"--{option}={value}")
    if settings.strict:
        words.append("--strict")
    if check.when is not None:
        words += [f"--corpus={file}" for file in settings.corpus]
    return format_shell_command(words)


def escape_operand(path: str) -> str:
    """Prefix `path` so that it is not parsed as an option."""
    return f"./{path}" if path.startswith("-") else path


def format_shell_command(words: Iterable[str]) -> str:
    return " ".join(_quote_argument(redact(word)) for word in words)


def _quote_argument(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Only ANSI-C quoting represents control characters with printable ones.
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogateescape")) + "'"

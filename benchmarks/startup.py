"""The startup time of short commands and of the unused plugin, relative to pytest alone."""

import shutil
from collections.abc import Iterable

from benchmarks.support.commands import make_command
from benchmarks.support.inputs import temp_directory
from benchmarks.support.timing import Ratio, time_interleaved

SHORT_COMMANDS = {
    "--help": 1,
    "init new": None,
    "init new --framework langgraph": None,
    "explain": None,
    "explain transcript.tail": None,
}
"""Each with its maximum time, relative to `pytest --version`."""


def measure_ratios() -> Iterable[Ratio]:
    with temp_directory() as directory:
        (directory / "test_one.py").write_text("def test_one():\n    pass\n")

        def run_clean(line: str) -> None:
            make_command(directory, f"sessiontck {line}")()
            shutil.rmtree(directory / "new", ignore_errors=True)

        jobs = (lambda line=line: run_clean(line) for line in SHORT_COMMANDS)
        baseline, *seconds = time_interleaved(make_command(directory, "pytest --version"), *jobs)
        for (line, max_ratio), ours in zip(SHORT_COMMANDS.items(), seconds, strict=True):
            yield Ratio(f"CLI: `{line}`, beside `pytest --version`", ours, baseline, "s", max_ratio)
        ours, other = time_interleaved(
            make_command(directory, "pytest -p sessiontck"),
            make_command(directory, "pytest"),
            rounds=21,
        )
        job = "pytest: one test with the unused plugin, beside without it"
        yield Ratio(job, ours, other, "s", at_most=1.05)

"""Showing a run as it goes: a bar on a terminal, and a line for each finished contract."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from sessiontck.cli.terminal import echo, start_bar
from sessiontck.conformance.report.model import Result
from sessiontck.conformance.report.text import format_outcome_counts
from sessiontck.spec.text import sanitize_line

if TYPE_CHECKING:
    import rich.progress


class RunProgress:
    def __init__(self) -> None:
        self._planned: Counter[tuple[str, str]] = Counter()
        self._done: defaultdict[tuple[str, str], list[Result]] = defaultdict(list)
        self._bar: rich.progress.Progress | None = None

    def start(self, planned: list[Result]) -> None:
        self._planned.update(map(_get_group, planned))
        self._bar = start_bar(len(planned), counting=True) if planned else None

    def advance(self, result: Result) -> None:
        done = self._done[group := _get_group(result)]
        done.append(result)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], advance=1, description=" ".join(group))
        if len(done) == self._planned[group]:
            width = max(len(adapter) for adapter, _ in self._planned)
            line = f"{group[0]:<{width}}  {group[1]:<10}  {format_outcome_counts(done)}"
            if self._bar:
                self._bar.console.out(line, highlight=False)
            else:
                echo(line)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def _get_group(result: Result) -> tuple[str, str]:
    return sanitize_line(result["adapter"]), result["contract"]

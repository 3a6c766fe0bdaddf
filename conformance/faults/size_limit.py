"""Torn writes and full disks, through a limit on the size of the files that a process writes."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, NoReturn

from sessiontck.conformance.faults.trials import Fault, FaultInjector
from sessiontck.conformance.harness.assertions import measure_common_prefix
from sessiontck.conformance.harness.case import Case
from sessiontck.conformance.harness.files import LOCAL_FILES_HINT, measure_largest_file, read_files
from sessiontck.conformance.harness.verdict import Inconclusive, Unsupported


@dataclass
class SizeLimit(Fault):
    """A write at or past byte `size` of any file kills the process if `kills`, or else fails."""

    size: int
    kills: bool
    is_relative: bool = False
    """Whether `size` counts from the end of the largest file."""
    expects_growth: bool = False
    """Whether the call extended a file in its dry run, so that some limit must fire."""
    # Even with `kills`, a write that crosses the limit is only short, and the store may raise.
    causes_errors = True

    def __post_init__(self) -> None:
        if not hasattr(signal, "SIGXFSZ"):
            raise Inconclusive('this platform cannot limit file sizes; add lacks=["local_files"]')
        self.exit_statuses = (-signal.SIGXFSZ,)

    def __str__(self) -> str:
        effect = "the child is killed" if self.kills else "the disk is full"
        origin = "past the end of the largest file" if self.is_relative else "of any file"
        return f"{effect} at byte {self.size:,} {origin}"

    @contextmanager
    def activate(self, case: Case) -> Iterator[None]:
        import resource

        size = self.size + (measure_largest_file(case.location) if self.is_relative else 0)
        original = resource.getrlimit(resource.RLIMIT_FSIZE)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if self.kills else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, original[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, original)

    def report_not_fired(self) -> NoReturn:
        if self.expects_growth:
            raise Inconclusive(
                "another process writes the store's files, so the kit cannot limit their size; "
                'add lacks=["local_files"]'
            )
        raise Unsupported("the store's writes are memory-mapped, or stay below the size limits")


class _ChangeRecorder(Fault):
    def __str__(self) -> str:
        return "the child is observed in a dry run"

    @contextmanager
    def activate(self, case: Case) -> Iterator[None]:
        before = read_files(case.location)
        yield
        # SQLite's shared memory is written through a mapping, to which no limit applies.
        self.recording = [
            (before.get(name, b""), content)
            for name, content in read_files(case.location).items()
            if content != before.get(name, b"") and "-shm" not in name
        ]


@dataclass
class SizeLimitInjector(FaultInjector):
    """Limits at up to `offset_count` offsets within the bytes that the call changes."""

    offset_count: int
    kills: bool

    def plan_faults(self, case: Case, dry_run: Callable[[Fault], Any]) -> Sequence[Fault]:
        changes = sorted(dry_run(_ChangeRecorder()), key=lambda pair: len(pair[0]) - len(pair[1]))
        if not changes:
            raise Inconclusive(f"a write changed no file under the location; {LOCAL_FILES_HINT}")
        has_grown = any(len(old) < len(new) for old, new in changes)
        by_file = [_list_offsets(case, old, new) for old, new in changes]
        interleaved = chain(by_file[0][:2], *zip_longest(*by_file))
        offsets = list(dict.fromkeys(one for one in interleaved if one and one > 0))
        del offsets[self.offset_count :]
        if self.kills:
            # Checks vary the recovery by trial index, and the first two offsets meet each one.
            offsets[:2] = [offset for offset in offsets[:2] for _ in range(3)]
        else:
            offsets.insert(0, 0)
        return [SizeLimit(size, self.kills, expects_growth=has_grown) for size in offsets]


def _list_offsets(case: Case, old: bytes, new: bytes) -> list[int]:
    """Offsets at which to cut the change from `old` to `new`, the most revealing first."""
    start, end = measure_common_prefix(old, new), len(new)
    line_ends = [offset for offset in range(start, end - 1) if new[offset] == ord("\n")][:2]
    inside_character = new.find("\u20ac".encode(), start) + 1
    middle = (start + end) // 2
    return [
        *(middle, end - 1, start + 2, inside_character, *(offset + 1 for offset in line_ends)),
        *(min(start, len(old)) // 2, middle + 1, *line_ends[:1], end - 2, start + 9, start),
        *case.random.choices(range(start, end + 1), k=50),
    ]

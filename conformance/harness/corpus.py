"""A user's own transcripts, as JSON Lines files."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.spec.jsonlines import Line, read_lines
from sessiontck.spec.text import sanitize_line

_MAX_NOTES = 100
_BATCH_LINES = 500
_BATCH_BYTES = 2**20  # The size that values.sizes requires a store to accept.


def read_batches(file: str) -> Iterator[list[Line]]:
    """Yield the usable lines in batches of bounded size. A larger line is a batch of its own."""
    batch: list[Line] = []
    batch_start = line_start = 0
    with Path(file).open("rb") as stream:
        for line in _read_objects(stream):
            if batch and (len(batch) == _BATCH_LINES or stream.tell() - batch_start > _BATCH_BYTES):
                yield batch
                batch, batch_start = [], line_start
            if line.problem is None:
                batch.append(line)
            line_start = stream.tell()
    if batch:
        yield batch


def _read_objects(stream: BinaryIO) -> Iterator[Line]:
    for line in read_lines(stream):
        if line.problem is None and not isinstance(line.value, dict):
            yield Line(line.number, problem="not a JSON object")
        else:
            yield line


def survey_corpus(file: str) -> list[str]:
    """Return a note for each skipped line. Raise `NoVerdict` if no line is usable."""
    name = sanitize_line(file)
    notes, usable, skipped = [], 0, 0
    try:
        with Path(file).open("rb") as stream:
            for line in _read_objects(stream):
                usable += line.problem is None
                skipped += line.problem is not None
                if line.problem is not None and skipped <= _MAX_NOTES:
                    notes.append(f"{name}:{line.number}: {line.problem}; the line is left out")
    except OSError as error:
        raise NoVerdict(f"the corpus {name} cannot be read: {error.strerror}.") from error
    if not usable:
        hint = "A corpus is JSON Lines in UTF-8: one JSON object on each line."
        raise NoVerdict("\n".join([f"the corpus {name} has no usable line.", *notes[:1], hint]))
    if skipped > _MAX_NOTES:
        notes.append(f"{name}: {skipped - _MAX_NOTES:,} more lines are left out")
    return notes

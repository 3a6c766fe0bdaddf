"""`sessiontck validate`, as a whole process, on messages of about 1 KB."""

import json
from collections.abc import Iterable
from random import Random

from benchmarks.support.commands import make_command
from benchmarks.support.inputs import make_snapshot, temp_directory
from benchmarks.support.timing import Ratio, measure_growth, measure_ratio

SIZES = BASE_SIZE, LARGE = 5_000, 50_000
ROUNDS = 3
INVALID_FRACTION = 0.02

PARSE_ONLY = """
import json, sys

with open(sys.argv[1], "rb") as file:
    for line in file:
        json.loads(line)
"""
PLAIN_JSONSCHEMA = """
import json, pathlib, sys
import jsonschema, referencing
from sessiontck.spec.validation import SCHEMA_DIRECTORY

schemas = {path.name: json.loads(path.read_bytes()) for path in SCHEMA_DIRECTORY.glob("*.json")}
registry = referencing.Registry().with_contents(schemas.items())
validator = jsonschema.Draft202012Validator(schemas["snapshot.json"], registry=registry)
validator.validate(json.loads(pathlib.Path(sys.argv[1]).read_bytes()))
"""


def make_files(size: int) -> dict[str, list[dict]]:
    """The lines of each kind of file."""
    whole, random = make_snapshot(size), Random(size)
    invalid = [
        entry | {"timestamp": "noon"} if random.random() < INVALID_FRACTION else entry
        for entry in whole["entries"]
    ]
    return {"snapshot": [whole], "lines": whole["entries"], "invalid": invalid}


def measure_ratios() -> Iterable[Ratio]:
    with temp_directory() as directory:
        (directory / "parse.py").write_text(PARSE_ONLY)
        (directory / "plain.py").write_text(PLAIN_JSONSCHEMA)
        for size in SIZES:
            for kind, lines in make_files(size).items():
                (directory / f"{kind}{size}").write_text("\n".join(map(json.dumps, lines)))

        def make_validate_command(kind: str, size: int):
            line = f"sessiontck validate --max-problems=0 {kind}{size}"
            return make_command(directory, line, status=int(kind == "invalid"))

        for kind, title in (("snapshot", "a snapshot"), ("lines", "JSON Lines")):
            for size in SIZES:
                job = f"CLI: validate {title} of {size:,} entries, beside only parsing it"
                baseline = make_command(directory, f"python parse.py {kind}{size}")
                yield measure_ratio(job, make_validate_command(kind, size), baseline, rounds=ROUNDS)
        jobs = {size: make_validate_command("invalid", size) for size in SIZES}
        job = f"CLI: validate JSON Lines of which {INVALID_FRACTION:.0%} are invalid"
        yield measure_growth(job, "entries", jobs, each=True, rounds=ROUNDS)
        job = f"CLI: validate a snapshot of {BASE_SIZE:,} entries, beside plain jsonschema"
        peer = make_command(directory, f"python plain.py snapshot{BASE_SIZE}")
        yield measure_ratio(job, make_validate_command("snapshot", BASE_SIZE), peer, rounds=ROUNDS)

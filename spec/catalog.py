"""The requirements, parsed from their Markdown files."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sessiontck.spec.registry import list_contract_names, load_contract

_DIRECTORY = Path(__file__).with_name("requirements")
FUZZ_REQUIREMENT = "model.any-sequence"
LEVELS = ("MUST", "SHOULD")
REQUIREMENT_ID = r"[a-z][a-z0-9_-]*\.[a-z0-9_.-]+"
_HEADING = re.compile(
    rf"(?P<id>{REQUIREMENT_ID}) \((?P<level>MUST|SHOULD)(?P<built_in>, built-in)?\)"
)


class Requirement(NamedTuple):
    id: str
    level: str
    text: str
    reason: str
    built_in: bool


@cache
def load_requirements() -> Mapping[str, Requirement]:
    """Return every requirement by id, in the order of the spec."""
    by_id: dict[str, Requirement] = {}
    contract_paths = (load_contract(name).requirements_path for name in list_contract_names())
    for path in (*sorted(_DIRECTORY.glob("*.md")), *contract_paths):
        for section in re.split(r"^(?=#+ )", path.read_text("utf-8"), flags=re.MULTILINE):
            if section.startswith("### "):
                requirement = _parse_section(section.removeprefix("### "), path)
                if by_id.setdefault(requirement.id, requirement) is not requirement:
                    raise ValueError(f"{path}: {requirement.id} is stated twice")
    return by_id


def _parse_section(section: str, path: Path) -> Requirement:
    heading, _, body = section.partition("\n")
    text, _, reason = (" ".join(part.split()) for part in body.partition("\nWhy:"))
    match = _HEADING.fullmatch(heading.strip())
    if not (match and text and reason):
        raise ValueError(f"{path}: {heading!r} needs an id, a level, a sentence and a 'Why:'")
    return Requirement(match["id"], match["level"], text, reason, bool(match["built_in"]))

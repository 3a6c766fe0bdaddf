"""A failing program as a JSON file (`spec/schemas/saved-failure.json`)."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from sessiontck.conformance.fuzz.workload import Step, load_workload
from sessiontck.conformance.harness.suite import list_fuzzed_contracts
from sessiontck.conformance.harness.targets import NoVerdict
from sessiontck.reference import codec
from sessiontck.spec import jsonlines
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.redaction import redact
from sessiontck.spec.suggestions import format_unknown_name
from sessiontck.spec.text import sanitize_line
from sessiontck.spec.validation import Validator, get_validator

VERSION = 1
_MAX_BYTES = 2**24
_MAX_DEPTH = 100


class SavedFailure(NamedTuple):
    target: str
    contract: str
    message: str
    steps: list[Step]

    def write(self, directory: Path) -> Path:
        """Under a name that comes from the content, so that it replaces no other failure."""
        head = {"version": VERSION, "target": redact(self.target), "contract": self.contract}
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
        steps = (
            json.dumps({"action": name, "handle": handle, "arguments": arguments})
            for name, handle, arguments in self.steps
        )
        lines += [f'  "message": {json.dumps(redact(self.message))},', '  "steps": [']
        data = "\n".join(["{", *lines, ",\n".join(f"    {s}" for s in steps), "  ]\n}\n"]).encode()
        path = directory / f"fuzz-{self.contract}-{hashlib.sha256(data).hexdigest()[:8]}.json"
        directory.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    @classmethod
    def read(cls, path: Path) -> "SavedFailure":
        """Raises `NoVerdict` unless each step is one that the contract's workload can make."""
        try:
            with path.open("rb") as file:
                return cls._parse_bytes(file.read(_MAX_BYTES + 1))
        except (OSError, ValueError, InvalidInput) as error:
            cause = f"{path} is not a saved failure: {error}"
            raise NoVerdict(
                f"{sanitize_line(cause)}\n`sessiontck fuzz` writes such files."
            ) from error

    @classmethod
    def _parse_bytes(cls, data: bytes) -> "SavedFailure":
        if len(data) > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MiB")
        saved = jsonlines.parse_json(data)
        codec.encode(saved, max_depth=_MAX_DEPTH)
        if isinstance(saved, dict) and (version := saved.get("version", VERSION)) != VERSION:
            raise ValueError(f"its version is {version!r:.20}, and this kit reads {VERSION}")
        if problem := get_validator("saved-failure").find_error(saved):
            raise ValueError(problem)
        if saved["contract"] not in list_fuzzed_contracts():
            raise ValueError(
                format_unknown_name("contract", saved["contract"], list_fuzzed_contracts())
            )
        actions, steps = load_workload(saved["contract"]).actions, []
        for number, step in enumerate(saved["steps"], 1):
            if (name := step["action"]) not in actions:
                raise ValueError(f"step {number}: {format_unknown_name('action', name, actions)}")
            if problem := _load_validator(saved["contract"], name).find_error(step["arguments"]):
                raise ValueError(f"step {number}: the arguments of {name} at {problem}")
            steps.append((name, int(step["handle"]), step["arguments"]))
        return cls(saved["target"], saved["contract"], saved["message"], steps)

    def own_target(self) -> str | None:
        """The recorded target, if it is an installed adapter or one in the working directory.

        Anything else would let a file from elsewhere choose what is imported, started or dialled.
        """
        source, _, attribute = self.target.rpartition(":")
        if self.target.endswith(".py"):
            source, attribute = self.target, "adapter"
        elif not source:
            installed = entry_points(group="sessiontck.adapters").names
            return self.target if self.target in installed else None
        if not re.fullmatch(r"[\w./\\-]+", source) or not re.fullmatch(r"[\w.]+", attribute):
            return None
        if source in entry_points(group="sessiontck.schemes").names:
            return None
        path = Path(
            source if source.endswith(".py") else f"{source.replace('.', '/')}.py"
        ).resolve()
        is_own = path.is_relative_to(Path.cwd().resolve()) and path.is_file()
        code = path.read_bytes() if is_own else b""
        return self.target if b"sessiontck" in code and re.search(rb"\bAdapter\(", code) else None


@cache
def _load_validator(contract: str, action: str) -> Validator:
    schemas = [argument.schema for argument in load_workload(contract).actions[action].arguments]
    counts = {"minItems": len(schemas), "maxItems": len(schemas)}
    return Validator({"prefixItems": schemas, **counts} if schemas else counts)

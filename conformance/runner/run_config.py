"""What `sessiontck run` asks of its workers."""

import json
from dataclasses import asdict, dataclass

from sessiontck.conformance.harness.settings import LEAST_SECONDS_TO_LOAD, Settings


@dataclass(frozen=True)
class RunConfig:
    specs: tuple[str, ...]
    settings: Settings
    optional: tuple[str, ...] = ()
    """Targets that are listed as not tested, not refused, where their extra is missing."""
    command: tuple[str, ...] = ("sessiontck", "run")
    """How a rerun line begins."""
    has_baseline: bool = False
    updates_baseline: bool = False
    least_seconds_to_load: float = LEAST_SECONDS_TO_LOAD

    @property
    def seconds_to_load(self) -> float:
        return max(self.least_seconds_to_load, self.settings.timeout)

    def dumps(self) -> str:
        """As ASCII, since execnet cannot carry a lone surrogate."""
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> "RunConfig":
        fields = json.loads(text)
        return cls(**{**fields, "settings": Settings(**fields["settings"])})

"""The options of a run, which all of its processes share."""

from dataclasses import dataclass

PROFILES = ("quick", "standard", "thorough")
LEAST_SECONDS_TO_LOAD = 30
"""Whatever the timeout, importing an agent framework can take long."""


@dataclass(frozen=True)
class Settings:
    profile: str = "standard"
    seed: int = 0
    timeout: float = 20.0
    """Seconds that one call may take before it counts as a hang."""
    strict: bool = False
    corpus: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    is_user_check: bool = False
    """Set while a user's own check runs, in its child processes too."""

    def includes_profile(self, profile: str) -> bool:
        return PROFILES.index(profile) <= PROFILES.index(self.profile)

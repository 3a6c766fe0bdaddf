"""The conformance kit and reference spec for AI-agent session stores."""

from typing import TYPE_CHECKING

from sessiontck.spec.adapter import Adapter
from sessiontck.spec.errors import (
    Conflict,
    Corrupt,
    InvalidInput,
    LeaseDenied,
    NotFound,
    StoreError,
    Unavailable,
)

if TYPE_CHECKING:
    from sessiontck.conformance.harness.check import check

__all__ = [
    "Adapter",
    "Conflict",
    "Corrupt",
    "InvalidInput",
    "LeaseDenied",
    "NotFound",
    "StoreError",
    "Unavailable",
    "check",
]


def __getattr__(name: str) -> object:
    """`check` is imported on first use, so that the stores can be used without the harness."""
    if name != "check":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sessiontck.conformance.harness.check import check

    return check

"""The installed release of ADK: its classes, and which of the contract's rules it has."""

from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import Any

from sessiontck.conformance.harness.verdict import Unsupported

_BASE = "sessions.base_session_service"
_SERVICE = f"{_BASE}:BaseSessionService"

# Each feature is a name in ADK and a phrase of its docstring, where only that states the rule.
_FEATURES = {
    "AlreadyExistsError": ("errors.already_exists_error:AlreadyExistsError", ""),
    "SessionNotFoundError": ("errors.session_not_found_error:SessionNotFoundError", ""),
    "StaleSessionError": ("errors:StaleSessionError", ""),
    "temp: state in the session object": (f"{_SERVICE}._apply_temp_state", ""),
    "removal of temp: state": (f"{_SERVICE}._trim_temp_delta_state", ""),
    "listing of all users": (f"{_SERVICE}.list_sessions", "If not provided"),
    "listing order": (f"{_SERVICE}.list_sessions", "oldest first"),
    "num_recent_events=0": (f"{_BASE}:GetSessionConfig", "if 0"),
}


@cache
def import_name(name: str) -> Any:
    return resolve_name(f"google.adk.{name}")


def make_config(**options: float) -> object:
    return import_name(f"{_BASE}:GetSessionConfig")(**options)


@cache
def has_feature(feature: str) -> bool:
    name, phrase = _FEATURES[feature]
    with suppress(ImportError, AttributeError):
        return phrase in " ".join((import_name(name).__doc__ or "").split())
    return False


def require_feature(feature: str) -> None:
    if not has_feature(feature):
        raise Unsupported(f"this release of ADK has no {feature}")


def list_error_types(name: str) -> list[type[Exception]]:
    """For `assert_raises`: ADK's exception class, or none (so any) in a release without it."""
    return [import_name(_FEATURES[name][0])] if has_feature(name) else []

"""The contract as a pure model. It has no clock, and its callers never repeat a `uuid` in a key."""

import pkgutil
from collections.abc import Hashable, Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

from sessiontck.conformance.kit import Unsupported
from sessiontck.conformance.suites.claude_agent.fixtures import MAIN, Key
from sessiontck.reference.models.base import Model, Operation, expect, expect_same_items
from sessiontck.spec.contracts.claude_agent import Entry, SessionKey
from sessiontck.spec.values import Json

Transcripts = Mapping[Key, list[Entry]]


@cache
def _load_fold_function() -> Any:
    try:
        return pkgutil.resolve_name("claude_agent_sdk:fold_session_summary")
    except (ImportError, AttributeError):
        raise Unsupported("claude_agent_sdk.fold_session_summary is not installed") from None


def fold_summary(entries: list[Entry]) -> Json:
    """Return the summary's `data`. Its format is private to the SDK, so the SDK computes it."""
    return _load_fold_function()(None, MAIN.to_dict(), entries)["data"]


def select_sessions(transcripts: Transcripts, project_key: str) -> dict[str, list[Entry]]:
    return {
        key.session_id: entries
        for key, entries in transcripts.items()
        if entries and key.project_key == project_key and not key.subpath
    }


def select_subpaths(transcripts: Transcripts, session: Key) -> list[str]:
    keys = (key for key, entries in transcripts.items() if entries)
    return [key.subpath for key in keys if key.subpath and key[:2] == session[:2]]


class SessionStoreModel(Model[Transcripts]):
    initial_state: Transcripts = MappingProxyType({})
    read_only = ("load", "list_sessions", "list_session_summaries", "list_subkeys")

    def get_partition_key(self, operation: Operation) -> Hashable:
        key = operation.arguments[0]
        return key if isinstance(key, str) else str(key["project_key"])

    def append(
        self, state: Transcripts, _: Operation, key: SessionKey, entries: list[Entry]
    ) -> Transcripts:
        return {**state, Key(**key): [*state.get(Key(**key), ()), *entries]}

    def delete(self, state: Transcripts, _: Operation, key: SessionKey) -> Transcripts:
        prefix = Key(**key)[: len(key)]
        return {other: entries for other, entries in state.items() if other[: len(key)] != prefix}

    def load(self, state: Transcripts, operation: Operation, key: SessionKey) -> None:
        expect(operation.result, state.get(Key(**key)))

    def list_subkeys(self, state: Transcripts, operation: Operation, key: SessionKey) -> None:
        expect_same_items(operation.result, select_subpaths(state, Key(**key)), "the subpaths")

    def list_sessions(self, state: Transcripts, operation: Operation, project_key: str) -> None:
        session_ids = [row["session_id"] for row in operation.result]
        expect_same_items(session_ids, select_sessions(state, project_key), "the session ids")

    def list_session_summaries(
        self, state: Transcripts, operation: Operation, project_key: str
    ) -> None:
        self.list_sessions(state, operation, project_key)
        for row in operation.result:
            entries = state[Key(project_key, row["session_id"])]
            expect(row["data"], fold_summary(entries), "the summary's data")

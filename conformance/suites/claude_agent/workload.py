"""Random calls on two projects, a few sessions and their subpaths."""

from typing import Any

from sessiontck.conformance.fuzz.arguments import ORDINARY_MESSAGE, PORTABLE_ID, list_of, one_of
from sessiontck.conformance.fuzz.workload import Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.claude_agent.fixtures import PROJECT, Key, make_uuid
from sessiontck.conformance.suites.claude_agent.model import (
    SessionStoreModel,
    Transcripts,
    select_subpaths,
)
from sessiontck.spec.contracts.claude_agent import Entry
from sessiontck.spec.values import JsonObject

_PROJECT = one_of(PROJECT, PROJECT, PROJECT, f"{PROJECT}-2")
_KEY = _PROJECT, PORTABLE_ID, one_of("", "", "", "subagents/agent-1", "subagents/agent-10")
_METADATA_FIELD = one_of("customTitle", "aiTitle", "tag")


class SessionStoreWorkload(Workload[Transcripts]):
    STATES = ("a cascading delete", "a subpath without a main transcript")

    list_sessions = action(3, _PROJECT)
    list_session_summaries = action(3, _PROJECT)
    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> SessionStoreModel:
        return SessionStoreModel()

    @action(12, *_KEY, list_of(ORDINARY_MESSAGE), essential=True)
    def append(self, project: str, id: str, subpath: str, messages: list[JsonObject]) -> Calls:
        key = Key(project, id, subpath)
        is_orphan = subpath and Key(project, id) not in self.state
        self.count_state("a subpath without a main transcript", is_orphan)
        # A uuid is unique within its key, and recurs in other keys and after a delete.
        entries: list[Entry] = [
            {"type": "user", "uuid": make_uuid(index), "message": message}
            for index, message in enumerate(messages, len(self.state.get(key, ())))
        ]
        return [make_call("append", key.to_dict(), entries)]

    @action(4, *_KEY, _METADATA_FIELD, one_of("a", "b", ""))
    def append_metadata(self, project: str, id: str, subpath: str, field: str, value: str) -> Calls:
        entry = {"type": field, field: value}
        return [make_call("append", Key(project, id, subpath).to_dict(), [entry])]

    @action(6, *_KEY, essential=True)
    def load(self, *parts: str) -> Calls:
        return [make_call("load", Key(*parts).to_dict())]

    @action(4, *_KEY, essential=True)
    def delete(self, *parts: str) -> Calls:
        key = Key(*parts)
        self.count_state("a cascading delete", not key.subpath and select_subpaths(self.state, key))
        return [make_call("delete", key.to_dict())]

    @action(3, _PROJECT, PORTABLE_ID)
    def list_subkeys(self, *parts: str) -> Calls:
        return [make_call("list_subkeys", Key(*parts).to_dict())]


WORKLOAD = SessionStoreWorkload

"""Repositories: records are created after their parents, as the session manager does it."""

from typing import Any

from sessiontck.conformance.fuzz.arguments import NUMBER, PORTABLE_ID, one_of
from sessiontck.conformance.fuzz.workload import Call, Calls, Workload, action, make_call
from sessiontck.conformance.kit import Case
from sessiontck.conformance.suites.strands.model import RepositoryModel, Values, list_messages
from sessiontck.conformance.suites.strands.records import REDACTED, Key, Records
from sessiontck.spec.values import Json

_KIND = one_of("message", "message", "agent", "multi_agent")
_LIMIT = one_of(None, None, 1, 2, 3, 0)
_VALUE = one_of("a", "b", "c", f"{REDACTED} a", f"{REDACTED} b")


def _make_call(method: str, *arguments: Json, **keywords: Json) -> Call:
    """A call on a multi-agent is named after its optional operation, which may be declined."""
    is_multi_agent = method.endswith("_value") and arguments[0][0] == "multi_agent"
    return make_call(
        method.replace("value", "multi_agent") if is_multi_agent else method,
        *arguments,
        via=lambda store: getattr(Records(store), method)(*arguments, **keywords),
        **keywords,
    )


class RepositoryWorkload(Workload[Values]):
    STATES = ("an updated record", "a deleted session")

    reopen = action(1)

    @staticmethod
    def make_model(case: Case, store: Any) -> RepositoryModel:
        return RepositoryModel()

    @action(14, PORTABLE_ID, PORTABLE_ID, _KIND, NUMBER, _VALUE, essential=True)
    def write(self, session_id: str, owner_id: str, kind: str, index: int, value: str) -> Calls:
        """Update the record, or create it. A message of an odd `index` is always a new one."""
        if ("session", session_id) not in self.state:
            yield _make_call("create_session", session_id)
        key = Key(kind, session_id, owner_id)
        if kind == "message":
            if (agent_key := key._replace(kind="agent")) not in self.state:
                yield _make_call("create_value", tuple(agent_key), "parent")
            count = len(list_messages(self.state, session_id, owner_id))
            key = key._replace(message_id=count if index % 2 else min(index // 2, count))
        self.count_state("an updated record", is_stored := key in self.state)
        yield _make_call("update_value" if is_stored else "create_value", tuple(key), value)

    @action(8, PORTABLE_ID, PORTABLE_ID, _KIND, NUMBER, essential=True)
    def read(self, session_id: str, owner_id: str, kind: str, index: int) -> Calls:
        yield _make_call("has_session", session_id)
        key = Key(kind, session_id, owner_id, index // 2 if kind == "message" else 0)
        parent = Key("agent", *key[1:3]) if kind == "message" else ("session", session_id)
        if parent in self.state:
            yield _make_call("read_value", tuple(key))

    @action(8, PORTABLE_ID, PORTABLE_ID, _LIMIT, one_of(0, 0, 1, 2, 5), essential=True)
    def list_page(self, session_id: str, agent_id: str, limit: int | None, offset: int) -> Calls:
        if Key("agent", session_id, agent_id) in self.state:
            yield _make_call("list_values", session_id, agent_id, limit=limit, offset=offset)

    @action(1, PORTABLE_ID)
    def delete(self, session_id: str) -> Calls:
        if ("session", session_id) in self.state:
            yield _make_call("delete_session", session_id)
            self.count_state("a deleted session", self.status == "ok")


WORKLOAD = RepositoryWorkload

"""Keys and entries in the forms that the SDK writes."""

from typing import NamedTuple
from uuid import NAMESPACE_OID, uuid5

from sessiontck.spec.contracts.claude_agent import Entry, SessionKey
from sessiontck.spec.values import Json


class Key(NamedTuple):
    project_key: str
    session_id: str
    subpath: str = ""

    def to_dict(self) -> SessionKey:
        return {name: part for name, part in self._asdict().items() if part}


def make_uuid(label: object) -> str:
    """Return a UUID that depends only on `label`, and does not sort as the labels do."""
    return str(uuid5(NAMESPACE_OID, ascii(label)))


PROJECT = "-home-dev-app"
MAIN = Key(PROJECT, "s")
SUBAGENT = Key(PROJECT, "s", "subagents/agent-1")
# The projects and the sessions sort on both sides of MAIN's, and one of each has it as a prefix.
NEIGHBORS = [
    Key(project_key, session_id, subpath)
    for project_key, session_id in (
        *((project_key, "s") for project_key in ("-home-dev", f"{PROJECT}-2")),
        *((PROJECT, session_id) for session_id in ("r", "s1")),
    )
    for subpath in ("", SUBAGENT.subpath)
]


def make_entries(*labels: object) -> list[Entry]:
    """Return a user entry for each label. Each also changes the summary."""
    return [
        {
            "type": "user",
            "uuid": make_uuid(label),
            "message": {"role": "user", "content": f"prompt {label!a}"},
            "gitBranch": f"branch {label!a}",
        }
        for label in labels
    ]


def make_conversation() -> list[Entry]:
    """Return a turn with a tool call, then metadata. Timestamps are unordered, tied or absent."""

    def make_entry(index: int, role: str, timestamp: str, message: Json, **fields: Json) -> Entry:
        return {
            "type": role,
            "uuid": make_uuid(index),
            "parentUuid": make_uuid(index - 1) if index else None,
            "sessionId": make_uuid("session"),
            "timestamp": timestamp,
            "isSidechain": False,
            "cwd": "/home/dev/app",
            "gitBranch": f"branch-{index}",
            "message": {"role": role, **message},
            **fields,
        }

    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "AA=="},
    }
    prompt = {"type": "text", "text": "What is in caf\xe9.png? \U0001f9ea"}
    thinking = {"type": "thinking", "thinking": "", "signature": "c2ln"}
    call = {"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {"limit": 0}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": [], "is_error": False}
    usage = {"input_tokens": 12, "output_tokens": 0, "cache_read_input_tokens": 2**31}
    reply = {"id": "msg_1", "model": "claude", "stop_reason": None, "usage": usage}
    tied_time = "2024-03-01T10:00:00.120Z"
    return [
        {"type": "queue-operation", "operation": "enqueue"},
        make_entry(0, "user", "2024-03-01T10:00:05.000Z", {"content": [prompt, image]}),
        make_entry(1, "assistant", tied_time, {"content": [thinking], **reply}),
        make_entry(2, "assistant", tied_time, {"content": [call], **reply}, costUSD=0.0125),
        make_entry(3, "user", "2024-03-01T11:00:00+02:00", {"content": [result]}, toolUseResult={}),
        make_entry(4, "user", "2024-03-01T10:00:06.123456Z", {"content": ""}, isMeta=True),
        make_entry(5, "user", tied_time, {"content": "aside"}, isSidechain=True, agentId="a1"),
        {"type": "system", "subtype": "compact_boundary", "uuid": make_uuid(6), "parentUuid": None},
        {"type": "file-history-snapshot", "messageId": make_uuid(0), "snapshot": {"files": {}}},
        {"type": "progress", "uuid": make_uuid(7), "data": {"type": "hook_progress"}},
        {"type": "summary", "summary": "An image", "leafUuid": make_uuid(3)},
        {"type": "custom-title", "customTitle": "First title"},
        {"type": "tag", "tag": "review"},
        {"type": "ai-title", "aiTitle": "Generated title"},
        {"type": "last-prompt", "lastPrompt": "Thanks"},
        {"type": "agent_metadata", "agentType": "explorer"},
        {"type": "tag", "tag": ""},
        {"type": "custom-title", "customTitle": ""},
    ]

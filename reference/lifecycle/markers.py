"""Markers: the value of `sessionFile` for a transcript that is stored in a database."""

import re
from typing import TypedDict
from urllib.parse import unquote

from sessiontck.spec.errors import InvalidInput

_ID = r"((?:[^%:]|%25|%3[Aa])+)"
_MARKER = re.compile(f"sqlite:{_ID}:{_ID}:(.+)", re.DOTALL)
_ESCAPES = str.maketrans({"%": "%25", ":": "%3A"})


class Marker(TypedDict):
    agentId: str
    sessionId: str
    storePath: str


def format_marker(agent_id: str, session_id: str, store_path: str) -> str:
    if not (agent_id and session_id and store_path):
        raise InvalidInput("a marker needs an agent id, a session id and a store path")
    return f"sqlite:{agent_id.translate(_ESCAPES)}:{session_id.translate(_ESCAPES)}:{store_path}"


def parse_marker(text: str) -> Marker | None:
    """Return the fields of the marker `text`, or None for any other text, such as a path."""
    if not (match := _MARKER.fullmatch(text)):
        return None
    return {"agentId": unquote(match[1]), "sessionId": unquote(match[2]), "storePath": match[3]}

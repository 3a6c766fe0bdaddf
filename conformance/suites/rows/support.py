"""Fixtures and assertions for row stores."""

import hashlib
from collections.abc import Iterable

from sessiontck.conformance.kit import Case, assert_json_equal
from sessiontck.spec.contracts.rows import FullRowStore
from sessiontck.spec.values import Json

RowsCase = Case[FullRowStore]


class Abort(Exception):
    """Raised by a check to roll a transaction back."""


class Interrupt(BaseException):
    """Like `Abort`, but not caught by `except Exception`, as with Ctrl-C or a cancellation."""


def make_session(id: str, **fields: Json) -> Json:
    row = {"id": id, "workspaceKey": "default", "tags": [], "createdAt": 10, "lastActiveAt": 20}
    return row | fields


def make_stored_session(id: str, **fields: Json) -> Json:
    return make_session(id, entryCount=0) | fields


def make_entry(id: str, **fields: Json) -> Json:
    data = {"message": {"role": "user", "content": f"text of {id}"}}
    return {"entryId": id, "type": "message", "data": data, "createdAt": 30} | fields


def make_entries(count: int) -> list[Json]:
    return [make_entry(f"e{n}") for n in range(count)]


def make_blob(content: str) -> Json:
    """The hash is real, because a store may verify it."""
    return {"hash": f"sha256:{hashlib.sha256(content.encode()).hexdigest()}", "content": content}


def make_workspace(id: str) -> Json:
    return {"id": id, "name": "W", "createdAt": 1}


def make_rows(session_id: str, inputs: Iterable[Json]) -> list[Json]:
    return [item | {"sessionId": session_id, "seq": seq} for seq, item in enumerate(inputs)]


def add_session(store: FullRowStore, session_id: str, inputs: list[Json], **fields: Json) -> None:
    store.create_session(make_session(session_id, **fields))
    for item in inputs:
        store.append_entry(session_id, item)


def assert_seqs(rows: list[Json], expected: Iterable[int]) -> None:
    assert_json_equal([row["seq"] for row in rows], list(expected), "the list of seq")


def get_ids(rows: Iterable[Json], key: str = "id") -> list[str]:
    return [row[key] for row in rows]

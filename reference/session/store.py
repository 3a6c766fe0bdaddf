"""The store of live sessions."""

from sessiontck.reference.paging import paginate
from sessiontck.reference.session import tree
from sessiontck.reference.session.live import Session
from sessiontck.reference.sources import Clock, NewId, now_ms, random_id
from sessiontck.spec.contracts.session import Page, PageOptions
from sessiontck.spec.errors import Conflict, InvalidInput
from sessiontck.spec.values import Json


class SessionStore:
    """Live sessions by id. Stores that are given the same `sessions` share them."""

    def __init__(
        self,
        *,
        clock: Clock = now_ms,
        new_id: NewId = random_id,
        sessions: dict[str, Session] | None = None,
    ) -> None:
        self._clock = clock
        self._new_id = new_id
        self._sessions = {} if sessions is None else sessions

    def create_session(self, session_id: str | None = None) -> Session:
        return self._register_session(self._make_session(session_id))

    def get_session(self, session_id: str) -> Session | None:
        return self._sessions.get(session_id)

    def list_sessions(self) -> list[Session]:
        return list(self._sessions.copy().values())

    def list_sessions_paginated(self, options: PageOptions) -> Page[Session]:
        sessions = self._sessions.copy()
        page: Json = paginate({id: session.metadata() for id, session in sessions.items()}, options)
        session_page: Page[Session] = page | {"items": [sessions[id] for id in page["items"]]}
        return session_page

    def delete_session(self, session_id: str) -> bool:
        return self._sessions.pop(session_id, None) is not None

    def fork_session(self, source_id: str, new_id: str | None = None) -> Session | None:
        """Copy the tree, title, tags and config. The fork is neither archived nor pinned."""
        if (source := self.get_session(source_id)) is None:
            return None
        snapshot = source.to_snapshot()
        entries, metadata = snapshot["entries"], snapshot["metadata"]
        if any(map(tree.is_stripped, entries)):
            raise InvalidInput(f"session {source_id!r} holds a stripped entry; hydrate it first")
        fork = self._make_session(new_id)
        metadata.pop("archived", None)
        metadata.pop("pinned", None)
        metadata.pop("pinGroup", None)
        metadata["createdAt"] = metadata["lastActiveAt"] = fork.metadata()["createdAt"]
        metadata["parentSessionId"], metadata["forkPoint"] = source_id, len(entries)
        fork.restore_entries(entries, metadata, snapshot.get("leafId"))
        return self._register_session(fork)

    def _make_session(self, session_id: str | None) -> Session:
        id = self._new_id() if session_id is None else session_id
        return Session(id, clock=self._clock, new_id=self._new_id)

    def _register_session(self, session: Session) -> Session:
        # `setdefault` is atomic, so exactly one of two concurrent creators succeeds.
        if self._sessions.setdefault(session.id, session) is not session:
            raise Conflict(f"the session id {session.id!r} is in use")
        return session

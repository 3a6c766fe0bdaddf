"""The OpenAI Agents SDK's `Session`: one object for each conversation, whose items are messages."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sessiontck.adapters.frameworks.session_pool import AsyncSessionPool
from sessiontck.spec.adapter import Bridge, Factory
from sessiontck.spec.contracts.openai_agents import Item

_ALL_ITEMS = 2**31 - 1
"""The limit with which the SDK itself reads past `session_settings.limit`."""


def openai_agents(factory: Callable[[Path, str], Any]) -> Factory:
    """Return a transcript factory. `factory(location, session_id)` must return a `Session`."""

    @asynccontextmanager
    async def open_store(
        location: Path, default_limit: int | None = None, wrong_key: bool = False
    ) -> AsyncIterator["_Sessions"]:
        """`default_limit` is for sessions that have none. `wrong_key` is for encrypted ones."""
        async with aclosing(AsyncSessionPool(partial(factory, location), "add_items")) as pool:
            sessions = _Sessions(pool, default_limit, wrong_key)
            if wrong_key:
                await sessions.get_items("s", 1)  # Raises if the sessions are not encrypted.
            yield sessions

    async def open_transcripts(location: Path) -> AsyncIterator[_Transcripts]:
        async with open_store(location) as sessions:
            yield _Transcripts(sessions)

    return Bridge(open_transcripts, "openai_agents", open_store)


class _Sessions:
    def __init__(self, pool: AsyncSessionPool, default_limit: int | None, wrong_key: bool) -> None:
        self._pool, self._default_limit = pool, default_limit
        self._wrong_key = secrets.token_urlsafe(32) + "=" if wrong_key else None

    async def add_items(self, session_id: str, items: list[Item]) -> None:
        async with self._use_session(session_id) as session:
            await session.add_items(items)

    async def get_items(self, session_id: str, *arguments: Any, **keywords: Any) -> Any:
        async with self._use_session(session_id) as session:
            is_whole = self._default_limit is None and not any(
                limit is not None for limit in (*arguments, *keywords.values())
            )
            if is_whole and _get_default_limit(session) is not None:
                return await session.get_items(limit=_ALL_ITEMS)
            return await session.get_items(*arguments, **keywords)

    async def pop_item(self, session_id: str) -> Any:
        async with self._use_session(session_id) as session:
            return await _get_member(session, "pop_item")()

    async def clear_session(self, session_id: str) -> None:
        async with self._use_session(session_id) as session:
            await _get_member(session, "clear_session")()

    async def session_id(self, session_id: str) -> Any:
        async with self._use_session(session_id) as session:
            return _get_member(session, "session_id")

    async def session_settings(self, session_id: str) -> Any:
        async with self._use_session(session_id) as session:
            settings = _get_member(session, "session_settings")
            return None if settings is None else {"limit": _get_default_limit(session)}

    async def get_conversation_turns(self, session_id: str) -> Any:
        async with self._use_session(session_id) as session:
            # On the class, since a wrapper may delegate it to a store that sees only ciphertext.
            return await _get_member(type(session), "get_conversation_turns")(session)

    @asynccontextmanager
    async def _use_session(self, session_id: str) -> AsyncIterator[Any]:
        async with self._pool.use_session(session_id) as session:
            if self._default_limit is not None and _get_default_limit(session) is None:
                _set_default_limit(session, self._default_limit)
            with _use_key(session, self._wrong_key) if self._wrong_key else nullcontext():
                yield session


class _Transcripts:
    def __init__(self, sessions: _Sessions) -> None:
        self.append, self.delete = sessions.add_items, sessions.clear_session
        self._get_items = sessions.get_items

    async def read(self, session_id: str, last: int | None = None) -> Any:
        return await self._get_items(session_id, **({} if last is None else {"limit": last}))


def _get_member(session: object, name: str) -> Any:
    if not hasattr(session, name):
        raise NotImplementedError(f"the session has no {name}")
    return getattr(session, name)


def _get_default_limit(session: object) -> Any:
    settings = getattr(session, "session_settings", None)
    if isinstance(settings, Mapping):
        return settings.get("limit")
    return getattr(settings, "limit", None)


def _set_default_limit(session: Any, limit: int) -> None:
    """Does nothing if the attribute is absent or read-only, or the release has no settings."""
    with suppress(AttributeError, ImportError, TypeError):
        settings = session.session_settings or resolve_name("agents.memory:SessionSettings")()
        session.session_settings = replace(settings, limit=limit)


@contextmanager
def _use_key(session: Any, key: str) -> Iterator[None]:
    """For one call only, since a factory may return one object to every handle."""
    if not any(
        base.__name__ == "EncryptedSession" and base.__module__.startswith("agents.")
        for base in type(session).__mro__
    ):
        raise NotImplementedError("the session is not the SDK's EncryptedSession")
    cipher, session.cipher = session.cipher, resolve_name("cryptography.fernet:Fernet")(key)
    try:
        yield
    finally:
        session.cipher = cipher

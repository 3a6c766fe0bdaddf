"""Strands' `SessionRepository`: a transcript is the messages of one agent."""

from bisect import bisect_left
from collections.abc import AsyncIterator, Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from sessiontck.adapters.frameworks.native_store import open_native_store, require_method
from sessiontck.spec.adapter import Bridge
from sessiontck.spec.contracts.strands import SessionRepository
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.factories import needs_loop, open_result

_AGENT_ID = "default"
# A repository takes one message at a time, with an id that its caller chose. So an agent has one
# writer, and the races are those of the strands contract.
_TRANSCRIPT_LACKS = ("atomic_batch", "threads", "processes")


def strands(factory: Callable[[Path], Any]) -> Bridge:
    """Return a transcript factory. `factory(location)` must return a `SessionRepository`."""

    def open_transcripts(location: Path) -> object:
        source = factory(location)
        return _open_async(source) if needs_loop(source) else _open_sync(source)

    return Bridge(open_transcripts, "strands", factory, transcript_lacks=_TRANSCRIPT_LACKS)


def _open_sync(source: object) -> Iterator[object]:
    with open_result(source, ["list_messages"]) as repository:
        yield _Transcripts(require_method("list_messages", repository))


async def _open_async(source: object) -> AsyncIterator[object]:
    async with open_native_store(source, "list_messages") as repository:
        yield _Transcripts(repository)


class _Transcripts:
    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._types = import_module("strands.types.session")

    def append(self, session_id: str, messages: list[Message]) -> None:
        if not messages:
            return
        repository, types = self._repository, self._types
        if repository.read_session(session_id) is None:
            repository.create_session(types.Session(session_id, types.SessionType.AGENT))
        if repository.read_agent(session_id, _AGENT_ID) is None:
            repository.create_agent(session_id, types.SessionAgent(_AGENT_ID, {}, {}))
        for index, message in enumerate(messages, self._count_messages(session_id)):
            record = types.SessionMessage(_wrap_message(message), index)
            repository.create_message(session_id, _AGENT_ID, record)

    def read(self, session_id: str, last: int | None = None) -> list[Any]:
        repository = self._repository
        if not (
            repository.read_session(session_id) and repository.read_agent(session_id, _AGENT_ID)
        ):
            return []
        offset = 0 if last is None else max(self._count_messages(session_id) - last, 0)
        records = repository.list_messages(session_id, _AGENT_ID, offset=offset)
        return [_unwrap_message(record.to_message()) for record in records]

    def delete(self, session_id: str) -> None:
        if not hasattr(self._repository, "delete_session"):
            raise NotImplementedError("the repository has no delete_session()")
        if self._repository.read_session(session_id) is not None:
            self._repository.delete_session(session_id)

    def _count_messages(self, session_id: str) -> int:
        """Search for the first unused id, since a listing would read the whole session."""

        def is_unused(index: int) -> bool:
            return self._repository.read_message(session_id, _AGENT_ID, index) is None

        stop = next(2**power for power in range(32) if is_unused(2**power - 1))
        return bisect_left(range(stop - 1), True, stop // 2, key=is_unused)


def _wrap_message(message: Message) -> Message:
    """A tool's input is the one place for arbitrary JSON that every release has."""
    tool_use = {"toolUseId": "sessiontck", "name": "sessiontck", "input": message}
    return {"role": "assistant", "content": [{"toolUse": tool_use}]}


def _unwrap_message(envelope: Any) -> Any:
    match envelope:
        case {"content": [{"toolUse": {"input": message}}]}:
            return message
    return envelope

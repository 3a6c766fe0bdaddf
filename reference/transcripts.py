"""The in-memory transcript store, and the argument validation of every built-in one."""

import threading
from collections.abc import Sequence

from sessiontck.reference import codec
from sessiontck.reference.closing import Closing
from sessiontck.reference.limits import check_integer, check_list
from sessiontck.spec.contracts.transcript import Message
from sessiontck.spec.errors import Corrupt, InvalidInput


class MemoryTranscripts(Closing):
    """Transcripts in memory. They are kept encoded, so no caller shares an object with them."""

    def __init__(self) -> None:
        self.records: dict[str, list[bytes]] = {}
        self._lock = threading.Lock()

    def append(self, session_id: str, messages: Sequence[Message]) -> None:
        codec.check_id(session_id, "session id")
        if batch := encode_messages(messages):
            with self._lock:
                self.records.setdefault(session_id, []).extend(batch)

    def read(self, session_id: str, last: int | None = None) -> list[Message]:
        codec.check_id(session_id, "session id")
        check_last(last)
        with self._lock:
            records = self.records.get(session_id, [])
            tail = records[0 if last is None else max(len(records) - last, 0) :]
        return decode_messages(tail)

    def delete(self, session_id: str) -> None:
        codec.check_id(session_id, "session id")
        with self._lock:
            self.records.pop(session_id, None)

    def list_ids(self) -> list[str]:
        with self._lock:
            return sorted(self.records)


def encode_messages(messages: Sequence[Message]) -> list[bytes]:
    """Encode all `messages`, or raise `InvalidInput` with the index of the first invalid one."""
    batch = check_list(messages, "messages")
    records: list[bytes] = []
    try:
        for message in batch:
            if not isinstance(message, dict):
                raise InvalidInput(f"it must be a JSON object, not {type(message).__name__}")
            records.append(codec.encode(message))
    except InvalidInput as error:
        raise InvalidInput(f"messages[{len(records)}]: {error}") from None
    return records


def decode_messages(records: Sequence[bytes]) -> list[Message]:
    messages = list(map(codec.decode, records))
    if not set(map(type, messages)) <= {dict}:
        raise Corrupt("a stored message is not a JSON object")
    return messages


def check_last(last: int | None) -> None:
    if last is not None:
        check_integer(last, "last")

"""The lifecycle contract in memory, with its `Tables` and `Archives` as dictionaries."""

import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from sessiontck.reference.lifecycle.base import Lifecycle
from sessiontck.reference.lifecycle.storage import AddEvent, StoredEvent, StoredRecord, decode_event
from sessiontck.reference.sources import Clock
from sessiontck.spec.contracts.lifecycle import Archive, Event, Reason


class MemoryLifecycle(Lifecycle):
    """No write can fail after validation, so transactions need no rollback."""

    def __init__(self, clock: Clock | None = None) -> None:
        super().__init__(MemoryArchives(), clock)
        self.tables = MemoryTables()
        self._lock = threading.RLock()

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator["MemoryTables"]:
        with self._lock:
            yield self.tables


class MemoryTables:
    def __init__(self) -> None:
        self.stored: dict[str, StoredRecord] = {}
        self._holders: dict[str, set[str]] = {}
        self._events: dict[str, list[bytes]] = {}
        self._identities: dict[str, set[str]] = {}

    def get_record(self, key: str) -> bytes | None:
        return self.stored[key].data if key in self.stored else None

    def list_records(self) -> Iterable[tuple[str, bytes]]:
        return [(key, record.data) for key, record in self.stored.items()]

    def is_referenced(self, session_id: str, ignoring: Collection[str]) -> bool:
        return any(key not in ignoring for key in self._holders.get(session_id, ()))

    def put_record(self, key: str, record: StoredRecord) -> None:
        self.remove_record(key)
        self.stored[key] = record
        for id in record.family:
            self._holders.setdefault(id, set()).add(key)

    def remove_record(self, key: str) -> None:
        for id in self.stored.pop(key).family if key in self.stored else ():
            self._holders[id].remove(key)
            if not self._holders[id]:
                del self._holders[id]

    def list_transcripts(self) -> list[str]:
        return list(self._events)

    def has_events(self, session_id: str) -> bool:
        return session_id in self._events

    def iter_events(self, session_id: str) -> Iterator[bytes]:
        return iter(self._events.get(session_id, ()))

    @contextmanager
    def open_appender(self, session_id: str) -> Iterator[AddEvent]:
        def add_event(event: StoredEvent) -> bool:
            identities = self._identities.setdefault(session_id, set())
            if event.identity in identities:
                return False
            if event.identity is not None:
                identities.add(event.identity)
            self._events.setdefault(session_id, []).append(event.data)
            return True

        yield add_event

    def remove_transcript(self, session_id: str) -> None:
        del self._events[session_id], self._identities[session_id]


class MemoryArchives:
    def __init__(self) -> None:
        self._archives: dict[str, tuple[Archive, list[bytes]]] = {}

    def write(self, session_id: str, reason: Reason, time: int, events: Iterable[bytes]) -> Archive:
        while (name := f"{session_id}.{reason}.{time}") in self._archives:
            time += 1
        archive = Archive(name=name, sessionId=session_id, reason=reason, archivedAt=time)
        self._archives[name] = archive, list(events)
        return archive.copy()

    def discard_archive(self, name: str) -> None:
        del self._archives[name]

    def list_archives(self) -> list[Archive]:
        return [archive.copy() for archive, _ in self._archives.copy().values()]

    def read(self, name: str) -> list[Event] | None:
        stored = self._archives.get(name)
        return None if stored is None else [decode_event(line) for line in stored[1]]

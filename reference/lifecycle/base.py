"""The storage-independent implementation of the lifecycle contract."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from operator import itemgetter

from sessiontck.reference.closing import Closing
from sessiontck.reference.codec import check_id
from sessiontck.reference.lifecycle import storage
from sessiontck.reference.lifecycle.families import find_expired_keys, list_family_ids
from sessiontck.reference.lifecycle.storage import Archives, Tables
from sessiontck.reference.limits import check_integer, read_intact
from sessiontck.reference.sources import Clock, now_ms
from sessiontck.spec.contracts.lifecycle import Archive, Event, KeyedRecord, Reason, Record, Route
from sessiontck.spec.errors import Corrupt, InvalidInput


class Lifecycle(Closing, ABC):
    """Every operation of the contract. A backend adds only `transaction` and its `Archives`."""

    def __init__(self, archives: Archives, clock: Clock | None = None) -> None:
        self.archives = archives
        self._clock = clock or now_ms

    @abstractmethod
    def transaction(self, *, writes: bool = False) -> AbstractContextManager[Tables]:
        """Yield the tables. With `writes`, the transaction is atomic and excludes other writers."""

    def put_record(self, key: str, record: Record) -> None:
        stored = storage.StoredRecord.from_json(record)
        with self.transaction(writes=True) as tables:
            _read_record(tables, key)  # Raises `Corrupt` rather than overwrite a corrupt record.
            tables.put_record(key, stored)

    def get_record(self, key: str) -> Record | None:
        with self.transaction() as tables:
            return _read_record(tables, key)

    def list_records(self) -> list[KeyedRecord]:
        with self.transaction() as tables:
            records = _read_intact_records(tables)
        return [{"key": key, "record": records[key]} for key in sorted(records)]

    def resolve_route(self, key: str) -> Route | None:
        record = self.get_record(key)
        return None if record is None else get_route(record)

    def append_event(self, session_id: str, event: Event) -> None:
        check_id(session_id, "session id")
        stored = storage.StoredEvent.from_json(event)
        with self.transaction(writes=True) as tables, tables.open_appender(session_id) as add_event:
            add_event(stored)

    def load_events(self, session_id: str) -> list[Event]:
        with self.transaction() as tables:
            lines = list(tables.iter_events(check_id(session_id, "session id")))
        return [storage.decode_event(line) for line in lines]

    def list_transcripts(self) -> list[str]:
        with self.transaction() as tables:
            return sorted(tables.list_transcripts())

    def delete_record(self, key: str) -> list[Archive]:
        with self.transaction(writes=True) as tables:
            try:
                record = _read_record(tables, key)
            except Corrupt:
                tables.remove_record(key)  # Its family is unknown, so no transcript is removed.
                return []
            return self._remove_records(tables, {key: record} if record else {}, "deleted")

    def reset_record(self, key: str, next: Record) -> list[Archive]:
        stored = storage.StoredRecord.from_json(next)
        with self.transaction(writes=True) as tables:
            record = _read_record(tables, key)
            removed = {key: record} if record else {}
            archives = self._remove_records(tables, removed, "reset", inherited=set(stored.family))
            tables.put_record(key, stored)
            return archives

    def maintain(
        self,
        now: int,
        max_age_ms: int | None = None,
        max_records: int | None = None,
        keep: Sequence[str] = (),
    ) -> list[Archive]:
        check_integer(now, "now", minimum=None)
        for name, limit in {"max_age_ms": max_age_ms, "max_records": max_records}.items():
            if limit is not None:
                check_integer(limit, name, minimum=1)
        if isinstance(keep, str) or not isinstance(keep, Iterable):
            raise InvalidInput(f"keep must be a list of session keys, not {type(keep).__name__}")
        keep_keys = {check_id(key, "session key") for key in keep}
        with self.transaction(writes=True) as tables:
            records = _read_intact_records(tables)
            updated_at = {key: record["updatedAt"] for key, record in records.items()}
            keys = find_expired_keys(updated_at, now, max_age_ms, max_records, keep_keys)
            return self._remove_records(tables, {key: records[key] for key in keys}, "deleted")

    def list_archives(self) -> list[Archive]:
        return sorted(self.archives.list_archives(), key=itemgetter("archivedAt", "name"))

    def read_archive(self, name: str) -> list[Event] | None:
        if not isinstance(name, str):
            raise InvalidInput(f"the archive name must be a string, not {type(name).__name__}")
        return self.archives.read(name)

    def _remove_records(
        self,
        tables: Tables,
        removed: Mapping[str, Record],
        reason: Reason,
        inherited: Collection[str] = (),
    ) -> list[Archive]:
        """Delete `removed`, and archive and delete the transcripts that only it references."""
        family = (id for record in removed.values() for id in list_family_ids(record))
        candidates = [id for id in dict.fromkeys(family) if id not in inherited]
        ids = [id for id in candidates if not tables.is_referenced(id, removed)]
        archives = self._write_archives(tables, filter(tables.has_events, ids), reason)
        for key in removed:
            tables.remove_record(key)
        for archive in archives:
            tables.remove_transcript(archive["sessionId"])
        return archives

    def _write_archives(self, tables: Tables, ids: Iterable[str], reason: Reason) -> list[Archive]:
        now = self._clock()
        archives = []
        try:
            for id in ids:
                archives.append(self.archives.write(id, reason, now, tables.iter_events(id)))
        except Exception:
            # No transcript is removed, so each retry on a full disk would duplicate the archives.
            for archive in archives:
                self.archives.discard_archive(archive["name"])
            raise
        return archives


def get_route(record: Record) -> Route:
    route: Route = {"sessionId": record["sessionId"]}
    if "deliveryContext" in record:
        route["deliveryContext"] = record["deliveryContext"]
    return route


def _read_record(tables: Tables, key: str) -> Record | None:
    data = tables.get_record(check_id(key, "session key"))
    return None if data is None else storage.decode_record(key, data)


def _read_intact_records(tables: Tables) -> dict[str, Record]:
    rows = tables.list_records()
    return dict(read_intact(lambda row: (row[0], storage.decode_record(*row)), rows))

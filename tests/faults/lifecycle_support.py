"""A correct lifecycle store that shares no logic with ours, in steps for faults to override."""

import json
import time
from contextlib import contextmanager

from sessiontck.adapters.disk.locks import hold_lock
from sessiontck.spec.errors import Corrupt, InvalidInput
from tests.faults import fault

DAMAGED = "#damaged"


class JsonFileStore:
    """Everything in one JSON file, rewritten under a lock. Each archive is a file of its own."""

    def __init__(self, location):
        self.location = location
        self.file = location / "state.json"

    def load(self):
        if not self.file.exists():
            return {"records": {}, "events": {}, "ids": {}}
        return json.loads(self.file.read_text())

    def save(self, state):
        self.write_file(self.file, json.dumps(state))

    def write_file(self, path, text):
        (temporary := self.location / "draft").write_text(text)
        temporary.replace(path)

    @contextmanager
    def transaction(self):
        with hold_lock(self.location / "lock"):
            state = self.load()
            yield state
            self.save(state)

    def parse_record(self, record):
        if record == DAMAGED:
            raise Corrupt("unreadable record")
        return record

    def put_record(self, key, record):
        with self.transaction() as state:
            self.parse_record(state["records"].get(key))
            state["records"][key] = record

    def get_record(self, key):
        return self.parse_record(self.load()["records"].get(key))

    def list_records(self):
        records = self.load()["records"].items()
        return [{"key": key, "record": record} for key, record in records if record != DAMAGED]

    def resolve_route(self, key):
        record = self.get_record(key)
        return record and {f: record[f] for f in ("sessionId", "deliveryContext") if f in record}

    def append_event(self, session_id, event):
        with self.transaction() as state:
            if self.claim_event_id(state, session_id, event):
                state["events"].setdefault(session_id, []).append(event)

    def claim_event_id(self, state, session_id, event):
        ids = state["ids"].setdefault(session_id, [])
        if "id" in event and event["id"] in ids:
            return False
        ids.append(event.get("id"))
        return True

    def load_events(self, session_id):
        return self.load()["events"].get(session_id, [])

    def list_transcripts(self):
        return list(self.load()["events"])

    def delete_record(self, key):
        with self.transaction() as state:
            if state["records"].get(key) == DAMAGED:
                del state["records"][key]
            return self.remove_records(state, [key], "deleted")

    def reset_record(self, key, next):
        with self.transaction() as state:
            return self.remove_records(state, [key], "reset", {key: next})

    def maintain(self, now, max_age_ms=None, max_records=None, keep=()):
        self.check_limits(max_age_ms, max_records)
        with self.transaction() as state:
            keys = self.list_expired(state, now, max_age_ms, max_records, keep)
            return self.remove_records(state, keys, "deleted")

    def check_limits(self, *limits):
        if any(limit is not None and limit <= 0 for limit in limits):
            raise InvalidInput("a limit must be positive")

    def list_expired(self, state, now, max_age_ms, max_records, keep):
        records = {key: self.parse_record(record) for key, record in state["records"].items()}
        keys = []
        for key in self.sort_by_age(records):
            too_old = max_age_ms and now - records[key]["updatedAt"] > max_age_ms
            if key not in keep and (too_old or len(records) - len(keys) > (max_records or 1e9)):
                keys.append(key)
        return keys

    def sort_by_age(self, records):
        return sorted(records, key=lambda key: records[key]["updatedAt"])

    def remove_records(self, state, keys, reason, successors={}):  # noqa: B006
        removed = [
            self.parse_record(state["records"].pop(key)) for key in keys if key in state["records"]
        ]
        state["records"].update(successors)
        ids = self.list_released(state, removed)
        archives = [self.archive_transcript(id, reason, state["events"][id]) for id in ids]
        for id in ids:
            self.drop_transcript(state, id)
        return archives

    def list_released(self, state, removed):
        ids = dict.fromkeys(id for record in removed for id in self.list_family(record))
        return [id for id in ids if id in state["events"] and not self.is_held(state, id)]

    def is_held(self, state, id):
        return any(
            id in self.list_held(self.parse_record(record)) for record in state["records"].values()
        )

    def list_family(self, record):
        return list_family(record)

    def list_held(self, record):
        return list_family(record)

    def drop_transcript(self, state, id):
        del state["events"][id], state["ids"][id]

    def archive_transcript(self, id, reason, events):
        (self.location / "archive").mkdir(exist_ok=True)
        name = self.make_archive_name(id, reason)
        archive = {"name": name, "sessionId": id, "reason": reason, "archivedAt": 1}
        self.write_archive(self.location / "archive" / name, [archive, *events])
        return archive

    def make_archive_name(self, id, reason):
        return f"a{len(self.list_archive_files())}"

    def write_archive(self, path, lines):
        self.write_file(path, "".join(f"{json.dumps(line)}\n" for line in lines))

    def list_archive_files(self):
        return {path.name: path for path in (self.location / "archive").glob("*")}

    def list_archives(self):
        files = self.list_archive_files().values()
        return [json.loads(path.read_text().partition("\n")[0]) for path in files]

    def read_archive(self, name):
        path = self.list_archive_files().get(name)
        return path and [json.loads(line) for line in path.read_text().splitlines()[1:]]


def list_family(record, sides=("preCompaction", "postCompaction"), usage=True):
    checkpoints = record.get("compactionCheckpoints", [])
    ids = [item[side]["sessionId"] for item in checkpoints for side in sides if side in item]
    return [record["sessionId"], *ids, *(record.get("usageFamilySessionIds", []) * usage)]


def damage_record(location, key):
    with JsonFileStore(location).transaction() as state:
        state["records"][key] = DAMAGED


def widen_race_window():
    time.sleep(0.0001)


def lifecycle_fault(*caught_by, **options):
    return fault("lifecycle", caught_by=caught_by, damage=damage_record, **options)

"""Correct repositories, of which each fault overrides one method."""

import hashlib
import pickle
import tempfile
from pathlib import Path

from sessiontck import Adapter
from sessiontck.adapters.frameworks import strands
from tests.faults import IN_MEMORY, fault

TABLES = {}


def drop_table(location):
    TABLES.pop(location, None)


def memory_fault(*caught_by, **options):
    return fault(
        "strands",
        bridge=strands,
        caught_by=caught_by,
        lacks=IN_MEMORY,
        cleanup=drop_table,
        **options,
    )


def file_fault(*caught_by, **options):
    return fault("strands", bridge=strands, caught_by=caught_by, **options)


class Table:
    """Pickled records by key: the kind, the session's id, and any further ids."""

    def __init__(self, location):
        self.rows = TABLES.setdefault(location, {})

    def make_key(self, *parts):
        return parts

    def encode_record(self, record):
        return pickle.dumps(record)

    def decode_record(self, data):
        return pickle.loads(data)

    def get_record(self, key):
        data = self.rows.get(key)
        return None if data is None else self.decode_record(data)

    def put_record(self, key, record):
        self.rows[key] = self.encode_record(record)

    def list_keys(self):
        return list(self.rows)

    def insert_record(self, key, record):
        if self.get_record(key) is not None:
            raise KeyError("the record exists")
        self.put_record(key, record)

    def replace_record(self, key, record):
        if (previous := self.get_record(key)) is None:
            raise KeyError("the record does not exist")
        if not isinstance(record, dict):
            record.created_at = previous.created_at
        self.put_record(key, self.merge_records(previous, record))

    def merge_records(self, previous, record):
        return record

    def create_session(self, session):
        self.insert_record(self.make_key("session", session.session_id), session)
        return session

    def read_session(self, session_id):
        return self.get_record(self.make_key("session", session_id))

    def delete_session(self, session_id):
        for key in self.list_keys():
            if self.is_deleted(key, session_id):
                del self.rows[key]

    def is_deleted(self, key, session_id):
        return key[1] == session_id

    def create_agent(self, session_id, agent):
        self.insert_record(self.make_key("agent", session_id, agent.agent_id), agent)

    def read_agent(self, session_id, agent_id):
        return self.get_record(self.make_key("agent", session_id, agent_id))

    def update_agent(self, session_id, agent):
        self.replace_record(self.make_key("agent", session_id, agent.agent_id), agent)

    def create_message(self, session_id, agent_id, message):
        key = self.make_key("message", session_id, agent_id, message.message_id)
        self.insert_record(key, message)

    def read_message(self, session_id, agent_id, message_id):
        return self.get_record(self.make_key("message", session_id, agent_id, message_id))

    def update_message(self, session_id, agent_id, message):
        key = self.make_key("message", session_id, agent_id, message.message_id)
        self.replace_record(key, message)

    def list_messages(self, session_id, agent_id, limit=None, offset=0):
        prefix = self.make_key("message", session_id, agent_id, 0)[:-1]
        keys = self.select_page(
            self.sort_keys([key for key in self.list_keys() if key[:-1] == prefix]), limit, offset
        )
        return list(filter(None, map(self.get_record, keys)))

    def sort_keys(self, keys):
        return sorted(keys)

    def select_page(self, keys, limit, offset):
        return keys[offset:][:limit]

    def create_multi_agent(self, session_id, multi_agent):
        key = self.make_key("multi_agent", session_id, multi_agent.id)
        self.insert_record(key, multi_agent.serialize_state())

    def read_multi_agent(self, session_id, multi_agent_id):
        return self.get_record(self.make_key("multi_agent", session_id, multi_agent_id))

    def update_multi_agent(self, session_id, multi_agent):
        key = self.make_key("multi_agent", session_id, multi_agent.id)
        self.replace_record(key, multi_agent.serialize_state())


class Files(Table):
    """A file for each record, replaced atomically."""

    def __init__(self, location):
        self.location = location

    def get_path(self, key):
        return self.location / f"{hashlib.sha256(ascii(key).encode()).hexdigest()}.record"

    def get_record(self, key):
        path = self.get_path(key)
        return pickle.loads(path.read_bytes())[1] if path.exists() else None

    def put_record(self, key, record):
        self.write_file(self.get_path(key), pickle.dumps((key, record)))

    def write_file(self, path, data):
        with tempfile.NamedTemporaryFile(dir=self.location, delete=False) as file:
            file.write(data)
        Path(file.name).replace(path)

    def list_keys(self):
        return [pickle.loads(path.read_bytes())[0] for path in self.location.glob("*.record")]

    def delete_session(self, session_id):
        raise NotImplementedError


Table.adapter = Adapter("table", transcript=strands(Table), lacks=IN_MEMORY, cleanup=drop_table)
Files.adapter = Adapter("files", transcript=strands(Files))

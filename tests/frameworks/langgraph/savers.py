"""Correct savers, built unlike each other."""

import asyncio
import pickle
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing, contextmanager
from uuid import uuid4

from langgraph.checkpoint.base import WRITES_IDX_MAP, BaseCheckpointSaver, CheckpointTuple

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langgraph
from tests.faults import IN_MEMORY

BUSY_TIMEOUT_SECONDS = 60


def get_key(config):
    keys = config["configurable"]
    return keys["thread_id"], keys.get("checkpoint_ns", ""), keys.get("checkpoint_id")


def make_config(thread_id, namespace, id):
    return {
        "configurable": {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": id}
    }


def merge_metadata(config, metadata):
    """Unlike `get_checkpoint_metadata`, this keeps NUL."""
    entries = {**config["configurable"], **config.get("metadata", {})}
    return {
        key: value
        for key, value in entries.items()
        if isinstance(value, str | int | float) and not key.startswith(("__", "checkpoint_"))
    } | metadata


class Tables:
    def __init__(self):
        self.lock, self.checkpoints, self.blobs, self.writes = threading.RLock(), {}, {}, {}


TABLES = defaultdict(Tables)
"""By location."""


class TableSaver(BaseCheckpointSaver):
    """In memory, with every operation. It stores each version of a channel once."""

    dump, load = staticmethod(pickle.dumps), staticmethod(pickle.loads)

    def __init__(self, location):
        super().__init__()
        self.tables = TABLES[location]

    def get_next_version(self, current, channel):
        return f"{int((current or '0').partition('.')[0]) + 1:09}.{uuid4().hex[:8]}"

    def get_blob_key(self, key, channel, version):
        return key[0], key[1], channel, version

    def get_write_index(self, channel, index):
        return WRITES_IDX_MAP.get(channel, index)

    def put(self, config, checkpoint, metadata, new_versions):
        *scope, parent_id = get_key(config)
        key, fields = (*scope, checkpoint["id"]), dict(checkpoint)
        values = fields.pop("channel_values")
        blobs = {
            self.get_blob_key(key, channel, version): self.dump(values[channel])
            for channel, version in new_versions.items()
            if channel in values
        }
        row = self.dump((fields, merge_metadata(config, metadata), parent_id))
        with self.tables.lock:
            self.tables.blobs.update(blobs)
            self.tables.checkpoints[key] = row
        return make_config(*key)

    def put_writes(self, config, writes, task_id, task_path=""):
        rows = {
            (task_id, self.get_write_index(channel, index)): (task_path, channel, self.dump(value))
            for index, (channel, value) in enumerate(writes)
        }
        with self.tables.lock:
            self.store_writes(get_key(config), rows)

    def store_writes(self, key, rows):
        stored = self.tables.writes.setdefault(key, {})
        stored.update(
            {slot: row for slot, row in rows.items() if slot[1] < 0 or slot not in stored}
        )

    def load_writes(self, key):
        rows = sorted(self.tables.writes.get(key, {}).items(), key=lambda row: (row[1][0], row[0]))
        return [(task_id, channel, self.load(value)) for (task_id, _), (_, channel, value) in rows]

    def load_tuple(self, key):
        checkpoint, metadata, parent_id = self.load(self.tables.checkpoints[key])
        checkpoint["channel_values"] = {
            channel: self.load(blob)
            for channel, version in checkpoint["channel_versions"].items()
            if (blob := self.tables.blobs.get(self.get_blob_key(key, channel, version)))
        }
        parent = parent_id and make_config(*key[:2], parent_id)
        return CheckpointTuple(
            make_config(*key), checkpoint, metadata, parent, self.load_writes(key)
        )

    def find_keys(self, *pattern):
        """Newest first. None in `pattern` matches anything."""
        keys = [
            key
            for key in self.tables.checkpoints
            if all(part in (None, actual) for part, actual in zip(pattern, key, strict=False))
        ]
        return sorted(keys, key=lambda key: key[2], reverse=True)

    def get_tuple(self, config):
        with self.tables.lock:
            return next(map(self.load_tuple, self.find_keys(*get_key(config))), None)

    def is_match(self, metadata, filter):
        return filter.items() <= metadata.items()

    def list(self, config, *, filter=None, before=None, limit=None):
        keys = config["configurable"] if config else {}
        with self.tables.lock:
            found = self.find_keys(*map(keys.get, ("thread_id", "checkpoint_ns", "checkpoint_id")))
            items = [
                self.load_tuple(key) for key in found if not before or key[2] < get_key(before)[2]
            ]
        yield from [item for item in items if self.is_match(item.metadata, filter or {})][:limit]

    def delete_thread(self, thread_id):
        with self.tables.lock:
            for table in (self.tables.checkpoints, self.tables.blobs, self.tables.writes):
                for key in [key for key in table if key[0] == thread_id]:
                    del table[key]

    def copy_thread(self, source_thread_id, target_thread_id):
        with self.tables.lock:
            for table in (self.tables.checkpoints, self.tables.blobs, self.tables.writes):
                for key in [key for key in table if key[0] == source_thread_id]:
                    table[target_thread_id, *key[1:]] = pickle.loads(pickle.dumps(table[key]))

    def delete_checkpoint(self, key):
        del self.tables.checkpoints[key]
        self.tables.writes.pop(key, None)

    def has_delta_channels(self, key):
        return "counters_since_delta_snapshot" in self.load_tuple(key).metadata

    def prune(self, thread_ids, *, strategy="keep_latest"):
        with self.tables.lock:
            for thread_id in thread_ids:
                keys, namespaces = self.find_keys(thread_id), set()
                if strategy == "delete":
                    self.delete_thread(thread_id)
                elif not any(map(self.has_delta_channels, keys)):
                    for key in keys:
                        if key[1] in namespaces:
                            self.delete_checkpoint(key)
                        namespaces.add(key[1])

    def delete_for_runs(self, run_ids):
        with self.tables.lock:
            for key in self.find_keys():
                if self.load_tuple(key).metadata.get("run_id") in run_ids:
                    self.delete_checkpoint(key)

    async def alist(self, config, **query):
        for item in self.list(config, **query):
            yield item

    async def aput(self, *arguments):
        return self.put(*arguments)

    async def aput_writes(self, config, writes, task_id, task_path=""):
        self.put_writes(config, writes, task_id, task_path)

    async def aget_tuple(self, config):
        return self.get_tuple(config)

    async def adelete_thread(self, thread_id):
        self.delete_thread(thread_id)

    async def acopy_thread(self, *thread_ids):
        self.copy_thread(*thread_ids)

    async def aprune(self, thread_ids, **options):
        self.prune(thread_ids, **options)

    async def adelete_for_runs(self, run_ids):
        self.delete_for_runs(run_ids)


def delete_tables(location):
    TABLES.pop(location, None)


class LogSaver(BaseCheckpointSaver):
    """A log of whole checkpoints in SQLite, with integer versions and only the required methods.

    As some published savers do, it takes `limit=0` for no limit and rejects `list(None)`.
    """

    def __init__(self, location):
        super().__init__()
        self.path = location / "log.db"
        self.path.touch(0o600)
        with self.connect() as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS log (thread_id, entry)")

    @contextmanager
    def connect(self):
        with closing(sqlite3.connect(self.path, BUSY_TIMEOUT_SECONDS)) as connection, connection:
            yield connection

    def append(self, thread_id, entries):
        rows = [(thread_id, pickle.dumps(entry)) for entry in entries]
        with self.connect() as connection:
            connection.executemany("INSERT INTO log VALUES (?, ?)", rows)

    def read_log(self, thread_id):
        query = "SELECT entry FROM log WHERE thread_id = ? ORDER BY rowid"
        with self.connect() as connection:
            return [pickle.loads(entry) for (entry,) in connection.execute(query, [thread_id])]

    def put(self, config, checkpoint, metadata, new_versions):
        thread_id, namespace, parent_id = get_key(config)
        parent = parent_id and make_config(thread_id, namespace, parent_id)
        item = checkpoint | {"own_field": 1}, merge_metadata(config, metadata), parent
        self.append(thread_id, [(namespace, checkpoint["id"], None, item)])
        return make_config(thread_id, namespace, checkpoint["id"])

    def put_writes(self, config, writes, task_id, task_path=""):
        thread_id, *key = get_key(config)
        slots = [(task_path, task_id, WRITES_IDX_MAP.get(w[0], n)) for n, w in enumerate(writes)]
        entries = zip(slots, writes, strict=True)
        self.append(thread_id, [(*key, slot, [task_id, *write]) for slot, write in entries])

    def replay(self, keys):
        items, writes = {}, defaultdict(dict)
        for namespace, id, slot, value in self.read_log(keys["thread_id"]):
            if slot is None:
                items[id, namespace] = value
            elif slot[2] < 0 or slot not in writes[id, namespace]:
                writes[id, namespace][slot] = value
        for id, namespace in sorted(items, reverse=True):
            if keys.get("checkpoint_ns") in (None, namespace) and keys.get("checkpoint_id") in (
                None,
                id,
            ):
                pending = [write for _, write in sorted(writes[id, namespace].items())]
                config = make_config(keys["thread_id"], namespace, id)
                yield CheckpointTuple(config, *items[id, namespace], pending or None)

    def get_tuple(self, config):
        return next(self.replay({"checkpoint_ns": ""} | config["configurable"]), None)

    def list(self, config, *, filter=None, before=None, limit=None):
        return [
            item
            for item in self.replay(config["configurable"])
            if not before or item.checkpoint["id"] < get_key(before)[2]
            if (filter or {}).items() <= item.metadata.items()
        ][: limit or None]


class AsyncOnlySaver(BaseCheckpointSaver):
    """Opened synchronously, with sync methods that raise."""

    def __init__(self, location):
        super().__init__()
        self.inner = TableSaver(location)

    def refuse_sync_call(self, *_, **__):
        raise RuntimeError("use the async methods")

    put = put_writes = get_tuple = list = delete_thread = refuse_sync_call

    def get_next_version(self, current, channel):
        return self.inner.get_next_version(current, channel)

    async def aput(self, *arguments):
        return await asyncio.to_thread(self.inner.put, *arguments)

    async def aput_writes(self, config, writes, task_id):
        """It predates `task_path`."""
        await asyncio.to_thread(self.inner.put_writes, config, writes, task_id)

    async def aget_tuple(self, config):
        return await asyncio.to_thread(self.inner.get_tuple, config)

    async def alist(self, config, **query):
        for item in self.inner.list(config, **query) if config else ():
            yield item


def damage_tables(location, thread_id):
    saver = TableSaver(location)
    saver.tables.checkpoints[saver.find_keys(thread_id)[1]] = b"damaged"


IN_TABLES = {"lacks": IN_MEMORY, "cleanup": delete_tables}
tables = Adapter("tables", transcript=langgraph(TableSaver), **IN_TABLES)
async_only = Adapter("async-only", transcript=langgraph(AsyncOnlySaver), **IN_TABLES)
log = Adapter("log", transcript=langgraph(LogSaver))

"""One binary log of length-prefixed records for all sessions, with 20 ms of latency.

The factory is a context manager. Each message is a record of its own, so a crash can leave the
start of a batch, which the adapter declares. The optional operations are not implemented.
"""

import contextlib
import fcntl
import json
import os
import struct
import threading
import time

from sessiontck import Adapter

LATENCY_SECONDS = 0.02
HEADER = struct.Struct(">II")  # The sizes of the id and of the message.


class HighLatencyStore:
    def __init__(self, file):
        self.file = file
        self.lock = threading.Lock()
        self.indexed_size = 0
        self.spans = {}

    def append(self, session_id, messages):
        key = session_id.encode()
        bodies = [json.dumps(message, allow_nan=False).encode() for message in messages]
        unwritten = b"".join(HEADER.pack(len(key), len(body)) + key + body for body in bodies)
        with self.simulate_request():
            self.file.truncate(self.indexed_size)  # Drops a torn record.
            while unwritten:
                unwritten = unwritten[self.file.write(unwritten) :]

    def read(self, session_id, last=None):
        with self.simulate_request():
            spans = self.spans.get(session_id.encode(), [])
            first = 0 if last is None else max(len(spans) - last, 0)
            return [json.loads(self.read_bytes(*span)) for span in spans[first:]]

    def delete(self, session_id):
        raise NotImplementedError

    def list_ids(self):
        raise NotImplementedError

    @contextlib.contextmanager
    def simulate_request(self):
        time.sleep(LATENCY_SECONDS)
        with self.lock:
            fcntl.flock(self.file, fcntl.LOCK_EX)
            try:
                self.index_new_records()
                yield
            finally:
                fcntl.flock(self.file, fcntl.LOCK_UN)

    def index_new_records(self):
        file_size = self.file.seek(0, os.SEEK_END)
        while (key_start := self.indexed_size + HEADER.size) <= file_size:
            key_size, body_size = HEADER.unpack(self.read_bytes(self.indexed_size, HEADER.size))
            body_start = key_start + key_size
            if body_start + body_size > file_size:
                return
            key = self.read_bytes(key_start, key_size)
            self.spans.setdefault(key, []).append((body_start, body_size))
            self.indexed_size = body_start + body_size

    def read_bytes(self, offset, size):
        self.file.seek(offset)
        return self.file.read(size)


@contextlib.contextmanager
def open_store(location):
    with (location / "log.bin").open("a+b", buffering=0) as file:
        yield HighLatencyStore(file)


adapter = Adapter("high_latency", transcript=open_store, lacks=["atomic_batch"])

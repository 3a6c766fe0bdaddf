"""Rows ordered by a sequence, as in PostgreSQL: a number is drawn before its row is committed.

So overlapping appends become visible in one order, and are read in another.
"""

import itertools
import json
import threading
import time

from sessiontck import Adapter

_DATABASES = {}
_LOCK = threading.Lock()
_SEQUENCE = itertools.count()


class SequencedStore:
    late_commit_count = 0
    """How many batches were committed behind one that was already visible."""

    def __init__(self, location):
        with _LOCK:
            self.sessions = _DATABASES.setdefault(location, {})

    def append(self, session_id, messages):
        texts = [json.dumps(message, allow_nan=False) for message in messages]
        with _LOCK:
            number = next(_SEQUENCE)
        if number % 3 == 0 and threading.current_thread() is not threading.main_thread():
            time.sleep(0.001)
        with _LOCK:
            if texts:
                batches = self.sessions.setdefault(session_id, {})
                SequencedStore.late_commit_count += next(reversed(batches), -1) > number
                batches[number] = texts

    def read(self, session_id, last=None):
        with _LOCK:
            batches = sorted(self.sessions.get(session_id, {}).items())
        texts = [text for _, batch in batches for text in batch]
        return list(map(json.loads, texts if last is None else texts[max(len(texts) - last, 0) :]))

    def delete(self, session_id):
        with _LOCK:
            self.sessions.pop(session_id, None)

    def list_ids(self):
        with _LOCK:
            return list(self.sessions)


adapter = Adapter(
    "sequenced",
    transcript=SequencedStore,
    lacks=["durable", "crash_safe", "processes", "local_files"],
    cleanup=lambda location: _DATABASES.pop(location, None),
)

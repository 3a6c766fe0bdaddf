"""Keeps JSON as a JavaScript program would, and replaces a session's whole file on each write.

Every number is a double, whole ones lose their point, and keys come back in another order. Its
lock is not seen by other processes, which the adapter declares.
"""

import hashlib
import json
import threading
from decimal import Decimal

from sessiontck import Adapter

LOCK = threading.Lock()


class JavaScriptStore:
    def __init__(self, location):
        self.directory = location

    def append(self, session_id, messages):
        if not messages:
            return
        added = to_javascript(messages)
        with LOCK:
            session = {"id": session_id, "messages": self.read(session_id) + added}
            temp_file = self.directory / "draft"
            temp_file.write_bytes(json.dumps(session, allow_nan=False).encode())
            temp_file.replace(self.get_path(session_id))

    def read(self, session_id, last=None):
        try:
            messages = json.loads(self.get_path(session_id).read_bytes())["messages"]
        except FileNotFoundError:
            return []
        return messages if last is None else messages[max(len(messages) - last, 0) :]

    def delete(self, session_id):
        with LOCK:
            self.get_path(session_id).unlink(missing_ok=True)

    def list_ids(self):
        with LOCK:
            return [json.loads(path.read_bytes())["id"] for path in self.directory.glob("*.json")]

    def get_path(self, session_id):
        return (
            self.directory / f"{hashlib.sha256(json.dumps(session_id).encode()).hexdigest()}.json"
        )


def to_javascript(value):
    if isinstance(value, dict):
        return {key: to_javascript(value[key]) for key in sorted(value, key=get_key_order)}
    if isinstance(value, list):
        return [to_javascript(item) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return to_number(float(value))
    return value


def get_key_order(key):
    return not key.isdigit(), len(key), key


def to_number(double):
    """JSON.stringify prints a whole number below 1e21 as its shortest digits, then zeros."""
    if double.is_integer() and abs(double) < 1e21:
        return int(Decimal(repr(double)))
    return double


adapter = Adapter("javascript", transcript=JavaScriptStore, lacks=["processes"])

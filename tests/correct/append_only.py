"""One append-only file per session, one JSON line per batch. The factory is the class."""

import base64
import contextlib
import fcntl
import json
import os

from sessiontck import Adapter


class AppendOnlyStore:
    def __init__(self, location):
        self.directory = location

    def append(self, session_id, messages):
        path = self.get_path(session_id)
        line = json.dumps(messages, allow_nan=False).encode() + b"\n"
        if not messages:
            return
        with self.hold_lock(fcntl.LOCK_EX), path.open("a+b") as file:
            file.truncate(get_committed_size(file))
            file.write(line)

    def read(self, session_id, last=None):
        try:
            with self.hold_lock(fcntl.LOCK_SH):
                data = self.get_path(session_id).read_bytes()
        except FileNotFoundError:
            return []
        # What follows the last newline is nothing, or a torn batch.
        messages = [message for line in data.split(b"\n")[:-1] for message in json.loads(line)]
        return messages if last is None else messages[max(len(messages) - last, 0) :]

    def delete(self, session_id):
        with self.hold_lock(fcntl.LOCK_EX):
            self.get_path(session_id).unlink(missing_ok=True)

    def list_ids(self):
        with self.hold_lock(fcntl.LOCK_SH):
            logs = [path for path in self.directory.glob("*.log") if has_batch(path)]
        return [base64.b32decode(path.stem[1:]).decode() for path in logs]

    def get_path(self, session_id):
        name = base64.b32encode(session_id.encode()).decode()
        return self.directory / f"s{name}.log"

    @contextlib.contextmanager
    def hold_lock(self, mode):
        descriptor = os.open(self.directory, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, mode)
            yield
        finally:
            os.close(descriptor)


def get_committed_size(file):
    """The offset just past the last newline."""
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(end - 4096, 0))
        if (newline := file.read(end - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        end = start
    return 0


def has_batch(path):
    with path.open("rb") as file:
        return get_committed_size(file) > 0


def corrupt_session(location, session_id):
    with AppendOnlyStore(location).get_path(session_id).open("r+b") as file:
        file.write(b"#")


adapter = Adapter("append-only", transcript=AppendOnlyStore, damage=corrupt_session)

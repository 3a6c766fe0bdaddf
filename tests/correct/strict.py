"""Rejects every input that the contract allows it to, and writes a file per batch.

The factory is a generator. There is no `delete`, so batch numbers only ever rise.
"""

import json
import os
import re
import tempfile

from sessiontck import Adapter

PORTABLE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")
MAX_DEPTH = 32
MAX_STRING_BYTES = 2**20


class StrictStore:
    def __init__(self, location):
        self.location = location

    def append(self, session_id, messages):
        directory = self.get_directory(session_id)
        for message in messages:
            validate_value(message, depth=1)
        if not messages:
            return
        directory.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.location) as temp_file:
            temp_file.write(json.dumps(messages, ensure_ascii=False, allow_nan=False).encode())
            temp_file.flush()
            number = len(list(directory.iterdir()))
            while not try_link(temp_file.name, directory / str(number)):
                number += 1

    def read(self, session_id, last=None):
        directory = self.get_directory(session_id)
        messages = []
        number = 0
        while (batch := directory / str(number)).exists():
            messages += json.loads(batch.read_bytes())
            number += 1
        return messages if last is None else messages[::-1][:last][::-1]

    def list_ids(self):
        return [first.parent.name[2:] for first in self.location.glob("s-*/0")]

    def get_directory(self, session_id):
        if session_id == "recent" or not PORTABLE_ID.fullmatch(session_id):
            raise ValueError("the id is not portable")
        return self.location / f"s-{session_id}"


def try_link(temp_file, target):
    """Link `temp_file` to `target` atomically. Return False if `target` exists."""
    try:
        os.link(temp_file, target)
    except FileExistsError:
        return False
    return True


def validate_value(value, depth):
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            validate_value(child, depth + 1)
    elif isinstance(value, str):
        # Encoding refuses lone surrogates.
        if "\0" in value or len(value.encode()) > MAX_STRING_BYTES:
            raise ValueError("the string holds a NUL or is too long")
    elif isinstance(value, int) and abs(value) > 2**53:
        raise ValueError("the integer is too large")


def open_store(location):
    yield StrictStore(location)


adapter = Adapter("strict", transcript=open_store)

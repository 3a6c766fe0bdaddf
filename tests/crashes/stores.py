"""Correct and wrong stores whose writes are not plain Python calls on files under the location."""

import asyncio
import ctypes
import itertools
import json
import mmap
import operator
import os
import socket
import sqlite3
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from sessiontck import Adapter
from tests.crashes.list_server import PORT_VARIABLE
from tests.faults.transcript_bases import JsonLinesStore, SqliteStore, take_last

LIBC = ctypes.CDLL(None)


def add_adapter(*lacks):
    def decorate(store_class):
        store_class.adapter = Adapter(store_class.__name__, transcript=store_class, lacks=lacks)
        return store_class

    return decorate


on_server = add_adapter("local_files")
on_disk = add_adapter()


def encode_request(commands):
    return json.dumps(commands).encode() + b"\n"


@on_server
class SingleRequest:
    def __init__(self, location):
        self.prefix = f"{location.name}/"
        self.socket = socket.create_connection(("127.0.0.1", int(os.environ[PORT_VARIABLE])))

    def send_commands(self, *commands):
        self.socket.sendall(encode_request(commands))
        with self.socket.makefile("rb") as file:
            return json.loads(file.readline())

    def make_pushes(self, session_id, messages):
        return [("push", self.prefix + session_id, message) for message in messages]

    def append(self, session_id, messages):
        self.send_commands(*self.make_pushes(session_id, messages))

    def read(self, session_id, last=None):
        return take_last(self.send_commands(("get", self.prefix + session_id))[0], last)

    def close(self):
        self.socket.close()


@on_server
class RequestPerMessage(SingleRequest):
    def append(self, session_id, messages):
        for command in self.make_pushes(session_id, messages):
            self.send_commands(command)


@on_server
class ExpiringLock(SingleRequest):
    lock_seconds, timeout_seconds = 0.2, 30

    def append(self, session_id, messages):
        deadline = time.monotonic() + self.timeout_seconds
        while not self.send_commands(("lock", self.prefix, self.lock_seconds))[0]:
            if time.monotonic() > deadline:
                raise TimeoutError("the lock is still held")
            time.sleep(0.02)
        super().append(session_id, messages)
        self.send_commands(("unlock", self.prefix))


@on_server
class PermanentLock(ExpiringLock):
    lock_seconds, timeout_seconds = 10**6, 0.1


@on_server
class AsyncSingleRequest(SingleRequest):
    async def send_async(self, *commands):
        reader, writer = await asyncio.open_connection(*self.socket.getpeername())
        writer.write(encode_request(commands))
        await reader.readline()
        writer.close()
        await writer.wait_closed()

    async def append(self, session_id, messages):
        await self.send_async(*self.make_pushes(session_id, messages))


@on_server
class AsyncRequestPerMessage(AsyncSingleRequest):
    async def append(self, session_id, messages):
        for command in self.make_pushes(session_id, messages):
            await self.send_async(command)


@on_server
class NativeSingleRequest(SingleRequest):
    """A ctypes call raises no profiler event, like a call into a Cython driver."""

    def send_natively(self, *commands):
        request = encode_request(commands)
        LIBC.write(self.socket.fileno(), request, len(request))
        LIBC.read(self.socket.fileno(), ctypes.create_string_buffer(99), 99)

    def append(self, session_id, messages):
        self.send_natively(*self.make_pushes(session_id, messages))


@on_server
class NativeRequestPerMessage(NativeSingleRequest):
    def append(self, session_id, messages):
        for command in self.make_pushes(session_id, messages):
            self.send_natively(command)


@on_server
class DriverStatementPerMessage(NativeSingleRequest):
    def execute(self, command):
        self.send_natively(command)

    def append(self, session_id, messages):
        with Path(os.devnull).open("w") as log:  # A visible step: lines are then not counted.
            log.write(session_id)
        for command in self.make_pushes(session_id, messages):
            self.execute(command)


@on_server
class RequestsInsideOneNativeCall(SingleRequest):
    """No Python code runs between the requests, so only a timer can interrupt them."""

    def append(self, session_id, messages):
        calls = []
        for command in self.make_pushes(session_id, messages):
            request = encode_request([command])
            calls += [(self.socket.sendall, request), (self.socket.recv, 99), (time.sleep, 0.03)]
        list(itertools.starmap(operator.call, calls))


@on_disk
class RaisesOnShortWrite(JsonLinesStore):
    def write(self, path, data):
        with path.open("ab", buffering=0) as file:
            if file.write(data) < len(data):
                raise OSError("short write")


@on_disk
class ReusesTornSpace(JsonLinesStore):
    """Like a database, it overwrites a torn record, and never shrinks the file."""

    def append(self, session_id, messages):
        data = self.encode(session_id, messages)
        self.get_path(session_id).touch()
        with self.get_path(session_id).open("r+b", buffering=0) as file:
            file.seek(file.read().rfind(b"\n") + 1)
            if file.write(data) < len(data):
                raise OSError("short write")


@on_disk
class WritesThroughAnotherProcess(JsonLinesStore):
    def __init__(self, location):
        super().__init__(location)
        script = 'while read -r path && read -r line; do echo "$line" >> "$path"; echo; done'
        self.writer = subprocess.Popen(["sh", "-c", script], stdin=PIPE, stdout=PIPE, bufsize=0)

    def encode(self, session_id, messages):
        return json.dumps([session_id, messages], ensure_ascii=False).encode() + b"\n"

    def write(self, path, data):
        self.writer.stdin.write(bytes(path) + b"\n" + data)
        self.writer.stdout.readline()

    def close(self):
        self.writer.communicate()


@on_disk
class MemoryMapped:
    """A preallocated log, in which a record's first byte is written last."""

    def __init__(self, location):
        with (location / "log").open("a+b") as file:
            if file.tell() < 2**20:
                file.truncate(2**20)
            self.log = mmap.mmap(file.fileno(), 0)

    def append(self, session_id, messages):
        end, record = self.log.find(b"\0", 0), encode_request([session_id, messages]) + b"\0"
        self.log[end + 1 : end + len(record)] = record[1:]
        self.log[end] = record[0]

    def read(self, session_id, last=None):
        records = map(json.loads, self.log[: self.log.find(b"\0", 0)].splitlines())
        return take_last([one for id, batch in records if id == session_id for one in batch], last)


@on_disk
class FilesOutsideLocation(SqliteStore):
    def __init__(self, location):
        (directory := location.with_suffix(".outside")).mkdir(exist_ok=True)
        super().__init__(directory)


@on_disk
class OnlyIndexInsideLocation(FilesOutsideLocation):
    def __init__(self, location):
        super().__init__(location)
        self.index = SqliteStore(location)

    def append(self, session_id, messages):
        super().append(session_id, messages)
        with suppress(sqlite3.OperationalError):
            self.index.append(session_id, [{"count": len(messages)}])

"""Adapters for the command line's tests, which copy this file to their working directory.

`stores:right` conforms. `stores:segfault_in_close` is one of `DEEDS` in one of `PLACES`.
"""

import asyncio
import copy
import ctypes
import os
import subprocess
import sys
import threading
import time
import unittest
from collections import defaultdict
from pathlib import Path

import pytest

from sessiontck import Adapter

HOSTILE = "<script>alert(1)</script><img src=x> ``` | [a](b) ]]> &amp; \x1b[2J\x00\ud800\uffff\n# x"
LACKS = ["durable", "crash_safe", "processes", "local_files"]
SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]

_locations = defaultdict(dict)


class Store:
    def __init__(self, location):
        self.sessions = _locations[location]

    def append(self, session_id, messages):
        self.sessions.setdefault(session_id, []).extend(copy.deepcopy(messages))

    def read(self, session_id, last=None):
        messages = self.sessions.get(session_id, [])
        return copy.deepcopy(messages[::-1][:last][::-1])


class Backwards(Store):
    def read(self, session_id, last=None):
        return super().read(session_id, last)[::-1]


class RefusesNul(Store):
    """Breaks only a SHOULD."""

    def append(self, session_id, messages):
        if any("\0" in str(message.get("content")) for message in messages):
            raise ValueError("no NUL")
        super().append(session_id, messages)


class Empty:
    def __init__(self, location):
        pass


def throw(error):
    raise error


def leave_things_running():
    threading.Thread(target=time.sleep, args=(600,)).start()
    subprocess.Popen(SLEEPER, start_new_session=True)
    subprocess.Popen(SLEEPER, env={"TEST_RUN": os.environ["TEST_RUN"]})


def chatter():
    print("CONFORMS: chatter", flush=True)
    os.write(2, b"chatter\n")
    assert sys.stdin.read() == ""


def fork_and_exit():
    if os.fork() == 0:
        time.sleep(600)
    os._exit(0)


def signal_and_hang():
    leave_things_running()
    Path("hanging").touch()
    time.sleep(600)


DEEDS = {
    "hang": lambda: time.sleep(600),
    # PyDLL keeps the interpreter's lock, so no Python thread or handler can step in.
    "freeze": lambda: ctypes.PyDLL(None).sleep(600),
    "segfault": lambda: ctypes.string_at(0),
    "exit": lambda: sys.exit(0),
    "vanish": lambda: os._exit(0),
    "interrupt": lambda: throw(KeyboardInterrupt()),
    "skip": lambda: pytest.skip("not today"),
    "unittest": lambda: throw(unittest.SkipTest("not today")),
    "quit": lambda: pytest.exit("done", returncode=0),
    "error": lambda: throw(OSError("disk on fire")),
    "markup": lambda: throw(ValueError(HOSTILE)),
    "litter": leave_things_running,
    "chatter": chatter,
    "fork": fork_and_exit,
    "wait": signal_and_hang,
}
PLACES = {"call": "append", "factory": "__init__", "close": "close"}


def misbehaving(deed, place):
    def method(self, *arguments):
        DEEDS[deed]()
        return getattr(Store, PLACES[place], lambda self: None)(self, *arguments)

    return type("Misbehaving", (Store,), {PLACES[place]: method})


class Stalls(Store):
    async def append(self, session_id, messages):
        await asyncio.Event().wait()


def adapter(name, store, **more):
    return Adapter(name, transcript=store, lacks=LACKS, **more)


right = adapter("right", Store)
backwards = adapter("backwards", Backwards)
refuses_nul = adapter("refuses_nul", RefusesNul)
discarding = adapter("discarding", type("Discarding", (Store,), {"append": lambda *_: None}))
empty = adapter("empty", Empty)
stalls = adapter("stalls", Stalls)
hostile = adapter(HOSTILE, misbehaving("markup", "call"))
served = adapter(
    "served",
    misbehaving("vanish", "call"),
    cleanup=lambda location: Path(f"cleaned-{location.name}").touch(),
)


def make_inconclusive_adapter():
    """Checks that append a third message or a NUL end as if they had exceeded a time budget."""
    from sessiontck.conformance.harness.runtime import Runtime
    from sessiontck.conformance.harness.verdict import Inconclusive

    call_backend = Runtime.call_backend

    def call_within_budget(runtime, call, *arguments):
        reply = call_backend(runtime, call, *arguments)
        if reply == "over budget":
            raise Inconclusive(reply)
        return reply

    class SlowStore(Store):
        def append(self, session_id, messages):
            super().append(session_id, messages)
            return "over budget" if "three" in str(messages) or "x00" in str(messages) else None

    Runtime.call_backend = call_within_budget
    return adapter("inconclusive", SlowStore)


def __getattr__(name):
    if name == "inconclusive":
        return make_inconclusive_adapter()
    deed, _, place = name.partition("_in_")
    if deed not in DEEDS:
        raise AttributeError(name)
    return adapter(name, misbehaving(deed, place))

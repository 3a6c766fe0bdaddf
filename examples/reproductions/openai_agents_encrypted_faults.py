"""OpenAI's EncryptedSession, without the kit. The test passes while its fault is there."""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

import asyncio
import time

from agents import SQLiteSession
from agents.extensions.memory import EncryptedSession


def test_items_are_hidden_after_the_clock_is_set_back(monkeypatch):
    session = EncryptedSession("s", SQLiteSession("s"), "a key for tests only", ttl=86_400)
    asyncio.run(session.add_items([{"role": "user", "content": "hello"}]))
    assert len(asyncio.run(session.get_items())) == 1
    earlier = time.time() - 3600
    monkeypatch.setattr(time, "time", lambda: earlier)
    assert asyncio.run(session.get_items()) == []

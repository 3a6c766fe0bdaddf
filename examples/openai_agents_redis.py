"""The OpenAI Agents SDK's RedisSession.

Needs: pip install "openai-agents[redis]", and a server for tests at REDIS_URL
"""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from agents.extensions.memory import RedisSession
from redis import Redis

from sessiontck import Adapter
from sessiontck.adapters.frameworks import openai_agents

URL = os.environ["REDIS_URL"]


def open_session(location, session_id):
    return RedisSession.from_url(session_id, url=URL, key_prefix=location.name)


def delete_keys(location):
    with Redis.from_url(URL) as client:
        if keys := list(client.scan_iter(f"{location.name}:*", count=1000)):
            client.delete(*keys)


def damage_newest_item(location, session_id):
    with Redis.from_url(URL) as client:
        client.lset(f"{location.name}:{session_id}:messages", -1, "not JSON")


adapter = Adapter(
    "openai-redis",
    transcript=openai_agents(open_session),
    lacks=["local_files"],
    cleanup=delete_keys,
    damage={"openai_agents": damage_newest_item},
)

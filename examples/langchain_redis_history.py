"""langchain-community's RedisChatMessageHistory, on the server at REDIS_URL.

Needs: pip install langchain-community redis
"""

import os

os.environ["LANGSMITH_TRACING"] = "false"

from langchain_community.chat_message_histories import RedisChatMessageHistory
from redis import Redis

from sessiontck import Adapter
from sessiontck.adapters.frameworks import langchain


def open_history(location, session_id):
    history = RedisChatMessageHistory(session_id, os.environ["REDIS_URL"], f"{location.name}:")
    with history.redis_client:
        yield history


def delete_keys(location):
    with Redis.from_url(os.environ["REDIS_URL"]) as client:
        if keys := client.keys(f"{location.name}:*"):
            client.delete(*keys)


adapter = Adapter(
    "langchain-redis",
    transcript=langchain(open_history),
    cleanup=delete_keys,
    lacks=["local_files"],
)

"""LlamaIndex's RedisChatStore, on the server at REDIS_URL.

Needs: pip install llama-index-storage-chat-store-redis "pydantic<2.14"

The store has no key prefix, so each location takes a numbered database that holds no keys.
"""

import os
from urllib.parse import urlsplit

from llama_index.storage.chat_store.redis import RedisChatStore
from redis import Redis
from redis.asyncio import Redis as AsyncRedis

from sessiontck import Adapter
from sessiontck.adapters.frameworks import llama_index

DATABASES = "sessiontck:databases"


def get_database_url(location):
    with Redis.from_url(os.environ["REDIS_URL"]) as client:
        with client.lock(f"{DATABASES}:lock", timeout=10, sleep=0.005):
            taken = {int(number) for number in client.hvals(DATABASES)}
            taken |= {int(name.removeprefix("db")) for name in client.info("keyspace")}
            client.hsetnx(DATABASES, location.name, min(set(range(1, 17)) - taken))
        number = int(client.hget(DATABASES, location.name))
    return urlsplit(os.environ["REDIS_URL"])._replace(path=f"/{number}").geturl()


async def open_store(location):
    url = get_database_url(location)
    with Redis.from_url(url) as client:
        async with AsyncRedis.from_url(url) as async_client:
            yield RedisChatStore(redis_client=client, aredis_client=async_client)


def release_database(location):
    with Redis.from_url(get_database_url(location)) as client:
        client.flushdb()
    with Redis.from_url(os.environ["REDIS_URL"]) as client:
        client.hdel(DATABASES, location.name)


adapter = Adapter(
    "llama-index-redis",
    transcript=llama_index(open_store),
    cleanup=release_database,
    lacks=["local_files"],
)

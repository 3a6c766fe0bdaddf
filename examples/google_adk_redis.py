# mypy: ignore-errors
"""Google ADK's RedisSessionService on the server at REDIS_URL.

Needs: pip install 'google-adk[redis]'
"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", NO_GCE_CHECK="true")  # No telemetry or cloud look-up.

from google.adk.integrations.redis import RedisSessionService
from redis.asyncio import Redis

from sessiontck import Adapter
from sessiontck.adapters.frameworks import google_adk


# Every app name starts with `location.name`, so all locations can share the default key prefix.
async def open_service(location):
    async with Redis.from_url(os.environ["REDIS_URL"], decode_responses=True) as client:
        yield RedisSessionService(redis_client=client)


async def delete_keys(location):
    async with Redis.from_url(os.environ["REDIS_URL"]) as client:
        async for key in client.scan_iter(f"adk:session:*{location.name}*", count=1000):
            await client.delete(key)


adapter = Adapter(
    "adk-redis", transcript=google_adk(open_service), cleanup=delete_keys, lacks=["local_files"]
)

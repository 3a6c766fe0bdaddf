"""A correct Redis store that takes each liberty of the contract.

It keeps repeated uuids, has a clock of whole seconds that is 3 minutes late, counts an append to a
subpath as a write to its session, and inherits the stub of `list_session_summaries`.
Its connection pool can reorder overlapping appends, which is a warning.
"""

import json
import os
import time

from claude_agent_sdk import SessionStore
from redis.asyncio import Redis

from sessiontck import Adapter
from sessiontck.adapters.frameworks import claude_agent

_DELETE_SESSION = """
for _, name in ipairs(redis.call('HVALS', KEYS[2])) do redis.call('DEL', name) end
redis.call('DEL', KEYS[1], KEYS[2])
redis.call('ZREM', KEYS[3], ARGV[1])
"""


class RedisStore(SessionStore):
    def __init__(self, location):
        self._prefix = location.name
        self._client = Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)

    async def aclose(self):
        await self._client.aclose()

    def _make_name(self, *parts):
        return json.dumps([self._prefix, *parts])

    def _make_names(self, key):
        """Return the names of the key's list, its session's subpaths and its project's index."""
        session = key["project_key"], key["session_id"]
        paths = (*session, key.get("subpath")), session, session[:1]
        return [self._make_name(*path) for path in paths]

    async def append(self, key, entries):
        if entries:
            transcript, subpaths, index = self._make_names(key)
            pipeline = self._client.pipeline().rpush(transcript, *map(json.dumps, entries))
            if "subpath" in key:
                pipeline.hset(subpaths, key["subpath"], transcript)
            mtime = int(time.time() - 180) * 1000
            await pipeline.zadd(index, {key["session_id"]: mtime}, xx="subpath" in key).execute()

    async def load(self, key):
        lines = await self._client.lrange(self._make_names(key)[0], 0, -1)
        return list(map(json.loads, lines)) or None

    async def list_sessions(self, project_key):
        rows = await self._client.zrange(self._make_name(project_key), 0, -1, withscores=True)
        return [{"session_id": session_id, "mtime": int(mtime)} for session_id, mtime in rows]

    async def delete(self, key):
        names = self._make_names(key)
        if "subpath" in key:
            await self._client.pipeline().delete(names[0]).hdel(names[1], key["subpath"]).execute()
        else:
            await self._client.eval(_DELETE_SESSION, len(names), *names, key["session_id"])

    async def list_subkeys(self, key):
        return await self._client.hkeys(self._make_names(key)[1])


adapter = Adapter("redis", transcript=claude_agent(RedisStore), lacks=["local_files"])

"""Large request bodies, with a size limit for each and a memory limit for all together."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

from starlette.exceptions import HTTPException
from starlette.requests import Request

from sessiontck.adapters.disk.durable import os_errors
from sessiontck.adapters.remote.message_size import check_message_sizes
from sessiontck.reference import codec
from sessiontck.spec.route import Route
from sessiontck.spec.routes import MAX_BODY_BYTES

SMALL_BYTES = 256 * 2**10  # The maximum size of one socket read in asyncio.


class LargeBodies:
    """Spools each body to disk until its call can run, so a slow upload blocks no other."""

    def __init__(self, directory: Path, max_bytes: int = MAX_BODY_BYTES) -> None:
        self._directory = directory
        self._free_bytes = max_bytes
        self._freed = asyncio.Condition()

    @asynccontextmanager
    async def spool_body(self, request: Request) -> AsyncIterator[IO[bytes]]:
        """Yield the body of `request` in an anonymous temporary file, or raise a 413."""
        _check_body_size(int(request.headers.get("content-length", 0)))
        with os_errors, tempfile.TemporaryFile(dir=self._directory) as spool:
            async for chunk in request.stream():
                _check_body_size(spool.tell() + len(chunk))
                spool.write(chunk)
            yield spool

    @asynccontextmanager
    async def reserve_memory(self, spool: IO[bytes]) -> AsyncIterator[None]:
        """Reserve `spool`'s size once any memory is free, so small bodies cannot starve it."""
        size = spool.tell()
        async with self._freed:
            await self._freed.wait_for(lambda: self._free_bytes > 0)
            self._free_bytes -= size
        try:
            yield
        finally:
            async with self._freed:
                self._free_bytes += size
                self._freed.notify_all()

    def read(self, route: Route, spool: IO[bytes]) -> bytes:
        """Read a spooled body into memory, unless a message in it exceeds the size limit."""
        if spool.seek(0, os.SEEK_END) > codec.MAX_BYTES:
            spool.seek(0)
            with tempfile.TemporaryFile(dir=self._directory) as scratch_file:
                check_message_sizes(route, spool, scratch_file)
        spool.seek(0)
        return spool.read()


def is_small(request: Request) -> bool:
    headers = request.headers
    is_chunked = "transfer-encoding" in headers
    return not is_chunked and int(headers.get("content-length", 0)) <= SMALL_BYTES


def _check_body_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES >> 20} MiB")

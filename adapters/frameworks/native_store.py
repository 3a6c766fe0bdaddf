"""Opening a framework's store, which is recognized by having the attribute `method`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from sessiontck.spec.factories import open_result_async


@asynccontextmanager
async def open_native_store(source: object, method: str) -> AsyncIterator[Any]:
    async with open_result_async(source, [method]) as store:
        yield require_method(method, store)


def require_method(method: str, store: object) -> Any:
    if not hasattr(store, method):
        raise TypeError(
            f"the bridge's factory returned a {type(store).__name__} object, which has no "
            f"{method}(). It must return or yield the framework's own store."
        )
    return store

"""Opens a factory's result: a store, or a generator, context manager or awaitable of one.

`operations` are method names that identify an object as the store itself.
"""

import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Generator, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from typing import Any


def needs_loop(result: object) -> bool:
    """Whether opening or closing `result` requires an event loop."""
    return not isinstance(result, Generator | AbstractContextManager) and (
        isinstance(result, AsyncGenerator | AbstractAsyncContextManager)
        or inspect.isawaitable(result)
        or inspect.iscoroutinefunction(_get_close_method(result))
    )


@contextmanager
def open_result(
    result: Any, operations: Collection[str], await_result: Callable[[Any], object] = id
) -> Iterator[Any]:
    """Yield the store, then close it. `await_result` receives the return value of `close`."""
    if isinstance(result, Generator):
        yield from result
    elif isinstance(result, AbstractContextManager):
        with result as entered:
            yield _select_store(result, entered, operations)
    else:
        try:
            yield result
        finally:
            if close := _get_close_method(result):
                await_result(close())


@asynccontextmanager
async def open_result_async(result: Any, operations: Collection[str]) -> AsyncIterator[Any]:
    """Yield the store from any kind of factory `result`, then close it."""
    if inspect.isawaitable(result) and not isinstance(result, AbstractAsyncContextManager):
        result = await result
    if isinstance(result, AsyncGenerator):
        async with asynccontextmanager(lambda: result)() as store:
            yield store
    elif isinstance(result, AbstractAsyncContextManager):
        async with result as entered:
            yield _select_store(result, entered, operations)
    else:
        close_results: list[object] = []
        try:
            with open_result(result, operations, close_results.append) as store:
                yield store
        finally:
            for close_result in filter(inspect.isawaitable, close_results):
                await close_result


def _get_close_method(store: object) -> Any:
    return getattr(store, "aclose", None) or getattr(store, "close", None)


def _select_store(manager: object, entered: object, operations: Collection[str]) -> object:
    """Return `manager` if it is the store, since its `__enter__` need not return self."""
    return manager if any(hasattr(type(manager), name) for name in operations) else entered

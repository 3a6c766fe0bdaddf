"""One event loop for each process, through which sync checks drive async stores.

The loop runs on the thread that runs the checks, and only while a check waits for it. So a store
may open a connection in a plain constructor and use it in its coroutines.
"""

import asyncio
import inspect
import operator
import threading
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, contextmanager
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any

_Outcome = tuple[Any, BaseException | None]

job_runner: ContextVar[Callable[[Callable[[], Any]], Any]] = ContextVar(
    "job_runner", default=operator.call
)
"""Runs what a caller's calls hand to `asyncio.to_thread`, on the thread that takes it."""


class _Executor(ThreadPoolExecutor):
    def submit(self, job: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(job_runner.get(), partial(job, *arguments, **keywords))


class _Caller:
    """One context for all of a thread's calls, as if they were made by one task.

    A context variable that a factory or a transaction sets is then visible in the next call.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self._outside = Context()

    def copy_variables(self, outside: Context) -> None:
        """Copy the variables that the thread has set outside the loop since its last call."""
        for variable, value in outside.items():
            if variable not in self._outside or self._outside[variable] is not value:
                variable.set(value)
        self._outside = outside


class EventLoop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(_Executor())
        self._main = _Caller(Context())
        self._callers = threading.local()
        self._callers.own = self._main
        asyncio.set_event_loop(self._loop)

    def call(self, function: Callable[[], Any]) -> Any:
        """Call `function` inside the loop, from any thread, and await an awaitable result."""
        caller, outside = self._get_caller(), copy_context()

        def start() -> Any:
            caller.copy_variables(outside)
            return function()

        def create_task() -> asyncio.Task[_Outcome]:
            return self._loop.create_task(_capture_outcome(start), context=caller.context)

        if caller is self._main:
            value, error = self._loop.run_until_complete(create_task())
        else:
            ended: Future[asyncio.Task[_Outcome]] = Future()
            self._loop.call_soon_threadsafe(
                lambda: create_task().add_done_callback(ended.set_result)
            )
            value, error = ended.result().result()
        if error is not None:
            raise error
        return value

    def _get_caller(self) -> _Caller:
        """Another thread begins with a copy of the main one's context, as a new task would."""
        if not hasattr(self._callers, "own"):
            self._callers.own = _Caller(self._main.context.copy())
        caller: _Caller = self._callers.own
        return caller

    def await_if_needed(self, value: Any) -> Any:
        """`value`, awaited if it is awaitable."""
        return self.call(lambda: value) if inspect.isawaitable(value) else value

    def sleep(self, seconds: float) -> None:
        """Sleep for `seconds`, while the store's background tasks run."""
        self.call(lambda: asyncio.sleep(seconds))

    def delay_turns(self, pauses: Sequence[float]) -> None:
        """Delay the next turns by `pauses`, so that other threads' calls join the same turn."""

        def delay_turn() -> None:
            time.sleep(pauses[0])
            self.delay_turns(pauses[1:])

        if pauses:
            self._loop.call_soon_threadsafe(delay_turn)

    def run_threads(self, threads: Sequence[threading.Thread]) -> None:
        """Start the threads and serve their async calls until all of them have ended."""
        ended = self._loop.create_future()

        def join_threads() -> None:
            for thread in threads:
                thread.join()
            self._loop.call_soon_threadsafe(ended.set_result, None)

        joiner = threading.Thread(target=join_threads, daemon=True)
        for thread in (*threads, joiner):
            thread.start()
        self._loop.run_until_complete(ended)
        joiner.join()

    @contextmanager
    def hold_context(self, manager: AbstractAsyncContextManager[Any]) -> Iterator[Any]:
        """Enter and leave `manager` in one task of its own, as task groups require."""
        entered: asyncio.Future[Any] = self._loop.create_future()
        released, context = asyncio.Event(), self._get_caller().context

        async def hold_manager() -> None:
            async with manager as value:
                entered.set_result(value)
                await released.wait()

        async def enter_manager() -> asyncio.Task[_Outcome]:
            task = asyncio.create_task(_capture_outcome(hold_manager), context=context)
            await asyncio.wait([task, entered], return_when=asyncio.FIRST_COMPLETED)
            return task

        async def exit_manager() -> None:
            released.set()
            if error := (await holder)[1]:
                raise error

        holder = self.call(enter_manager)
        try:
            if entered.done():
                yield entered.result()
        finally:
            self.call(exit_manager)

    @contextmanager
    def enter_context(self, manager: AbstractAsyncContextManager[Any]) -> Iterator[Any]:
        """Enter `manager` in the context that this thread's later calls run in."""
        value = self.call(manager.__aenter__)
        try:
            yield value
        except BaseException as error:
            details = type(error), error, error.__traceback__
            if not self.call(lambda: manager.__aexit__(*details)):
                raise
        else:
            self.call(lambda: manager.__aexit__(None, None, None))


async def await_reply(start: Callable[[], Any], *, is_list: bool = False) -> Any:
    """An async store's reply, from a coroutine, a plain method or a stream of items."""
    reply = start()
    if inspect.isawaitable(reply):
        reply = await reply
    if is_list and isinstance(reply, AsyncIterable):
        return [item async for item in reply]
    return reply


async def cancel_after(work: Awaitable[Any], turns: int, seconds: float) -> tuple[bool, Any]:
    """Cancel `work` after `turns` and `seconds`. Return whether it finished, and its result."""
    task = asyncio.ensure_future(work)
    for _ in range(turns):
        await asyncio.sleep(0)
    if seconds:
        await asyncio.wait([task], timeout=seconds)
    task.cancel()
    await asyncio.wait([task])
    return (False, None) if task.cancelled() else (True, task.result())


async def _capture_outcome(function: Callable[[], Any]) -> _Outcome:
    # SystemExit or KeyboardInterrupt would otherwise stop the loop for every caller.
    try:
        value = function()
        return (await value if inspect.isawaitable(value) else value), None
    except BaseException as error:
        return None, error

"""`Runtime`: all the state that outlives a check. Each process that calls a store owns one."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Literal

from sessiontck.conformance.harness.loop import EventLoop
from sessiontck.conformance.harness.trace import Call
from sessiontck.conformance.harness.verdict import (
    Inconclusive,
    Unsupported,
    describe_error,
    is_connection_error,
    make_backend_error,
)
from sessiontck.conformance.harness.watchdog import Watchdog


class Cancelled(Exception):
    """The call was cancelled, as the check requested with `cancel_next`."""


class Runtime:
    """A fork must make a new one: threads and the event loop's descriptors do not carry over."""

    def __init__(self) -> None:
        self.watchdog = Watchdog()
        self.disabled_operations: dict[str, str] = {}
        """Operations that have ended too many workers, each with the reason not to call it."""
        self.async_stores: dict[tuple[str, str], bool] = {}
        """Whether a store's operations are coroutines, by target and contract."""
        self.probe_results: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
        """By target and guarantee, the reason why a bridge found it lacking, or None."""
        self.resources: dict[type, Any] = {}
        """The state of higher layers, such as the pool of child processes, by their own class."""
        self.raised: set[Literal["connection", "other"]] = set()
        """The categories of the exceptions that stores have raised since this was cleared."""
        self.load_seconds = 0.0
        """Time spent waiting for child processes to load a target, which no budget counts."""
        self.factory_imports: defaultdict[str, list[str]] = defaultdict(list)
        """By target, the modules that its factories imported. A child imports them as it loads."""
        self.exits = ExitStack()
        """Unwound by `close`."""

    @cached_property
    def event_loop(self) -> EventLoop:
        return EventLoop()

    def call_backend(
        self,
        call: Call,
        function: Callable[[], Any],
        timeout_factor: int = 1,
        is_optional: bool = False,
    ) -> Any:
        """Run a backend's code under the watchdog. Whatever it raises becomes a `Violation`."""
        if call.operation in self.disabled_operations:
            raise Inconclusive(self.disabled_operations[call.operation])
        slot = self.watchdog.enter_call(call.operation, call.arguments or "", timeout_factor)
        try:
            return function()
        except Cancelled:
            raise
        except BaseException as error:
            # A watched process is detached from the terminal, so the store raised this interrupt.
            if isinstance(error, KeyboardInterrupt) and not self.watchdog.is_started:
                raise
            call.reply = f"raised {describe_error(error)}"
            if is_optional and isinstance(error, NotImplementedError):
                raise Unsupported(f"the optional {call.operation} is not implemented") from None
            self.raised.add("connection" if is_connection_error(error) else "other")
            raise make_backend_error(call.operation, error) from error
        finally:
            self.watchdog.exit_call(slot)

    def call_hook(self, call: Call, hook: Callable[[], Any]) -> None:
        """Run one of an adapter's hooks, sync or async, as a backend's call."""
        self.call_backend(call, lambda: self.event_loop.await_if_needed(hook()))

    def close(self) -> None:
        self.exits.close()

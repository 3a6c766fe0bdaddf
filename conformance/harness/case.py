"""`Case`: the context of a check: one backend, one contract and one new location."""

import inspect
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    ExitStack,
    contextmanager,
    suppress,
)
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar, cast

from sessiontck.conformance.harness.assertions import assert_json_equal
from sessiontck.conformance.harness.chat_handle import ChatHandle
from sessiontck.conformance.harness.handle import Handle, get_handle
from sessiontck.conformance.harness.loop import EventLoop
from sessiontck.conformance.harness.runtime import Runtime
from sessiontck.conformance.harness.settings import PROFILES, Settings
from sessiontck.conformance.harness.suite import load_suite
from sessiontck.conformance.harness.targets import Target
from sessiontck.conformance.harness.trace import Trace, copy_arguments
from sessiontck.conformance.harness.verdict import (
    BackendError,
    Inconclusive,
    Unsupported,
    Violation,
    describe_error,
)
from sessiontck.conformance.harness.view import Store, View
from sessiontck.spec.factories import needs_loop, open_result, open_result_async

_T = TypeVar("_T")

# Five times what an ordinary store needs for a message, and enough for a call to a distant server.
_SECONDS_PER_ITEM = 0.025
_BASE_BUDGET_SECONDS = 20
SCRATCH_DEPTH = 5
"""How many temporary directories enclose a location, so that a traversing id harms nothing."""


class Case(Generic[Store]):
    """As a context manager it closes its handles. `create_case` also removes the location."""

    def __init__(
        self, target: Target, contract: str, settings: Settings, location: Path, trace: Trace
    ) -> None:
        self.target = target
        self.adapter = target.adapter
        self.runtime = target.runtime
        self.contract = contract
        self.suite = load_suite(contract)
        self.settings = settings
        self.location = location
        self.trace = trace
        self.exits = ExitStack()
        """Unwound when the case ends, after its handles are closed."""
        self._open_handles: dict[Handle, ExitStack] = {}
        self._is_used = False

    def __enter__(self) -> "Case[Store]":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self.exits:
            if error is None:
                self.close_all()
                return
            # Closing must neither replace the failure nor add calls to its trace.
            trace, self.trace = self.trace, Trace()
            for handle in reversed(list(self._open_handles)):
                with suppress(Violation, Unsupported):
                    self.close(handle)
            self.trace = trace

    def open(self, **options: Any) -> Store:
        """Return a new handle. Raises `Unsupported` if the factory rejects one of `options`."""
        factory = self.adapter.factories[self.contract]
        contract = self.suite.contract
        if self.settings.is_user_check:
            contract = replace(contract, is_open=True)
        operations = contract.operations
        name = self.trace.next_handle_name()
        call = self.trace.begin_call(name, "open", copy_arguments((), options))
        unwrapped_options = {
            k: v.unwrapped if isinstance(v, Handle) else v for k, v in options.items()
        }
        create_store = partial(factory, self.location, **unwrapped_options)
        exits = ExitStack()
        self._is_used = self._is_used or any(self.location.glob("*"))

        def open_handle() -> Handle:
            store = exits.enter_context(
                _make_store_context(
                    self._call_factory(create_store), operations, self.runtime.event_loop
                )
            )
            # A user's own check sends what its author wrote.
            is_verbatim = self.settings.is_user_check or self.has_guarantee("any_json")
            handle_type = Handle if is_verbatim else ChatHandle
            return handle_type(store, contract, self.trace, self.runtime, name)

        module_count = len(sys.modules)
        try:
            handle: Handle = self.runtime.call_backend(call, open_handle)
        except BackendError as backend_error:
            raise self._explain_open_error(backend_error, options) from backend_error.__cause__
        if len(sys.modules) > module_count:
            self.runtime.factory_imports[self.target.spec] += list(sys.modules)[module_count:]
        self._is_used = True
        self._open_handles[handle] = exits
        self.runtime.async_stores.setdefault((self.target.spec, self.contract), handle.is_async)
        return cast(Store, handle)

    def open_view(self, **options: Any) -> View[Store]:
        """Return the transcript view of a new handle."""
        return self.make_view(self.open(**options))

    def make_view(self, store: object) -> View[Store]:
        if self.suite.view is None:
            raise TypeError(f"the {self.contract} contract has no transcript view")
        return self.suite.view(store)

    def assert_equal(self, actual: object, expected: object, what: str = "the reply") -> None:
        """Require equality of two values as the contract's codec encodes them."""
        if encode := self.suite.contract.encode:
            actual, expected = encode(actual), encode(expected)
        assert_json_equal(actual, expected, what)

    def close(self, store: object) -> None:
        handle = get_handle(store)
        self.runtime.call_backend(
            self.trace.begin_call(repr(handle), "close", ""), self._open_handles.pop(handle).close
        )

    def close_all(self) -> None:
        for handle in reversed(list(self._open_handles)):
            self.close(handle)

    def reopen(self, store: _T, **options: Any) -> _T:
        """Return a reopened handle or view if `durable`, a second if `shared`, else `store`."""
        if self.has_guarantee("durable"):
            self.close(store)
        elif not self.has_guarantee("shared"):
            return store
        reopened: Any = (
            self.open(**options) if isinstance(store, Handle) else self.open_view(**options)
        )
        return reopened  # type: ignore[no-any-return]

    def has_guarantee(self, guarantee: str) -> bool:
        return self.adapter.has_guarantee(self.contract, guarantee) and not self._probe(guarantee)

    def require_guarantees(self, *guarantees: str) -> None:
        """Raise `Unsupported` if the adapter lacks one of `guarantees`."""
        for guarantee in guarantees:
            if not self.adapter.has_guarantee(self.contract, guarantee):
                raise Unsupported(f"the adapter lacks {guarantee}")
            if reason := self._probe(guarantee):
                raise Unsupported(f"the store lacks {guarantee}: {reason}")

    def select_by_profile(self, quick: _T, standard: _T, thorough: _T) -> _T:
        return (quick, standard, thorough)[PROFILES.index(self.settings.profile)]

    @cached_property
    def random(self) -> Random:
        return Random(self.settings.seed)

    def add_note(self, text: str) -> None:
        """Add `text` as a comment among the calls that a failure shows."""
        self.trace.add_note(text)

    def wait(self, seconds: float) -> None:
        """Sleep for `seconds`, while an async store's background tasks run."""
        self.runtime.watchdog.extend_timeout()
        self.runtime.event_loop.sleep(seconds)

    def start_budget(self, seconds: float) -> "Budget":
        """Start a time limit of `seconds`, scaled by --timeout."""
        return Budget(seconds, max(1.0, self.settings.timeout / Settings.timeout), self.runtime)

    def iterate_until_deadline(
        self, max_count: int, *, seconds: float, min_count: int = 1
    ) -> Iterator[int]:
        """For repeated trials: yield `max_count` indexes, but after `seconds` only `min_count`."""
        budget = self.start_budget(seconds)
        return takewhile(lambda index: index < min_count or not budget.is_spent, range(max_count))

    def iterate_within_budget(
        self, steps: Iterable[_T], description: str, items_per_step: int = 1
    ) -> Iterator[_T]:
        """Yield every step, or raise `Inconclusive` once the store is too slow to finish them."""
        budget = self.start_budget(_BASE_BUDGET_SECONDS)
        for step in steps:
            if budget.is_spent:
                raise Inconclusive(
                    f"{description} exceeded its time budget; a longer --timeout allows more"
                )
            yield step
            budget.extend(items_per_step * _SECONDS_PER_ITEM)

    def require_in_process(self) -> None:
        """Raise `Unsupported` unless the store's own code runs in the kit's processes."""
        if not self.adapter.in_process:
            raise Unsupported("the store runs in a server, where this check cannot reach it")

    def call_damage_hook(self, item_id: str) -> None:
        """Corrupt one record of `item_id`. Raises `Unsupported` if the adapter has no hook."""
        hook = self.adapter.get_damage_hook(self.contract)
        if hook is None:
            raise Unsupported("the adapter has no damage hook")
        call = self.trace.begin_call("adapter", "damage", copy_arguments((item_id,), {}))
        self.runtime.call_hook(call, partial(hook, self.location, item_id))

    def open_sibling(self, contract: str) -> "Case[Any]":
        """Return a case for `contract` on the same location, or raise `Unsupported`."""
        if contract not in self.adapter.contracts:
            raise Unsupported(f"the adapter has no {contract} factory")
        other = Case(self.target, contract, self.settings, self.location, self.trace)
        return self.exits.enter_context(other)

    def copy_for_client(self) -> "Case[Store]":
        """Return a copy for a concurrent client, which closes its own handles."""
        other = Case[Store](self.target, self.contract, self.settings, self.location, self.trace)
        other._is_used = True
        return other

    @contextmanager
    def start_trial(self) -> Iterator["Case[Store]"]:
        """Yield a case on a new location, and clear the trace."""
        self.trace.clear()
        directory = self.location.parent
        with create_case(self.target, self.contract, self.settings, directory, self.trace) as trial:
            trial.random = self.random
            yield trial

    def is_async(self) -> bool:
        """Whether the store's operations are coroutines. Leaves this location untouched."""
        key = self.target.spec, self.contract
        if key not in self.runtime.async_stores:
            directory = self.location.parent
            with create_case(
                self.target, self.contract, self.settings, directory, Trace()
            ) as trial:
                trial.open()
        return self.runtime.async_stores[key]

    def _probe(self, guarantee: str) -> str | None:
        """Return why a bridge finds that the store lacks `guarantee`. Uses another location."""
        bridge = self.adapter.get_bridge(self.contract)
        if bridge is None or guarantee not in bridge.probes:
            return None
        results = self.runtime.probe_results[self.target.spec]
        if guarantee not in results:
            directory = self.location.parent
            with create_case(
                self.target, bridge.contract, self.settings, directory, Trace()
            ) as trial:
                results[guarantee] = bridge.probes[guarantee](get_handle(trial.open()).unwrapped)
        return results[guarantee]

    def _call_factory(self, create_store: "partial[Any]") -> Any:
        event_loop = self.runtime.event_loop
        if not self.runtime.async_stores.get((self.target.spec, self.contract)):
            try:
                return create_store()
            except RuntimeError as error:
                if "no running event loop" not in str(error):
                    raise
        # An async store is created inside the loop. The tuple keeps it from being awaited.
        return event_loop.call(lambda: (create_store(),))[0]

    def _explain_open_error(
        self, backend_error: BackendError, options: dict[str, Any]
    ) -> Exception:
        error = backend_error.__cause__
        if options and isinstance(error, TypeError | NotImplementedError):
            signature = inspect.signature(self.adapter.factories[self.contract])
            for option in options:
                if option not in signature.parameters and (
                    repr(option) in str(error) or "keyword argument" in str(error)
                ):
                    return Unsupported(f"the factory does not take {option}")
        if self._is_used:
            return backend_error
        # Nothing is stored yet, so this is no refusal that a check could allow.
        failure = Violation(
            f"the factory raised {describe_error(error or backend_error)}",
            cause=backend_error.cause,
            hint="It is called as factory(location), with a pathlib.Path to a directory.",
            fatal=True,
        )
        failure.frames = backend_error.frames
        return failure


def _make_store_context(
    result: object, operations: Collection[str], loop: EventLoop
) -> AbstractContextManager[Any]:
    if needs_loop(result) or isinstance(result, AbstractAsyncContextManager):
        return loop.hold_context(open_result_async(result, operations))
    return open_result(result, operations, loop.await_if_needed)


class Budget:
    def __init__(self, seconds: float, scale: float, runtime: Runtime) -> None:
        self.seconds = seconds * scale
        self._scale = scale
        self._clock: Callable[[], float] = lambda: time.monotonic() - runtime.load_seconds
        self._start_time = self._clock()

    @property
    def is_spent(self) -> bool:
        return self._clock() > self._start_time + self.seconds

    def extend(self, seconds: float) -> None:
        self.seconds += seconds * self._scale


@contextmanager
def create_scratch_directory() -> Iterator[Path]:
    """Yield a temporary directory for locations, nested inside others."""
    with tempfile.TemporaryDirectory(prefix="sessiontck-", ignore_cleanup_errors=True) as root:
        directory = Path(root, *["_"] * (SCRATCH_DEPTH - 1)).resolve()
        directory.mkdir(parents=True)
        yield directory


@contextmanager
def create_case(
    target: Target, contract: str, settings: Settings, directory: Path, trace: Trace
) -> Iterator[Case[Any]]:
    """Yield a case on a new location in `directory`. Afterwards, clean up and remove it."""
    location = directory / f"tck_{os.urandom(8).hex()}"
    location.mkdir()
    case = Case(target, contract, settings, location, trace)
    case.exits.callback(shutil.rmtree, location, ignore_errors=True)
    if cleanup := target.adapter.cleanup:

        def call_cleanup(_kind: object, error: BaseException | None, _traceback: object) -> None:
            try:
                call = Trace().begin_call("adapter", "cleanup", "")
                case.runtime.call_hook(call, partial(cleanup, location))
            except Violation:
                if error is None:
                    raise

        case.exits.push(call_cleanup)
    with case:
        yield case

"""The snapshot scenarios, run on a row store through the reference bridge."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sessiontck.conformance.kit import Unsupported, Violation, check
from sessiontck.conformance.suites.rows.support import RowsCase
from sessiontck.conformance.suites.snapshots.scenarios import SCENARIOS, Application, Scenario
from sessiontck.reference.snapshots.incremental import IncrementalSnapshots
from sessiontck.spec.contracts.rows import FullRowStore
from sessiontck.spec.contracts.session import Snapshot
from sessiontck.spec.errors import StoreError
from sessiontck.spec.values import Json


class _BridgeRows:
    """A handle that reports a missing `append_entries` as the bridge expects."""

    transaction = read_transaction = None  # A single client needs none; other checks test them.

    def __init__(self, store: FullRowStore) -> None:
        self._store = store

    def __getattr__(self, name: str) -> Json:
        return getattr(self._store, name)

    def append_entries(self, session_id: str, entries: Json) -> list[int]:
        with suppress(Unsupported):
            return self._store.append_entries(session_id, entries)
        raise NotImplementedError


class _Bridge(IncrementalSnapshots):
    """Its own errors can only result from the row store's replies, so they are violations."""

    def save(self, snapshot: Snapshot) -> None:
        with _convert_errors("save"):
            super().save(snapshot)

    def load(self, session_id: str) -> Snapshot | None:
        with _convert_errors("load"):
            return super().load(session_id)


@contextmanager
def _convert_errors(operation: str) -> Iterator[None]:
    try:
        yield
    except (StoreError, KeyError, ValueError, StopIteration) as error:
        raise Violation(f"the bridge cannot {operation} on these rows: {error!r}") from None


@check("rows.carries-snapshots", each=SCENARIOS)
def context_survives_the_bridge(case: RowsCase, scenario: Scenario) -> None:
    run_scenario, options = scenario
    rows = case.open()

    def reopen_store(_: object) -> _Bridge:
        nonlocal rows
        rows = case.reopen(rows)
        return _Bridge(_BridgeRows(rows), **options)

    run_scenario(Application(_Bridge(_BridgeRows(rows), **options), reopen_store))

"""Helpers that corrupt an item through the adapter's `damage` hook and check the result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sessiontck.conformance.kit import (
    BackendError,
    Case,
    Inconclusive,
    Unsupported,
    assert_json_equal,
    is_error_kind,
)
from sessiontck.spec.errors import Corrupt
from sessiontck.spec.values import Json

_T = TypeVar("_T")


def require_damage_hook(case: Case) -> None:
    """Call before setup, so that a setup failure is not reported under an untestable rule."""
    if case.adapter.get_damage_hook(case.contract) is None:
        raise Unsupported("the adapter has no damage hook")


def damage_and_reopen(case: Case[_T], store: _T, item_id: str, *, is_empty: bool = False) -> _T:
    """Damage `item_id`, and return a handle without cached data if the guarantees allow one."""
    if durable := case.has_guarantee("durable"):
        case.close(store)
    try:
        case.call_damage_hook(item_id)
    except BackendError:
        if is_empty:
            raise make_no_damage_error(is_empty=True) from None
        raise
    return case.open() if durable else case.reopen(store)


def make_no_damage_error(*, is_empty: bool = False) -> Unsupported:
    """A hook need not be able to damage a session that has no entries."""
    if is_empty:
        return Unsupported("the damage hook does not damage a session without entries")
    return Inconclusive("a read succeeded after damage(location, id); fix or remove the hook")


@contextmanager
def suppress_corrupt() -> Iterator[None]:
    """Suppress a backend's `Corrupt` error. Any other error fails the check."""
    try:
        yield
    except BackendError as error:
        if not is_error_kind(error, Corrupt):
            raise


def is_corrupt(read: Callable[[str], Json], item_id: str, expected: Json) -> bool:
    """Return whether `read(item_id)` raises `Corrupt`. Otherwise it must return `expected`."""
    with suppress_corrupt():
        assert_json_equal(read(item_id), expected, "the damaged item, read without an error,")
        return False
    return True

"""`Suite`: the checks of one contract, and how the shared checks reach it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sessiontck.conformance.harness.view import View
from sessiontck.spec.contract import Contract
from sessiontck.spec.registry import get_entry_points, list_contract_names


@dataclass(frozen=True)
class Suite:
    """Registered in the entry point group `sessiontck.suites`, under its contract's name."""

    contract: Contract
    package: str
    """Every module of this package is searched for checks."""
    view: type[View[Any]] | None = None
    """The contract as a transcript. With one, the common checks run on it."""
    smoke_test: Callable[[Any], None] | None = None
    """One write and one read on a store, by default made through `view`."""
    fuzz_module: str | None = None
    """The module with its `WORKLOAD`, if the contract is fuzzed."""


@cache
def load_suite(contract: str) -> Suite:
    suite: Suite = get_entry_points("suites")[contract].load()
    return suite


def list_fuzzed_contracts() -> list[str]:
    return [name for name in list_contract_names() if load_suite(name).fuzz_module]

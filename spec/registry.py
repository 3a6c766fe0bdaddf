"""Looks up the installed contracts and the kit's other entry points."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint, EntryPoints

    from sessiontck.spec.contract import Contract


@cache
def _scan_entry_points() -> "EntryPoints":
    """Scan all groups together, since a scan reads a file of each installed distribution."""
    from importlib.metadata import EntryPoints, distributions

    return EntryPoints(point for package in distributions() for point in package.entry_points)


@cache
def get_entry_points(kind: str) -> "Mapping[str, EntryPoint]":
    """Return the group `sessiontck.<kind>` by name. The first on `sys.path` wins."""
    points = _scan_entry_points().select(group=f"sessiontck.{kind}")
    return dict(sorted({point.name: point for point in reversed(list(points))}.items()))


def list_contract_names() -> list[str]:
    return list(get_entry_points("contracts"))


@cache
def load_contract(name: str) -> "Contract":
    contract: Contract = get_entry_points("contracts")[name].load()
    return contract

"""Every counterpart that docs/names.md promises exists."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from sessiontck.spec.contracts.session import SESSION_OPERATIONS
from sessiontck.spec.registry import load_contract

PAGE = (Path(__file__).parents[2] / "docs" / "names.md").read_text("utf-8")
ROWS = re.findall(r"^\| `(.+)` \| `(.+)` \|$", PAGE, re.MULTILINE)


@pytest.mark.parametrize(("source", "ours"), ROWS, ids=[source for source, _ in ROWS])
def test_counterpart_exists(source, ours):
    assert resolve_name(ours) is not None
    if operation := source.partition(".")[2]:
        assert ours.rpartition(".")[2] == re.sub(r"(?=[A-Z])", "_", operation).lower()


def test_every_row_is_read():
    assert len(ROWS) == PAGE.count("\n| `")


def test_every_required_operation_is_listed():
    tables = [
        SESSION_OPERATIONS,
        *(load_contract(name).operations for name in ("session", "snapshots", "rows", "leases")),
    ]
    required = {name for table in tables for name in table if not table[name].optional}
    assert required - {ours.rpartition(".")[2] for _, ours in ROWS} == set()

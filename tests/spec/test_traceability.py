"""Every requirement has a check or a test, and each of those names a requirement."""

import ast
from pathlib import Path

from sessiontck.conformance.harness.check import list_all_checks
from sessiontck.spec.catalog import load_requirements

CHECKED = {check.requirement for check in list_all_checks()}


def iter_marked_requirements():
    """The arguments of every `pytest.mark.requirement`, read without importing a framework."""
    for path in Path(__file__).parents[1].rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.requirement":
                yield from map(ast.literal_eval, node.args)


def test_every_requirement_that_an_adapter_can_reach_has_a_check_and_no_other_has():
    assert {item.id for item in load_requirements().values() if not item.built_in} == CHECKED


def test_every_built_in_requirement_has_a_test_and_every_mark_a_requirement():
    marked = set(iter_marked_requirements())
    assert {item.id for item in load_requirements().values() if item.built_in} - marked == set()
    assert marked - set(load_requirements()) == set()


def test_every_released_check_id_exists():
    """Users' baselines store check ids."""
    released_ids = Path(__file__).with_name("released_check_ids.txt").read_text().split()
    assert set(released_ids) - {check.id for check in list_all_checks()} == set()

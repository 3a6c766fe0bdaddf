"""LangGraph's own savers give the results that docs/frameworks/langgraph.md publishes."""

import pytest

from tests.frameworks.servers import run_servers
from tests.frameworks.support import (
    assert_as_published,
    assert_reproduces,
    list_failed_musts,
    list_published_musts,
    require_modules,
)

pytestmark = require_modules("langgraph.checkpoint.sqlite", "langgraph.checkpoint.postgres")


def assert_contract_as_published(example, directory, *options):
    failed = list_failed_musts(
        f"examples/{example}:adapter", directory, "--only=langgraph", *options
    )
    # Whether a random program also triggers a published fault depends on the seed.
    assert failed - {"model.any-sequence"} == list_published_musts(example)


def test_sqlite_verdict_is_the_published_one(tmp_path):
    assert_as_published("langgraph_sqlite.py", tmp_path)


@pytest.mark.parametrize("example", ["langgraph_async_sqlite.py", "langgraph_memory.py"])
def test_quick_verdict_is_the_published_one(example, tmp_path):
    assert_contract_as_published(example, tmp_path, "--profile=quick")


def test_postgres_verdict_is_the_published_one(tmp_path):
    with run_servers("postgres"):
        deselected = "not (killed or acknowledged or processes or long_history)"  # The slowest.
        assert_contract_as_published("langgraph_postgres.py", tmp_path, "-k", deselected)
        assert_reproduces("langgraph_postgres_faults.py")


def test_faults_reproduce_without_the_kit():
    assert_reproduces("langgraph_sqlite_faults.py")

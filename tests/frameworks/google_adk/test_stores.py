"""ADK's own services give the results that docs/frameworks/google_adk.md publishes."""

import pytest

from tests.frameworks.servers import run_servers
from tests.frameworks.support import (
    assert_as_published,
    assert_reproduces,
    list_failed_musts,
    list_published_musts,
    require_modules,
)

pytestmark = require_modules("google.adk", "sqlalchemy", "redis")

SERVERS = {
    "google_adk_memory.py": [],
    "google_adk_database_sqlite.py": [],
    "google_adk_database_postgres.py": ["postgres"],
    "google_adk_redis.py": ["redis"],
}


def test_sqlite_verdict_is_the_published_one(tmp_path):
    assert_as_published("google_adk_sqlite.py", tmp_path)


@pytest.mark.parametrize("example", SERVERS)
def test_published_requirements_fail(example, tmp_path):
    """A whole run of these services takes minutes."""
    published = list_published_musts(example)
    options = ["--profile=quick", "-n1", *(f"--only={requirement}" for requirement in published)]
    with run_servers(*SERVERS[example]):
        assert list_failed_musts(f"examples/{example}", tmp_path, *options) == published


def test_faults_reproduce_without_the_kit():
    assert_reproduces("google_adk_sqlite_faults.py")
    with run_servers("postgres", "redis"):
        assert_reproduces("google_adk_service_faults.py")

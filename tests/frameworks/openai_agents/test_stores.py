"""The SDK's own sessions give the published results."""

import pytest

from tests.frameworks.servers import run_servers
from tests.frameworks.support import (
    assert_as_published,
    assert_reproduces,
    list_failed_musts,
    list_published_musts,
    require_modules,
)

pytestmark = require_modules(
    "agents", "aiosqlite", "cryptography", "psycopg", "redis", "sqlalchemy"
)


def list_servers(store):
    return [store] if store in ("postgres", "redis") else []


def test_sqlite_session_gives_the_published_verdict(tmp_path):
    assert_as_published("openai_agents_sqlite.py", tmp_path)


@pytest.mark.parametrize(
    "store", ["async_sqlite", "advanced_sqlite", "encrypted", "sqlalchemy", "postgres", "redis"]
)
def test_quick_checks_of_the_protocol_pass(store, tmp_path):
    example, options = f"openai_agents_{store}.py", ["--only=openai_agents", "--profile=quick"]
    with run_servers(*list_servers(store)):
        assert list_failed_musts(f"examples/{example}", tmp_path, "-n1", *options) == set()
    assert not any(name.startswith("openai_agents.") for name in list_published_musts(example))


@pytest.mark.parametrize("store", ["encrypted", "sqlalchemy", "postgres"])
def test_fault_is_reproduced_without_the_kit(store):
    with run_servers(*list_servers(store)):
        assert_reproduces(f"openai_agents_{store}_faults.py")

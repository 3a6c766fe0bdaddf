import os
from importlib.util import find_spec

import pytest

from tests.postgres.cluster import find_binaries, run_cluster


@pytest.fixture(scope="session")
def server():
    skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
    if find_spec("psycopg") is None:
        skip_or_fail("psycopg is missing: pip install 'sessiontck[postgres]'")
    if (binaries := find_binaries()) is None:
        skip_or_fail("PostgreSQL is missing: apt-get install postgresql")
    with run_cluster(binaries) as dsn:
        yield dsn


@pytest.fixture(autouse=True)
def dsn(server, monkeypatch):
    monkeypatch.setenv("SESSIONTCK_POSTGRES_DSN", server)
    return server


@pytest.fixture
def postgres():
    """The backend's package, imported only once psycopg is known to be there."""
    from sessiontck.adapters import postgres

    return postgres


@pytest.fixture
def schema():
    return f"test_{os.urandom(8).hex()}"

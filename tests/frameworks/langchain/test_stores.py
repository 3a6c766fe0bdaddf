import pytest

from tests.frameworks.chat_storage import assert_quick_checks_as_published
from tests.frameworks.servers import run_servers
from tests.frameworks.support import assert_as_published, assert_reproduces, require_modules

pytestmark = require_modules("langchain_community", "langchain_postgres")


def test_the_verdict_is_the_published_one(tmp_path):
    assert_as_published("langchain_sql.py", tmp_path)


@pytest.mark.parametrize("store", ["sql_async", "memory", "postgres_history", "redis_history"])
def test_quick_results_are_the_published_ones(store, tmp_path):
    assert_quick_checks_as_published("langchain", f"langchain_{store}.py", tmp_path)


def test_the_faults_reproduced_without_the_kit():
    with run_servers("postgres"):
        assert_reproduces("langchain_faults.py")

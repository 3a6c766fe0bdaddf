import pytest

from sessiontck.spec.catalog import load_requirements
from tests.frameworks.chat_storage import assert_quick_checks_as_published
from tests.frameworks.servers import run_servers
from tests.frameworks.support import assert_as_published, assert_reproduces, require_modules

pytestmark = require_modules("llama_index.storage.chat_store.redis")


def test_the_verdict_is_the_published_one(tmp_path):
    assert_as_published("llama_index_simple.py", tmp_path)


@pytest.mark.parametrize("store", ["sqlalchemy", "sqlite", "redis"])
def test_quick_results_are_the_published_ones(store, tmp_path):
    assert_quick_checks_as_published("llama_index", f"llama_index_{store}.py", tmp_path)


def test_postgres_results_are_the_published_ones(tmp_path):
    selectors = [name for name in load_requirements() if name.startswith("llama_index.")]
    assert_quick_checks_as_published("llama_index", "llama_index_postgres.py", tmp_path, *selectors)


@pytest.mark.parametrize("store", ["simple", "sql", "redis"])
def test_the_faults_reproduced_without_the_kit(store):
    with run_servers("redis"):
        assert_reproduces(f"llama_index_{store}_faults.py")

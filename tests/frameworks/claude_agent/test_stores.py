import pytest

from tests.frameworks.servers import run_servers
from tests.frameworks.support import (
    assert_as_published,
    assert_reproduces,
    list_failed_musts,
    require_modules,
)

pytestmark = require_modules("claude_agent_sdk")


def test_the_verdict_is_the_published_one(tmp_path):
    assert_as_published("claude_agent_memory.py", tmp_path)


def test_the_faults_reproduced_without_the_kit():
    assert_reproduces("claude_agent_memory_faults.py")


@pytest.mark.parametrize(
    ("target", "profile"),
    [
        ("memory_store:adapter", "quick"),
        ("memory_store:minimal_adapter", "quick"),
        ("sqlite_store:adapter", "standard"),
    ],
)
def test_a_correct_store_passes(tmp_path, target, profile):
    options = "--only", "claude_agent", "--profile", profile
    assert list_failed_musts(f"{__package__}.{target}", tmp_path, *options) == set()


@require_modules("redis")
def test_a_correct_redis_store_passes(tmp_path):
    target, options = (
        f"{__package__}.redis_store:adapter",
        ("--only=claude_agent", "--profile=quick"),
    )
    with run_servers("redis"):
        assert list_failed_musts(target, tmp_path, *options) == set()

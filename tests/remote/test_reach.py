"""What would test only our client says nothing of a server, and our client still passes it."""

import pytest

from sessiontck.adapters.remote.targets import from_url
from sessiontck.conformance.harness.case import Case
from sessiontck.spec.errors import InvalidInput
from tests.remote.support import TOKEN
from tests.test_false_alarms import get_outcomes

ALIASING = [
    "aliasing",
    "rows.no-aliasing",
    "snapshots.no-aliasing",
    "lifecycle.records-not-aliased",
]


@pytest.fixture
def adapter(host, monkeypatch):
    monkeypatch.setenv("SESSIONTCK_TOKEN", TOKEN)
    return from_url(f"http://127.0.0.1:{host.port}/stores/{{store}}")


@pytest.mark.parametrize(
    "selector",
    [
        *ALIASING,
        *("growth", "environment.process", "races.processes", "races.first-open"),
        *("snapshots.save-cost", "lifecycle.record-cost", "transcript:order_ignores_the_clock"),
        "rows:failed_batch_stores_nothing:not-json",
        "snapshots:failed_save_keeps_what_was_saved:not-json",
        "transcript:refused_write_changes_nothing",
    ],
)
def test_what_cannot_reach_the_server_is_not_tested(adapter, selector):
    assert get_outcomes(adapter, selector) == {"unsupported"}


@pytest.mark.parametrize("selector", [*ALIASING, "transcript:closed_handles_leak_nothing"])
def test_our_client_shares_and_leaks_nothing(adapter, monkeypatch, selector):
    monkeypatch.setattr(Case, "require_in_process", lambda case: None)
    assert get_outcomes(adapter, selector, profile="quick") == {"passed"}


@pytest.mark.parametrize("value", [object(), b"bytes", float("nan"), {1: "integer key"}])
def test_our_client_refuses_a_batch_with_an_unencodable_value(adapter, tmp_path, value):
    with adapter.factories["transcript"](tmp_path) as store:
        with pytest.raises(InvalidInput):
            store.append("s", [{"content": "valid"}, {"content": value}])
        assert store.read("s") == []

"""Each check fails on a wrong service, and passes on correct ones."""

from contextlib import closing

import pytest

pytest.importorskip("google.adk")

from google.adk.events import Event, EventActions

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from sessiontck.conformance.suites.google_adk.samples import SAMPLES
from tests import timeouts
from tests.fault_support import is_caught_by, list_uncovered_checks
from tests.faults import list_faults
from tests.frameworks.google_adk.services import TableService

FAULTS = list_faults(f"{__package__}.faults")
CHECKS = list_checks("google_adk")
NO_BATCH = (
    "the store lacks atomic_batch: it inherits append_events, which stores one event at a time"
)


def run_checks(name, checks):
    target = load_target(f"{__package__}.services:{name}")
    with create_scratch_directory() as directory, closing(target.runtime):
        return [
            execute_check(check, target, timeouts.make_settings(check.profile), directory)[0]
            for check in checks
        ]


def list_reasons(results):
    """Return why checks were not tested, and require that none failed."""
    assert [(one["check"], one["failure"]["message"]) for one in results if "failure" in one] == []
    return {one["reason"] for one in results if one["outcome"] != "passed"}


def select_checks(*selectors):
    checks = list_checks("transcript")
    return [check for check in checks if any(map(check.matches, selectors))]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.target.split(":")[1][:-8])
def test_fault_is_caught(fault):
    assert [
        name for name in fault.caught_by if not is_caught_by(name, fault, 0, timeouts.TIMEOUT)
    ] == []


def test_every_check_has_a_fault():
    assert list_uncovered_checks(CHECKS, FAULTS) == []


def test_every_event_field_has_a_sample():
    fields = {*Event.model_fields, *(f"actions.{name}" for name in EventActions.model_fields)}
    assert fields - SAMPLES.keys() == {"id", "timestamp", "content", "actions"}


@pytest.mark.parametrize("field", [name for name in SAMPLES if not name.startswith("content.")])
def test_dropped_field_is_caught(field, monkeypatch):
    parent, _, name = field.rpartition(".")
    exclude = {parent: {name}} if parent else {name}
    monkeypatch.setattr(
        TableService, "encode_event", lambda _, event: event.model_dump_json(exclude=exclude)
    )
    (result,) = run_checks("tables", [check for check in CHECKS if check.variant == field])
    assert result["outcome"] == "failed"


def test_table_service_passes():
    assert list_reasons(run_checks("tables", CHECKS)) == {
        f"the adapter lacks {guarantee}" for guarantee in ("crash_safe", "processes", "local_files")
    }


def test_log_service_passes():
    assert list_reasons(run_checks("log", CHECKS)) == {
        NO_BATCH,
        "the adapter has no damage hook",
        "the adapter lacks conflicts",
        "the optional get_user_state is not implemented",
    }


def test_transcripts_lack_atomic_batch_if_it_is_inherited():
    results = run_checks("log", select_checks("crashes.delete-whole"))
    assert list_reasons(results) == {NO_BATCH}
    assert results[-1]["lacks"] == ["atomic_batch"]


def test_blank_session_id_is_refused():
    checks = [check for check in select_checks("ids.exact-or-refused") if check.variant == "spaces"]
    assert [result["outcome"] for result in run_checks("tables", checks)] == ["passed"]


def test_service_without_a_key_prefix_passes():
    checks = select_checks("handles.own-location", "transcript.append")
    checks += [check for check in CHECKS if check.matches("google_adk.listing")]
    assert list_reasons(run_checks("unprefixed", checks)) == set()

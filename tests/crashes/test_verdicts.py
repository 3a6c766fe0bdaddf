"""The crash checks reach stores on a server or in native code, and accuse no correct one."""

import threading

import pytest

from sessiontck.conformance.harness.case import create_scratch_directory
from sessiontck.conformance.harness.check import list_checks
from sessiontck.conformance.harness.settings import Settings
from sessiontck.conformance.harness.targets import load_target
from sessiontck.conformance.runner.execute import execute_check
from tests.crashes.list_server import PORT_VARIABLE, ListServer

KILLED = "write_killed_at_any_step_is_whole_or_absent:later-write"
TORN = "write_torn_at_any_byte_is_whole_or_absent:later-write"
FULL = "write_on_a_full_disk_raises_and_loses_nothing:later-write"


@pytest.fixture(scope="module", autouse=True)
def list_server():
    with ListServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv(PORT_VARIABLE, str(server.server_address[1]))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


def run_check(store_name, check_name):
    target = load_target(f"tests.crashes.stores:{store_name}.adapter")
    (check,) = (one for one in list_checks("transcript") if one.id == f"transcript:{check_name}")
    with create_scratch_directory() as directory:
        return execute_check(check, target, Settings(timeout=200), directory)[0]


@pytest.mark.parametrize(
    ("store_name", "check_name"),
    [
        ("SingleRequest", KILLED),
        ("ExpiringLock", KILLED),
        ("AsyncSingleRequest", KILLED),
        ("NativeSingleRequest", KILLED),
        ("MemoryMapped", KILLED),
        ("RaisesOnShortWrite", TORN),
        ("RaisesOnShortWrite", "session_outlasts_one_torn_write_after_another"),
        ("ReusesTornSpace", "crashes_leave_no_growing_litter"),
    ],
)
def test_correct_store_passes(store_name, check_name):
    result = run_check(store_name, check_name)
    assert result["outcome"] == "passed", result


@pytest.mark.parametrize(
    "store_name",
    [
        "PermanentLock",
        "RequestPerMessage",
        "AsyncRequestPerMessage",
        "NativeRequestPerMessage",
        "DriverStatementPerMessage",
        "RequestsInsideOneNativeCall",
    ],
)
def test_wrong_store_without_local_files_fails(store_name):
    result = run_check(store_name, KILLED)
    assert result["outcome"] == "failed", result


@pytest.mark.parametrize("check_name", [TORN, FULL])
@pytest.mark.parametrize(
    "store_name", ["FilesOutsideLocation", "OnlyIndexInsideLocation", "WritesThroughAnotherProcess"]
)
def test_files_that_the_kit_cannot_limit_are_inconclusive(store_name, check_name):
    result = run_check(store_name, check_name)
    assert result["inconclusive"]
    assert 'lacks=["local_files"]' in result["reason"]


def test_size_limit_does_not_apply_to_a_memory_mapped_store():
    result = run_check("MemoryMapped", FULL)
    assert (result["outcome"], result.get("inconclusive")) == ("unsupported", None)

import pytest

from tests.frameworks.support import (
    assert_reproduces,
    list_failed_musts,
    list_published_musts,
    require_modules,
)
from tests.postgres.cluster import find_free_port

pytestmark = require_modules("strands", "moto")


def test_file_store_gives_the_published_results(tmp_path):
    """Few transcript checks: the framework is slow to read the large sessions of the others."""
    selectors = ("strands", "crashes.full-disk", "transcript:ordinary_values_round_trip")
    selectors += ("transcript:killed_delete_spares_the_others_and_can_be_repeated",)
    options = (f"--only={selector}" for selector in selectors)
    failed = list_failed_musts("examples/strands_files.py", tmp_path, *options)
    assert failed == list_published_musts("strands_files.py")


def test_s3_store_gives_the_published_results(tmp_path, monkeypatch):
    """A part of the quick profile, since each request to the mock takes milliseconds."""
    from moto.server import ThreadedMotoServer

    port = find_free_port()
    monkeypatch.setenv("S3_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    selectors = ("strands.agent", "strands.message", "strands.multi-agent", "strands.restore")
    selectors += ("strands:ordinary_states_round_trip:codec-markers",)
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        options = (f"--only={selector}" for selector in selectors)
        failed = list_failed_musts("examples/strands_s3.py", tmp_path, "-n1", *options)
    finally:
        server.stop()
    assert failed == list_published_musts("strands_s3.py")


@pytest.mark.parametrize("script", ["strands_files_faults.py", "strands_s3_faults.py"])
def test_faults_are_reproduced_without_the_kit(script):
    assert_reproduces(script)

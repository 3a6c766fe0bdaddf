"""Calling an adapter's `cleanup` for the locations of workers that hung, crashed or were killed."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from sessiontck.supervisor import ProcessSupervisor

_TIMEOUT_SECONDS = 10


def register_cleanup(run_directory: Path, spec: str, scratch: Path, worker_id: str = "") -> None:
    """From a worker: any location that stays in `scratch` needs the cleanup of target `spec`."""
    path = run_directory / f"{worker_id}-{os.urandom(8).hex()}.cleanup"
    path.write_text(json.dumps([spec, str(scratch)]))


def clean_up_orphaned_locations(supervisor: ProcessSupervisor, worker_id: str = "") -> None:
    """Clean up after one worker that has ended or, without `worker_id`, kill all and clean up.

    The hook runs in a process of its own, since the store may hang or crash again. A registration
    stays until that process has ended, so the end of the run repeats an attempt that timed out.
    """
    for registration in list(supervisor.directory.glob(f"{worker_id or '*'}-*.cleanup")):
        try:
            spec, scratch = json.loads(registration.read_text())
        except ValueError:  # The worker was killed as it wrote, before any check.
            continue
        if locations := list(map(str, Path(scratch).glob("tck_*"))):
            if not worker_id:
                supervisor.kill_all()
            command = [sys.executable, "-P", "-m", __name__, spec, *locations]
            process = supervisor.start_process(command)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TIMEOUT_SECONDS)
                registration.unlink()
            supervisor.kill_process(process)


def _main(spec: str, *locations: str) -> None:
    from sessiontck.conformance.harness.targets import load_target

    target = load_target(spec)
    if cleanup := target.adapter.cleanup:
        for location in locations:
            with suppress(Exception):
                target.runtime.event_loop.await_if_needed(cleanup(Path(location)))
    os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])

"""A user at a shell, in a directory of their own."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sessiontck.spec.validation import get_validator

SCRIPTS = Path(sysconfig.get_path("scripts"))

# What the tests select. `stores.Backwards` fails ORDER, and passes ABSENT.
ORDER = "transcript:append_adds_at_the_end"
ORDER_REQUIREMENT = "transcript.append"
ABSENT = "transcript:absent_session_reads_as_empty"
NUL = "transcript:awkward_text_is_accepted:nul"
"""A check of a SHOULD, which `stores.RefusesNul` breaks."""
DELETE = "transcript:delete_removes_that_session_only"
"""Needs the optional `delete`, which no store here has."""


def select_only(*selectors):
    return [f"--only={selector}" for selector in selectors]


class CompletedRun(NamedTuple):
    status: int
    output: str
    report: dict | None = None

    @property
    def outcomes(self):
        return [result["outcome"] for result in self.report["results"]]

    @property
    def by_adapter(self):
        return {result["adapter"]: result for result in self.report["results"]}


class User:
    def __init__(self, root):
        self.directory, self.temporary = root / "project", root / "tmp"
        self.directory.mkdir()
        self.temporary.mkdir()
        shutil.copy(Path(__file__).with_name("stores.py"), self.directory)
        self.spared_pids = set()
        """The ids of processes that are meant to outlive a run."""
        self.environment = {
            **{name: value for name, value in os.environ.items() if "PYTEST" not in name},
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "TMPDIR": str(self.temporary),
            "TEST_RUN": str(root),
        }

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def start(self, *words, cwd=".", **variables):
        return subprocess.Popen(
            words,
            cwd=self.directory / cwd,
            env={**self.environment, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    def wait_for_exit(self, process):
        output = process.communicate("typed ahead\n", timeout=90)[0]
        assert "Traceback" not in output, output
        return CompletedRun(process.returncode, output)

    def call(self, *words, **options):
        return self.wait_for_exit(self.start(*words, **options))

    def run(self, *arguments, **options):
        """`sessiontck run`, whose report must meet its schema and which must leave nothing."""
        path = self.directory / "last-report.json"
        path.unlink(missing_ok=True)
        completed = self.call("sessiontck", "run", *arguments, f"--report={path}", **options)
        if path.exists():
            completed = completed._replace(report=json.loads(path.read_bytes()))
            assert get_validator("report").find_error(completed.report) is None
        self.assert_nothing_is_left()
        return completed

    def pytest(self, *arguments, plugins=(), **options):
        # Loading only ours saves the start-up of whatever else is installed.
        named = [f"-p{name}" for name in ("sessiontck", "no:cacheprovider", "no:tmpdir", *plugins)]
        words = [sys.executable, "-m", "pytest", *named, *arguments]
        return self.start(*words, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **options)

    def assert_nothing_is_left(self):
        assert wait_until(lambda: not self.list_processes(), 30), self.list_processes()
        assert list(self.temporary.iterdir()) == []

    def list_processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_RUN") == self.environment["TEST_RUN"]:
                    found.append(process)
        return [process for process in found if process.pid not in self.spared_pids]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met

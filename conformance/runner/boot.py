"""Named with `-p` by `sessiontck run`. Only a worker goes on to import the checks."""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    if worker_input := getattr(config, "workerinput", {}).get("sessiontck"):
        from sessiontck.conformance.runner.worker import Worker

        config.pluginmanager.register(Worker(worker_input))

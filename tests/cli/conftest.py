from contextlib import suppress

import psutil
import pytest

from tests.cli.user import User


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    for process in user.list_processes():
        with suppress(psutil.Error):
            process.kill()

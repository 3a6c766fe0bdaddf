import threading

import pytest
import uvicorn

from sessiontck.adapters.remote.server import Server, create_listener
from sessiontck.adapters.remote.tokens import Tokens
from tests.remote.support import SCOPED, TOKEN


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Our server, on a thread."""
    server = Server(tmp_path_factory.mktemp("host") / "data", Tokens({TOKEN: "*", SCOPED: ["a"]}))
    listener = create_listener("127.0.0.1", 0)
    server.port = listener.getsockname()[1]
    running = uvicorn.Server(uvicorn.Config(server, log_config=None, ws="none"))
    thread = threading.Thread(target=running.run, args=[[listener]])
    thread.start()
    yield server
    running.should_exit = True
    thread.join()


@pytest.fixture
def url(host, tmp_path):
    """A store that is empty."""
    return f"http://127.0.0.1:{host.port}/stores/{tmp_path.name}"

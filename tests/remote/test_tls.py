"""The client, the raw requests and Schemathesis trust the same certificate authorities."""

import subprocess
import threading

import pytest
import uvicorn

from sessiontck.adapters.remote.server import create_listener
from sessiontck.adapters.remote.targets import from_url
from sessiontck.spec.errors import InvalidInput, Unavailable
from tests.remote.support import TOKEN
from tests.test_false_alarms import get_outcomes

VARIABLES = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]
CLIENT = "transcript:future_messages_are_read"
RAW_REQUESTS = "transcript:stores_share_nothing"
SCHEMATHESIS = [
    "transcript:valid_requests_get_documented_replies",
    "transcript:links_lead_to_what_was_written",
]


@pytest.fixture(scope="module")
def tls_server(host, tmp_path_factory):
    """The URL of our server behind TLS, and the self-signed certificate that it presents."""
    directory = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    certificate, listener = directory / "certificate.pem", create_listener("127.0.0.1", 0)
    url = f"https://127.0.0.1:{listener.getsockname()[1]}/stores/{{store}}"
    files = {"ssl_certfile": certificate, "ssl_keyfile": directory / "key.pem"}
    server = uvicorn.Server(uvicorn.Config(host, log_config=None, ws="none", **files))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    yield url, str(certificate)
    server.should_exit = server.force_exit = True
    thread.join()


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    monkeypatch.setenv("SESSIONTCK_TOKEN", TOKEN)
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)


@pytest.mark.parametrize("variable", VARIABLES)
def test_every_kind_of_request_trusts_a_private_ca_only_while_it_is_named(
    tls_server, monkeypatch, variable
):
    url, certificate = tls_server
    monkeypatch.setenv(variable, certificate)
    adapter = from_url(url)
    for selector in (CLIENT, RAW_REQUESTS, *SCHEMATHESIS):
        assert get_outcomes(adapter, selector) == {"passed"}, selector
    monkeypatch.delenv(variable)
    for selector in (CLIENT, RAW_REQUESTS, SCHEMATHESIS[0]):
        assert get_outcomes(adapter, selector) == {"failed"}, selector
    with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
        from_url(url)


def test_a_missing_bundle_is_named(tls_server, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    with pytest.raises(InvalidInput, match=r"REQUESTS_CA_BUNDLE=.*absent\.pem"):
        from_url(tls_server[0])

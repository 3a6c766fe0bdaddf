import socket
from urllib.parse import urlsplit

import pytest

from sessiontck.spec.errors import InvalidInput, Unavailable

DSNS = [
    *(
        f"postgresql://localhost:secretA{separator}secretB@127.0.0.1:PORT/postgres"
        for separator in ["", "/", "@", "?", "#", ":", ",", " ", "%", "%ff", "%2F", "\udcff"]
    ),
    "postgresql://127.0.0.1:PORT/secretB@127.0.0.1/postgres?user=tck&password=secretC",
    "postgresql://tck:secretA@localhost:PORT/secretB@127.0.0.1/postgres",
    "postgresql://tck:secretA@secretB/secretC@127.0.0.1:PORT/postgres",
    "postgresql://tck:secretA/postgres",
    "postgresql://127.0.0.1:PORT/postgres?password=secretA&secretB",
    "postgresql://127.0.0.1:PORT?password=secretA@secretB",
    "postgresql://secretA:secretA@127.0.0.1:PORT/postgres",
    "postgresql+psycopg://tck:secretA@127.0.0.1:PORT/postgres",
    "host=127.0.0.1 port=PORT password=secretA secretB",
    "host=127.0.0.1 port=PORT password='secretA",
    "host=127.0.0.1 port=PORT password=secretA user= password=secretB",
    "host=127.0.0.1;port=PORT;password=secretA",
    "host=tck:secretA@127.0.0.1 port=PORT",
]


@pytest.fixture(autouse=True)
def _resolve_only_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **keywords):
        if host != "localhost":
            raise socket.gaierror(socket.EAI_NONAME, "unknown host")
        return resolve("127.0.0.1", *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setenv("PGGSSENCMODE", "disable")


@pytest.mark.parametrize("template", DSNS, ids=ascii)
def test_password_reaches_no_error(postgres, server, schema, template):
    dsn = template.replace("PORT", str(urlsplit(server).port))
    for function in (postgres.stores.PostgresTranscripts, postgres.stores.drop):
        with pytest.raises((InvalidInput, Unavailable)) as raised:
            function(schema, dsn=dsn)
        assert "secret" not in repr(raised.value)
        assert (raised.value.__cause__, raised.value.__context__) == (None, None)


def test_unambiguous_dsn_keeps_reason(postgres, server, schema):
    dsn = server.replace(urlsplit(server).password, "secret%2F")
    with pytest.raises(Unavailable, match='authentication failed for user "tck"'):
        postgres.stores.PostgresTranscripts(schema, dsn=dsn)

"""The client, behind a proxy that fails in each way that real ones do."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from sessiontck.adapters.remote.client import (
    RemoteLifecycle,
    RemoteRows,
    RemoteSnapshots,
    RemoteTranscripts,
)
from sessiontck.conformance.suites.snapshots.support import make_snapshot
from sessiontck.reference import codec
from sessiontck.spec.errors import InvalidInput, StoreError, Unavailable
from sessiontck.spec.routes import JSON, PROBLEM
from tests.remote.support import TOKEN, send_request

M1 = {"text": "m1"}
ROW = {"id": "s", "tags": [], "createdAt": 1, "lastActiveAt": 1}
ENTRY = {"entryId": "e1", "type": "message", "data": M1, "createdAt": 1}


class Proxy(BaseHTTPRequestHandler):
    """Applies the next of the server's `faults` to each request, or else forwards it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.client_address, self.path, self.headers))
        (self.server.faults.pop(0) if self.server.faults else pass_through)(self)

    do_POST = do_PUT = do_DELETE = do_GET

    def forward_request(self):
        return send_request(
            self.command, self.server.origin + self.path, self.body, dict(self.headers)
        )

    def send_reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def pass_through(proxy):
    result = proxy.forward_request()
    headers = {
        "Content_Type": result.headers.get("Content-Type"),
        "ETag": result.headers.get("ETag"),
    }
    proxy.send_reply(result.status, result.data, **headers)


def drop_reply(proxy):
    proxy.forward_request()
    proxy.close_connection = True


def stall_reply(proxy):
    drop_reply(proxy)
    proxy.rfile.read(1)  # Block until the client times out.


def make_truncation_fault(length):
    def truncate_reply(proxy):
        drop_reply(proxy)
        proxy.send_reply(200, b'[{"text"', Content_Length=length, Content_Type=JSON)

    return truncate_reply


def make_reply_fault(status, body=b"", media_type=JSON, **headers):
    return lambda proxy: proxy.send_reply(status, body, Content_Type=media_type, **headers)


def make_late_error_fault(status):
    return lambda proxy: (proxy.forward_request(), proxy.send_reply(status))


LOST_REPLIES = {
    "dropped": drop_reply,
    "time-out": stall_reply,
    "cut body": make_truncation_fault(100),
    "cut body of no stated length": make_truncation_fault(None),
    "504 after the write": make_late_error_fault(504),
}
FAILURES = {
    **LOST_REPLIES,
    "503": make_reply_fault(503, b'{"title": "Failover", "status": 503}', PROBLEM),
    "a proxy's 404": make_reply_fault(404, b"<h1>Not Found</h1>", "text/html"),
    "a router's 404": make_reply_fault(404, b'{"title": "Not Found", "status": 404}', PROBLEM),
    "a sign-in page": make_reply_fault(200, b"<h1>Sign in</h1>", "text/html"),
    "200 with null": make_reply_fault(200, b"null"),
    "200 with nothing": make_reply_fault(200),
    "a redirect": make_reply_fault(302, Location="/elsewhere"),
}


@pytest.fixture
def proxy(url):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        parts = urlsplit(url)
        server.origin = f"http://{parts.netloc}"
        server.url = f"http://127.0.0.1:{server.server_port}{parts.path}"
        server.faults, server.seen = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def get_timeout(fault):
    return 0.05 if fault is stall_reply else 30


@pytest.mark.requirement("http.failure-is-not-absence")
@pytest.mark.parametrize("fault", FAILURES.values(), ids=FAILURES)
def test_a_failure_is_never_absence_or_success(proxy, url, fault):
    with RemoteSnapshots(url, token=TOKEN) as direct:
        direct.save(make_snapshot("m1"))
        # Queue extra faults: a request that has timed out may consume one late.
        proxy.faults[:] = [fault] * 100
        for kind, operation, *arguments in [
            (RemoteSnapshots, "load", "s"),
            (RemoteSnapshots, "list"),
            (RemoteSnapshots, "delete", "other"),
            (RemoteTranscripts, "read", "s"),
            (RemoteTranscripts, "append", "s", [M1]),
            (RemoteRows, "get_session", "s"),
            (RemoteLifecycle, "get_record", "s"),
        ]:
            store = kind(proxy.url, token=TOKEN, timeout=get_timeout(fault), retries=1)
            with store, pytest.raises(Unavailable):
                getattr(store, operation)(*arguments)
        assert direct.load("s") == make_snapshot("m1")


@pytest.mark.requirement("http.failure-is-not-absence")
@pytest.mark.parametrize("suffix", ["/v2", "/sessions", "/rows"])
def test_a_wrong_url_is_no_empty_store(url, suffix):
    for kind, read in [(RemoteSnapshots, "load"), (RemoteTranscripts, "read")]:
        with kind(url + suffix, token=TOKEN) as store, pytest.raises(StoreError):
            getattr(store, read)("s")


@pytest.mark.requirement("http.retries-idempotent")
@pytest.mark.parametrize("fault", LOST_REPLIES.values(), ids=LOST_REPLIES)
def test_an_append_whose_reply_is_lost_is_not_sent_again(proxy, url, fault):
    done = threading.Event()
    proxy.faults[:] = [lambda handler: (fault(handler), done.set())]
    store = RemoteTranscripts(proxy.url, token=TOKEN, timeout=get_timeout(fault))
    with store, pytest.raises(Unavailable):
        store.append("s", [M1])
    assert done.wait(30)
    with RemoteTranscripts(url, token=TOKEN) as direct:
        assert direct.read("s") == [M1]


@pytest.mark.requirement("http.retries-idempotent")
def test_what_is_idempotent_survives_lost_replies(proxy):
    with RemoteRows(proxy.url, token=TOKEN) as rows:
        rows.create_session(ROW)
        proxy.faults[:] = [drop_reply, make_late_error_fault(503)]
        assert rows.append_entry("s", ENTRY) == 0
        proxy.faults[:] = [make_truncation_fault(100)]
        assert rows.get_entry_count("s") == 1
    with RemoteSnapshots(proxy.url, token=TOKEN) as snapshots:
        proxy.faults[:] = [drop_reply]
        snapshots.save(make_snapshot("m1"))
        snapshots.save(make_snapshot("m1 m2"))
        proxy.faults[:] = [drop_reply]
        with pytest.raises(Unavailable):  # A second delivery would say that there was none.
            snapshots.delete("s")


def test_arguments_may_be_named_as_in_the_contract(url):
    with RemoteRows(url, token=TOKEN) as rows:
        rows.create_session(row=ROW)
        rows.touch_session("s", None, 2, pinned=True, title="Named")
        result = rows.get_session(session_id="s")
        assert (result["lastActiveAt"], result["pinned"], result["title"]) == (2, True, "Named")
        with pytest.raises(TypeError, match="titel"):
            rows.touch_session("s", None, 2, titel="Misspelt")
        with pytest.raises(TypeError, match="too many"):
            rows.get_session("s", "t")


def test_unavailable_carries_the_status(proxy):
    proxy.faults[:] = [FAILURES["503"]] * 9
    with RemoteTranscripts(proxy.url) as store, pytest.raises(Unavailable) as raised:
        store.read("s")
    assert (raised.value.status, len(proxy.seen)) == (503, 3)


def test_a_server_that_is_down_is_unavailable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        store = RemoteTranscripts(f"http://127.0.0.1:{closed.getsockname()[1]}")
        with store, pytest.raises(Unavailable, match="no reply") as raised:
            store.append("s", [M1])
    assert raised.value.status is None


def test_one_oversized_message_refuses_the_whole_batch(proxy):
    with RemoteTranscripts(proxy.url, token=TOKEN) as store:
        with pytest.raises(InvalidInput, match=r"messages\[1\].*64 MiB"):
            store.append("s", [M1, {"text": "x" * codec.MAX_BYTES}, M1])
        proxy.faults[:] = [make_reply_fault(413, b"<h1>Too large</h1>", "text/html")]
        with pytest.raises(InvalidInput):
            store.append("s", [M1, M1, M1])
        assert store.read("s") == []


@pytest.mark.requirement("http.ids-encoded")
def test_reserved_characters_reach_their_own_session(url):
    ids = ["a", "a/b", "a?x", "a#x", "a%2Fb", "a b", "a+b", "{id}", "../a", "a\n", "é", "..."]
    with RemoteTranscripts(url, token=TOKEN) as store:
        for id in ids:
            store.append(id, [{"id": id}])
        assert [store.read(id) for id in ids] == [[{"id": id}] for id in ids]
        assert sorted(store.list_ids()) == sorted(ids)


@pytest.mark.requirement("http.ids-encoded")
@pytest.mark.parametrize("id", [".", "..", "", "\ud800", "x" * 257, None], ids=range(6))
def test_an_id_that_no_url_can_carry_is_never_sent(proxy, id):
    with RemoteTranscripts(proxy.url) as store, pytest.raises(InvalidInput):
        store.delete(id)
    with RemoteRows(proxy.url) as rows, pytest.raises(InvalidInput):
        rows.create_session(ROW | {"id": id})
    with RemoteSnapshots(proxy.url) as snapshots, pytest.raises(InvalidInput):
        snapshots.load("recent")
    assert proxy.seen == []


def test_getters_are_asked_at_each_call_on_one_connection(proxy):
    tokens, workspaces = iter(["stale", TOKEN]), iter(["a", None])
    with RemoteSnapshots(
        proxy.url,
        token=lambda: next(tokens),
        workspace=lambda: next(workspaces),
        headers=lambda: {"X-Trace": str(len(proxy.seen))},
        user_id="ada",
    ) as store:
        with pytest.raises(Unavailable, match="401"):
            store.list()
        assert store.list() == []
    addresses, paths, headers = zip(*proxy.seen, strict=True)
    assert len(set(addresses)) == 1
    assert [path.rpartition("/")[2] for path in paths] == ["a", "default"]
    sent = [(header_map["X-Trace"], header_map["X-Otto-User-Id"]) for header_map in headers]
    assert sent == [("0", "ada"), ("1", "ada")]


@pytest.mark.parametrize("host", ["127.0.0.1:port", "me:secret@127.0.0.1:99999", "[::1"])
def test_a_malformed_url_is_refused_and_not_shown(host):
    with pytest.raises(InvalidInput, match="malformed") as raised:
        RemoteTranscripts(f"http://{host}/stores/main")
    assert "secret" not in str(raised.value)


def test_a_user_id_cannot_add_a_header(proxy):
    store = RemoteTranscripts(proxy.url, user_id="ada\r\nX-Admin: 1")
    with store, pytest.raises(InvalidInput):
        store.read("s")
    assert proxy.seen == []


@pytest.mark.requirement("http.token-unreported")
@pytest.mark.parametrize("token", [TOKEN, f"{TOKEN}\n"])
def test_no_error_holds_the_token(proxy, token):
    echo = {"title": "No", "status": 401, "detail": f"{token} is\x1b[2J unknown"}
    proxy.faults[:] = [make_reply_fault(401, json.dumps(echo).encode(), PROBLEM)]
    with RemoteTranscripts(proxy.url, token=token) as store, pytest.raises(StoreError) as raised:
        store.read("s")
    assert TOKEN not in str(raised.value)
    assert str(raised.value).isprintable()

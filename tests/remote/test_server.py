"""The reference server's behaviour beyond the checks that `test_targets.py` runs on it."""

import io
import json
import random
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from sessiontck.adapters.remote import message_size
from sessiontck.adapters.remote.bodies import SMALL_BYTES, LargeBodies
from sessiontck.adapters.remote.client import RemoteSnapshots, RemoteTranscripts
from sessiontck.adapters.remote.hosting import MAX_IDLE, HostedSnapshots
from sessiontck.adapters.remote.server import create_listener
from sessiontck.adapters.sqlite.stores import SqliteTranscripts
from sessiontck.conformance.suites.snapshots.support import make_snapshot
from sessiontck.reference import codec
from sessiontck.spec.errors import InvalidInput
from sessiontck.spec.routes import MAX_BODY_BYTES, ROUTES
from tests.cli.user import wait_until
from tests.remote.support import AUTHORISED, SCOPED, TOKEN, run_cli, send_request, start_server

M1 = {"text": "m1"}


def send_raw(url, method, target, body=None, **headers):
    """Send a request without normalizing `target`, and return its status."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, target, body, AUTHORISED | headers)
        return connection.getresponse().status


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


@pytest.mark.requirement("http.server-confined")
def test_it_listens_on_the_loopback_and_prints_a_token_of_its_own(tmp_path):
    scopes = tmp_path / "tokens.json"
    scopes.write_text(json.dumps({SCOPED: ["a"]}), "utf-8-sig")
    with start_server(tmp_path / "data", f"--tokens={scopes}", token=None) as (process, template):
        token = process.stdout.readline().removeprefix("Token: ").strip()
        url = template.format(store="main")
        assert url.startswith("http://127.0.0.1:")
        assert send_request("GET", f"{url}/capabilities", headers={}).status == 401
        with RemoteSnapshots(url, token=SCOPED, workspace="a") as scoped:
            scoped.save(make_snapshot("m1"))
        with RemoteSnapshots(url, token=token, workspace="a") as full:
            assert full.list() == ["s"]


def test_an_empty_host_does_not_mean_every_address():
    with pytest.raises(InvalidInput, match="host is empty"):
        create_listener("", 0)


@pytest.mark.parametrize("text", ["{", "[]", '{"secret": "ab"}', '{"secret two": "*"}'])
def test_a_bad_file_of_tokens_stops_it_without_showing_them(tmp_path, text):
    (tmp_path / "tokens.json").write_text(text)
    result = run_cli("serve", "--port=0", "--tokens=tokens.json", cwd=tmp_path)
    assert result.returncode == 2
    assert "token" in result.stdout
    assert "secret" not in result.stdout


@pytest.mark.requirement("http.server-confined")
def test_no_name_escapes_the_data_directory(host, url):
    sentinel = host.stores.data.parent / "sentinel"
    sentinel.write_text("kept")
    for name in ["..", "%2E%2E", "..%2Fsentinel", "..%5Csentinel", "tck_%2F..%2F..", "%00"]:
        assert send_raw(url, "POST", f"/stores/{name}/transcripts/{name}", b"[{}]") == 204
        assert send_raw(url, "DELETE", f"/stores/{name}/transcripts/{name}") == 204
        assert send_raw(url, "GET", f"/stores/{name}/lifecycle/archives/..%2F..%2F{name}") == 404
        assert send_raw(url, "DELETE", f"/stores/{name}/scratch") < 500
    assert {path.name for path in sentinel.parent.iterdir()} == {"data", "sentinel"}
    assert sentinel.read_text() == "kept"


def test_reading_makes_no_store_and_only_scratch_is_dropped(host, url):
    before = set(host.stores.data.iterdir())
    scratch = f"{url.rpartition('/')[0]}/tck_1"
    with (
        RemoteTranscripts(url, token=TOKEN) as kept,
        RemoteTranscripts(scratch, token=TOKEN) as tck,
    ):
        tck.append("s", [M1])
        assert send_request("DELETE", f"{scratch}/scratch").status == 204
        assert tck.read("s") == kept.read("s") == []
        assert set(host.stores.data.iterdir()) == before
        kept.append("s", [M1])
        assert send_request("DELETE", f"{url}/scratch").status == 400
        assert kept.read("s") == [M1]


@pytest.mark.requirement("http.server-limits")
def test_open_stores_are_bounded(host, url):
    for number in range(MAX_IDLE + 10):
        assert send_request("POST", f"{url}-{number}/transcripts/s", b"[{}]").status == 204

    def open_databases():
        files = [file.path for file in psutil.Process().open_files()]
        return sum(
            path.startswith(str(host.stores.data)) and path.endswith(".db") for path in files
        )

    # The last surplus one is closed after the reply.
    assert wait_until(lambda: open_databases() == MAX_IDLE)
    assert send_request("GET", f"{url}-0/transcripts/s").json() == [{}]


@pytest.mark.requirement("http.server-limits")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process's memory")
def test_huge_and_deep_bodies_are_refused_under_a_memory_cap(tmp_path):
    with start_server(tmp_path) as (process, url):
        target = "/stores/main/transcripts/s"
        assert send_raw(url, "POST", target, b"[{}]") == 204
        server = psutil.Process(process.pid)
        cap = server.memory_info().data + 128 * 2**20
        server.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        assert send_raw(url, "POST", target, **{"Content-Length": MAX_BODY_BYTES + 1}) == 413
        of_unknown_length = (bytes(2**20) for _ in range((MAX_BODY_BYTES >> 20) + 1))
        assert send_raw(url, "POST", target, of_unknown_length) == 413
        for depth in (300, 900, 10**6):
            deep = b'{"a":' * depth + b"1" + b"}" * depth
            assert send_raw(url, "POST", target, b"[%s]" % deep) == 400
            assert send_raw(url, "PUT", "/stores/main/lifecycle/records/k", deep) == 400
            assert (
                send_raw(url, "PATCH", "/stores/main/rows/sessions/s", b'{"tags":%s}' % deep) == 400
            )
        assert send_request("GET", url.format(store="main") + "/transcripts/s").json() == [{}]


@pytest.mark.requirement("http.server-limits")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process's memory")
def test_oversized_message_is_refused_without_being_decoded(tmp_path):
    message = b'{"text":"\\ud83d","items":[%s{}]}' % (b"{}," * (codec.MAX_BYTES // 3))
    with start_server(tmp_path) as (process, url):
        target = "/stores/main/transcripts/s"
        assert send_raw(url, "POST", target, b"[{}]") == 204
        server = psutil.Process(process.pid)
        cap = server.memory_info().data + 64 * 2**20
        server.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        assert send_raw(url, "POST", target, b"[{},%s]" % message) == 400
        assert send_raw(url, "POST", target, b"[%s" % message) == 400


def is_size_accepted(route_id, body, tmp_path):
    with (tmp_path / "scratch").open("w+b") as scratch_file:
        try:
            message_size.check_message_sizes(ROUTES[route_id], io.BytesIO(body), scratch_file)
        except InvalidInput:
            return False
    return True


@pytest.mark.requirement("http.server-limits")
@pytest.mark.parametrize("chunk_bytes", [1, 7, 2**20])
@pytest.mark.parametrize(
    ("route_id", "make_body"),
    [
        ("transcript.append", lambda message: [message, message]),
        ("snapshots.save", lambda message: {"id": "s", "entries": [{"message": message}] * 2}),
        ("snapshots.save", lambda message: {"entries": [{"replacement": [message, message]}]}),
        ("rows.append_entry", lambda message: {"entryId": "e", "data": {"message": message}}),
        ("rows.append_entries", lambda message: [{"data": {"replacement": [message] * 2}}] * 2),
        ("rows.create_session", lambda row: row),
        ("lifecycle.append_event", lambda event: event),
    ],
)
def test_size_check_agrees_with_the_codec(monkeypatch, tmp_path, route_id, make_body, chunk_bytes):
    message = {"a b": [{}, 1.5, None], "text": 'caf\u00e9 "\\" \n\0 \u4e16\U0001f600 \\u0041\\'}
    size = len(codec.encode(message))
    body = json.dumps(make_body(message), indent=2).encode("utf-8-sig")
    monkeypatch.setattr(message_size, "_CHUNK_BYTES", chunk_bytes)
    for limit in (size, size - 1):
        monkeypatch.setattr(codec, "MAX_BYTES", limit)
        assert is_size_accepted(route_id, body, tmp_path) == (limit == size)


@pytest.mark.parametrize(
    ("route_id", "body", "expected"),
    [
        ("transcript.append", [{"text": "\ud83d"}] * 50, True),
        ("rows.put_blobs", [{"hash": "h", "content": "\n" * 100}], True),
        ("rows.put_blobs", [{"hash": "h", "content": [{}] * 50}], False),
        ("transcript.append", {"items": [{}] * 50}, False),
        ("snapshots.save", {"entries": [], "metadata": [{}] * 50}, False),
        ("snapshots.save", {"entries": [{"message": {}, "extra": [{}] * 50}]}, False),
    ],
)
def test_size_check_covers_the_envelope(monkeypatch, tmp_path, route_id, body, expected):
    monkeypatch.setattr(codec, "MAX_BYTES", 100)
    assert is_size_accepted(route_id, json.dumps(body).encode(), tmp_path) == expected


SECRET = "text-to-be-deleted"
RECORD = {"sessionId": "s", "updatedAt": 1}
NEXT_RECORD = {"sessionId": "next", "updatedAt": 2}
WRITE_TRANSCRIPT = [("POST", "transcripts/s", [{"text": SECRET}])]
WRITE_SNAPSHOT = [("PUT", "sessions/default/s", make_snapshot(SECRET))]
WRITE_ROWS = [
    ("POST", "rows/sessions", {"id": "s", "createdAt": 1, "lastActiveAt": 1, "tags": [SECRET]}),
    ("POST", "rows/blobs", [{"hash": "h", "content": SECRET}]),
    (
        "POST",
        "rows/sessions/s/entries",
        {
            "entryId": "e",
            "type": "compaction",
            "createdAt": 1,
            "data": {"summary": SECRET, "compactedCount": 1, "replacementHashes": ["h"]},
        },
    ),
]
WRITE_LIFECYCLE = [
    ("PUT", "lifecycle/records/k", RECORD | {"label": SECRET}),
    ("POST", "lifecycle/transcripts/s", {"text": SECRET}),
]


def send_requests(url, requests, **headers):
    for method, path, body in requests:
        reply = send_request(
            method, f"{url}/{path}", body and json.dumps(body), AUTHORISED | headers
        )
        assert reply.status < 300, reply.data


def is_secret_stored(directory):
    # Closing a database file in this process would release the server's POSIX locks.
    paths = [*directory.glob("*.db"), *directory.glob("*.db-wal")]
    return subprocess.run(["grep", "-q", SECRET, *paths]).returncode == 0


@pytest.mark.parametrize(
    ("writes", "delete"),
    [
        (WRITE_TRANSCRIPT, ("DELETE", "transcripts/s", None)),
        (WRITE_SNAPSHOT, ("DELETE", "sessions/default/s", None)),
        (WRITE_ROWS, ("DELETE", "rows/sessions/s", None)),
        (WRITE_LIFECYCLE, ("DELETE", "lifecycle/records/k", None)),
        (WRITE_LIFECYCLE, ("POST", "lifecycle/records/k/reset", NEXT_RECORD)),
        (WRITE_LIFECYCLE, ("POST", "lifecycle/maintenance", {"now": 100, "maxAgeMs": 1})),
    ],
    ids=["transcript", "snapshot", "rows", "record", "reset", "maintain"],
)
def test_deleted_text_is_gone_before_the_reply(host, url, tmp_path, writes, delete):
    send_requests(url, writes)
    assert is_secret_stored(host.stores.data / tmp_path.name)
    send_requests(url, [delete])
    assert not is_secret_stored(host.stores.data / tmp_path.name)


@pytest.mark.parametrize(
    ("writes", "overwrite"),
    [
        (WRITE_SNAPSHOT, ("PUT", "sessions/default/s", make_snapshot("m1"))),
        (WRITE_ROWS[:1], ("PATCH", "rows/sessions/s", {"tags": []})),
        (WRITE_LIFECYCLE[:1], ("PUT", "lifecycle/records/k", RECORD)),
    ],
    ids=["snapshot", "row", "record"],
)
def test_overwritten_text_is_removed_in_the_background(host, url, tmp_path, writes, overwrite):
    send_requests(url, writes)
    assert is_secret_stored(host.stores.data / tmp_path.name)
    send_requests(url, [overwrite], **{"If-Match": "*"})
    assert wait_until(lambda: not is_secret_stored(host.stores.data / tmp_path.name))


def test_copies_of_moved_rows_are_removed_in_the_background(host, url, tmp_path):
    generator = random.Random(1)
    with SqliteTranscripts(directory := host.stores.data / tmp_path.name) as store:
        for _ in range(4000):
            index = generator.randrange(60)
            text = (SECRET if index % 4 else "") + "x" * generator.randrange(300)
            store.append(f"s{index}", [{"text": text}])
    indexes = [index for index in generator.sample(range(60), 60) if index % 4]
    send_requests(url, [("DELETE", f"transcripts/s{index}", None) for index in indexes])
    assert wait_until(lambda: not is_secret_stored(directory))


def test_deleted_text_is_removed_once_a_blocking_reader_ends(host, url, tmp_path, monkeypatch):
    directory, erase = host.stores.data / tmp_path.name, host.stores.erase_deleted_text
    attempted = threading.Event()

    def record_attempt(name, contract):
        result = erase(name, contract)
        if name == tmp_path.name and not result:
            attempted.set()
        return result

    monkeypatch.setattr(host.stores, "erase_deleted_text", record_attempt)
    send_requests(url, WRITE_TRANSCRIPT)
    with closing(sqlite3.connect(directory / "transcripts.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM messages").fetchall()
        send_requests(url, [("DELETE", "transcripts/s", None)])
        assert attempted.wait(30)
        assert is_secret_stored(directory)
    assert wait_until(lambda: not is_secret_stored(directory))


@pytest.mark.requirement("http.server-limits")
def test_large_bodies_queue_for_memory_and_block_no_small_one(host, url, monkeypatch):
    large = json.dumps([{"text": "x" * SMALL_BYTES}]).encode()
    monkeypatch.setattr(host, "large_bodies", LargeBodies(host.stores.data, 2 * len(large)))
    entered, leave, perform = threading.Semaphore(0), threading.Event(), host.call_operation

    def block_large_call(route, name, arguments):
        if arguments[0] == "large":
            entered.release()
            leave.wait(30)
        return perform(route, name, arguments)

    monkeypatch.setattr(host, "call_operation", block_large_call)
    stalled = HTTPConnection(urlsplit(url).netloc)
    with closing(stalled), ThreadPoolExecutor(5) as threads:
        headers = AUTHORISED | {"Content-Length": MAX_BODY_BYTES}
        stalled.request("POST", f"{urlsplit(url).path}/transcripts/s", large, headers)
        urls = [f"{url}-{number}/transcripts/large" for number in range(5)]
        replies = [threads.submit(send_request, "POST", value, large) for value in urls]
        assert [entered.acquire(timeout=wait) for wait in (30, 30, 0.3)] == [True, True, False]
        assert send_request("POST", f"{url}/transcripts/s", b"[{}]").status == 204
        leave.set()
        assert [reply.result().status for reply in replies] == [204] * 5
    assert send_request("GET", urls[-1]).json() == json.loads(large)


@pytest.mark.requirement("http.server-responsive")
def test_no_request_waits_for_another_store_to_close(host, url, monkeypatch):
    started, finish, close = threading.Event(), threading.Event(), HostedSnapshots.close

    def slow_close(store):
        started.set()
        finish.wait(60)
        close(store)

    assert send_request("DELETE", f"{url}/sessions/default/s").status == 404
    monkeypatch.setattr(HostedSnapshots, "close", slow_close)
    try:
        for number in range(MAX_IDLE):
            assert send_request("POST", f"{url}-{number}/transcripts/s", b"[{}]").status == 204
        assert started.wait(30)
    finally:
        finish.set()


def test_if_match_takes_a_star_or_a_list(url):
    def save(text, **conditions):
        headers = AUTHORISED | {name.replace("_", "-"): value for name, value in conditions.items()}
        return send_request(
            "PUT", f"{url}/sessions/default/s", json.dumps(make_snapshot(text)), headers
        )

    assert save("m1", If_Match="*").status == 412
    first = save("m1", If_None_Match="*").headers["ETag"]
    second = save("m2", If_Match="*").headers["ETag"]
    assert save("m3", If_Match=f'"other", {first}').status == 412
    assert save("m3", If_Match='"*"').status == 412
    assert save("m3", If_Match=second, If_None_Match="*").status == 412
    assert save("m3", If_Match=f"{first}, W/{second}").status == 204
    assert send_request("GET", f"{url}/sessions/default/s").json() == make_snapshot("m3")


@pytest.mark.requirement("http.server-responsive")
def test_blocked_writers_block_no_other_request(host, url, tmp_path):
    store = RemoteTranscripts(url, token=TOKEN)
    store.append("s", [M1])
    database = host.stores.data / tmp_path.name / "transcripts.db"
    with store, ThreadPoolExecutor(80) as threads, closing(sqlite3.connect(database)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        barrier = threading.Barrier(81)
        blocked = [
            threads.submit(lambda: (barrier.wait(), store.append("s", [M1]))) for _ in range(80)
        ]
        barrier.wait()
        for _ in range(20):
            assert store.read("s") == [M1]
            assert send_request("POST", f"{url}-other/transcripts/s", b"[{}]").status == 204
        lock.rollback()
        for append in blocked:
            append.result()
        assert len(store.read("s")) == 81


@pytest.mark.requirement("http.server-responsive")
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_finishes_requests_in_flight(tmp_path):
    with (
        start_server(tmp_path) as (process, url),
        closing(HTTPConnection(urlsplit(url).netloc)) as slow,
    ):
        slow.request("POST", "/stores/main/transcripts/s", b"[", AUTHORISED | {"Content-Length": 4})
        assert send_raw(url, "POST", "/stores/main/transcripts/other", b"[{}]") == 204
        process.send_signal(signal.SIGTERM)
        assert wait_until(lambda: not is_listening(url))
        slow.send(b"{}]")
        assert slow.getresponse().status == 204
        assert process.wait(30) == 0
    assert [path.name for path in (tmp_path / "main").iterdir()] == ["transcripts.db"]

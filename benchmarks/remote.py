"""What HTTP adds to a call of each hosted contract and to a verdict, and 32 concurrent clients.

A call's baseline is the same call on local SQLite, plus a request of one message that the same
stack (urllib3, uvicorn, starlette) answers with its own body and no other work.
"""

import asyncio
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import urllib3
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from benchmarks.support.timing import Ratio, time_interleaved
from sessiontck.adapters import builtin
from sessiontck.adapters.remote import targets
from sessiontck.adapters.remote.launcher import ServerProcess
from sessiontck.adapters.remote.server import create_listener, run_server
from sessiontck.adapters.sqlite.stores import SqliteShelf
from sessiontck.reference.codec import encode
from sessiontck.reference.snapshots.whole import WholeSnapshots

LONG = 10_000
REPEATS = 60
CLIENTS, APPENDS = 32, 10_000
WORDS = ["the", "tool", "returned", "café", "naïve", '"quoted"', "line\n", "42", "function()", "🙂"]


def measure_ratios() -> Iterable[Ratio]:
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(
            ServerProcess([sys.executable, "-m", "benchmarks.remote", "{port}"])
        ) as echo_server,
        urllib3.HTTPConnectionPool("127.0.0.1", echo_server.address.port) as pool,
    ):
        echo_server.start()
        body = encode(_make_messages(1))
        echo, hop = (partial(pool.urlopen, "POST", path, body) for path in ("/echo", "/hop"))
        yield Ratio(
            "an echo by way of a thread, over a bare one", *_time_microseconds(hop, echo), "µs"
        )
        for contract in WORKLOADS:
            for scale in (1, 10):
                yield from _measure_calls(
                    contract, scale, Path(directory, f"{contract}-{scale}"), echo
                )
        yield _measure_concurrent_appends(Path(directory, "concurrent"))
        yield _measure_run(directory)


def _measure_calls(contract, scale, directory, echo):
    open_local = (
        _open_whole_snapshots if contract == "snapshots" else getattr(builtin.sqlite, contract)
    )
    with (
        closing(open_local(directory / "local")) as local,
        getattr(targets.remote, contract)(directory / "remote") as remote,
    ):
        over_http, in_process = (WORKLOADS[contract](store, scale) for store in (remote, local))
        for job in over_http:
            ours, *parts = _time_microseconds(over_http[job], in_process[job], echo, scale=scale)
            has_target = scale == 1 and job.startswith(("append", "read the last"))
            label = f"HTTP {contract}: {job}, over local + echo"
            yield Ratio(label, ours, sum(parts), "µs", at_most=1.5 if has_target else None)


def _time_microseconds(*jobs, scale=1):
    repeats = REPEATS // scale
    rounds = (lambda job=job: [job() for _ in range(repeats)] for job in jobs)
    return [seconds * 1e6 / repeats for seconds in time_interleaved(*rounds, rounds=15)]


def _make_messages(number):
    """Return `number` deterministic messages of about 400 bytes on average."""
    generator = random.Random(0)
    texts = (" ".join(generator.choices(WORDS, k=generator.randint(5, 105))) for _ in range(number))
    return [{"role": generator.choice(["user", "assistant"]), "content": text} for text in texts]


def _open_whole_snapshots(location):
    return WholeSnapshots(SqliteShelf(location))


def _prepare_transcript(store, scale):
    store.append("s", _make_messages(LONG))
    return {
        f"read the last {50 * scale} of {LONG:,}": partial(store.read, "s", 50 * scale),
        f"append {scale}": partial(store.append, "s", _make_messages(scale)),
    }


def _prepare_snapshots(store, scale):
    entries = [
        {
            "id": f"e{n}",
            "parentId": f"e{n - 1}",
            "timestamp": n,
            "type": "message",
            "message": message,
        }
        for n, message in enumerate(_make_messages(100 * scale))
    ]
    metadata = {"createdAt": 0, "tags": [], "messageCount": len(entries), "compactionCount": 0}
    clock = count()

    def save():
        changed = metadata | {"lastActiveAt": next(clock)}
        store.save({"version": 1, "id": "s", "entries": entries, "metadata": changed})

    return {
        f"save {len(entries):,} entries": save,
        f"load {len(entries):,} entries": partial(store.load, "s"),
    }


def _prepare_rows(store, scale):
    numbers, batch = count(), _make_messages(scale)

    def append(messages):
        fields = {"type": "message", "createdAt": 0}
        entries = [
            {"entryId": f"e{next(numbers)}", "data": message, **fields} for message in messages
        ]
        store.append_entries("s", entries)

    store.create_session({"id": "s", "tags": [], "createdAt": 0, "lastActiveAt": 0})
    append(_make_messages(LONG))
    tail = partial(store.load_tail_entries, "s", 50 * scale)
    return {
        f"read the last {50 * scale} of {LONG:,}": tail,
        f"append {scale}": partial(append, batch),
    }


def _prepare_lifecycle(store, scale):
    events, numbers = _make_messages(100 * scale), count()
    for event in events:
        store.append_event("s", event)

    def append():
        store.append_event("s", {"id": f"e{next(numbers)}", **events[0]})

    return {
        f"load {len(events):,} events": partial(store.load_events, "s"),
        f"append an event to {len(events):,}": append,
    }


WORKLOADS = {
    "transcript": _prepare_transcript,
    "snapshots": _prepare_snapshots,
    "rows": _prepare_rows,
    "lifecycle": _prepare_lifecycle,
}
"""Each fills a store to `scale` times the usual size, and returns the calls to time."""


def _measure_concurrent_appends(location):
    """Append concurrently. Any 5xx raises, since an append is never retried."""

    def write(client):
        with targets.remote.transcript(location) as store:
            for number in range(client, APPENDS, CLIENTS):
                store.append("s", [{"n": number}])

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(write, range(CLIENTS)))
    rate = APPENDS / (time.perf_counter() - started)
    with targets.remote.transcript(location) as store:
        stored = Counter(message["n"] for message in store.read("s"))
    once = sum(stored[number] == 1 for number in range(APPENDS))
    job = f"HTTP: {CLIENTS} clients on one session ({rate:,.0f} a second), stored once over sent"
    return Ratio(job, once, APPENDS, "appends", at_least=1)


def _measure_run(directory):
    def run(target):
        command = [sys.executable, "-m", "sessiontck", "run", target, "--profile=quick"]
        return partial(subprocess.check_output, command, cwd=directory)

    seconds = time_interleaved(run("remote"), run("sqlite"), rounds=1)
    return Ratio("CLI: `run remote --profile quick`, over `run sqlite`", *seconds, "s")


async def _echo_body(request):
    return Response(await request.body(), media_type="application/json")


async def _echo_via_thread(request):
    """Echo through a worker thread: the minimum for a server whose calls must not block others."""
    body = await asyncio.get_running_loop().run_in_executor(None, bytes, await request.body())
    return Response(body, media_type="application/json")


if __name__ == "__main__":
    routes = [
        Route("/echo", _echo_body, methods=["POST"]),
        Route("/hop", _echo_via_thread, methods=["POST"]),
    ]
    run_server(Starlette(routes=routes), create_listener("127.0.0.1", int(sys.argv[1])))

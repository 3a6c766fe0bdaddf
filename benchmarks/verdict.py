"""The time to a verdict, beside LangGraph's conformance kit. Both are timed as whole processes."""

import json
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from benchmarks.support.commands import make_command
from benchmarks.support.inputs import temp_directory
from benchmarks.support.timing import Ratio, time_interleaved

_ASYNC_SQLITE_SAVER = Path(__file__).parents[1] / "examples/langgraph_async_sqlite.py"

_ADAPTERS = """
from sessiontck import Adapter
from sessiontck.adapters.damage import make_hook
from sessiontck.adapters.memory import delete_location, open_transcripts
from sessiontck.adapters.sqlite.stores import SqliteTranscripts

sqlite = Adapter("sqlite", transcript=SqliteTranscripts, damage=make_hook(SqliteTranscripts))
lacks = ["durable", "crash_safe", "processes", "local_files"]
memory = Adapter("memory", transcript=open_transcripts, lacks=lacks, cleanup=delete_location)
"""

_PEER = """
import asyncio, os, sys, tempfile

os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"
from langgraph.checkpoint.conformance import checkpointer_test, validate

calls = 0


def count_calls(saver):
    for name in ("aput", "aput_writes", "aget_tuple", "alist", "adelete_thread"):
        def call(*arguments, method=getattr(saver, name), **keywords):
            global calls
            calls += 1
            return method(*arguments, **keywords)
        setattr(saver, name, call)
    return saver


@checkpointer_test(name=sys.argv[1])
async def saver():
    if sys.argv[1] == "memory":
        from langgraph.checkpoint.memory import InMemorySaver
        yield count_calls(InMemorySaver())
    else:
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
        with tempfile.TemporaryDirectory() as directory:
            async with AsyncSqliteSaver.from_conn_string(f"{directory}/saver.db") as opened:
                await opened.setup()
                yield count_calls(opened)


asyncio.run(validate(saver))
print(calls)
"""


def measure_ratios() -> Iterable[Ratio]:
    with temp_directory() as directory:
        (directory / "stores.py").write_text(_ADAPTERS)
        (directory / "peer.py").write_text(_PEER)
        run = partial(make_command, directory)

        def count_calls(report: str) -> int:
            results = json.loads((directory / report).read_bytes())["results"]
            return sum(result["calls"] for result in results)

        cli, plugin = "sessiontck run stores.py:", "pytest -p sessiontck --sessiontck=stores.py:"
        on_sqlite = {
            "CLI: quick": (f"{cli}sqlite --profile=quick", 5),
            "CLI: standard": (f"{cli}sqlite", 40),
            "pytest: quick": (f"{plugin}sqlite --sessiontck-profile=quick", None),
            "pytest: standard": (f"{plugin}sqlite", None),
        }
        jobs = (run(line) for line, _ in on_sqlite.values())
        peer, *seconds = time_interleaved(run("python peer.py sqlite"), *jobs, rounds=3)
        for (name, (_, max_ratio)), ours in zip(on_sqlite.items(), seconds, strict=True):
            yield Ratio(f"{name}, on SQLite, beside LangGraph's kit", ours, peer, "s", max_ratio)

        shutil.copy(_ASYNC_SQLITE_SAVER, directory / "saver.py")
        # The saver has known faults, so the status is 1.
        contract = run("sessiontck run saver.py --only=langgraph --profile=quick", 1)
        seconds = time_interleaved(contract, run("python peer.py sqlite"))
        yield Ratio("CLI: quick, on AsyncSqliteSaver, beside LangGraph's kit", *seconds, "s", 3)

        peer = run("python peer.py memory")
        ours, other = time_interleaved(
            run(f"{cli}memory --profile=quick --report=quick.json"), peer
        )
        rates = count_calls("quick.json") / ours, int(peer()) / other
        yield Ratio("CLI: quick, in memory, beside LangGraph's kit", *rates, "calls/s", at_least=10)

        profiles = "thorough", "standard"
        jobs = (run(f"{cli}sqlite --profile={name} --report={name}.json") for name in profiles)
        elapsed = zip(profiles, time_interleaved(*jobs, rounds=1), strict=True)
        each = [1e6 * seconds / count_calls(f"{name}.json") for name, seconds in elapsed]
        counts = " beside ".join(f"{name}'s {count_calls(f'{name}.json'):,}" for name in profiles)
        yield Ratio(f"CLI: on SQLite, for each call of {counts}", *each, "us", at_most=2)

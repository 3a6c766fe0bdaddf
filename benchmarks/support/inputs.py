"""Seeded conversations, and a temporary directory to store them in."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

_WORDS = ["the", "session", "store", "keeps", "each", "message", "in", "order", "and", "tool"] * 6
_WORDS += ['"quoted"', "line\n", "café", "C:\\path", "日本語", "🙂"]


def make_messages(count: int) -> list[dict]:
    """Prose, tool calls and tool results of varied length, about 1 KB each on average."""
    return Random(count).choices(_make_distinct_messages(), k=count)


@cache
def _make_distinct_messages() -> list[dict]:
    random = Random(0)

    def make_text(words):
        return " ".join(random.choices(_WORDS, k=int(random.expovariate(1 / words))))

    def make_message(id):
        call = {"toolUseId": id, "name": "search", "input": {"query": make_text(8), "limit": 10}}
        result = {"toolUseId": id, "status": "success", "content": [{"text": make_text(255)}]}
        role, *content = random.choice(
            [
                ("user", {"text": make_text(60)}),
                ("assistant", {"text": make_text(255)}),
                ("assistant", {"text": make_text(80)}, {"toolUse": call}),
                ("user", {"toolResult": result}),
            ]
        )
        return {"role": role, "content": content}

    return [make_message(f"call_{number}") for number in range(1000)]


def make_snapshot(size: int, id: str = "s") -> dict:
    """One branch, on which every 150th entry from the end is a compaction."""
    metadata = {"createdAt": 1, "lastActiveAt": size, "tags": []}
    metadata |= {"messageCount": size - size // 150, "compactionCount": size // 150}
    result = {"version": 1, "id": id, "entries": [], "metadata": metadata}
    sample = make_messages(size)
    for number, message in enumerate(sample):
        if (size - number) % 150:
            add_entry(result, type="message", message=message)
        else:
            kept = sample[max(number - 10, 0) : number]
            add_entry(
                result, type="compaction", summary="Hm.", compactedCount=140, replacement=kept
            )
    return result


def add_entry(snapshot: dict, **fields: object) -> None:
    number = len(snapshot["entries"])
    parent = {"parentId": snapshot["leafId"]} if number else {}
    snapshot["leafId"] = f"e{number}"
    snapshot["entries"].append({"id": f"e{number}", **parent, "timestamp": number, **fields})


@contextmanager
def temp_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)

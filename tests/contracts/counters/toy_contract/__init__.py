"""Named counters. Replies are named tuples, and each operation has an async name."""

from pathlib import Path
from typing import NamedTuple, Protocol

from sessiontck.spec.codec import encode_object
from sessiontck.spec.contract import Contract, Operation


class Reading(NamedTuple):
    name: str
    total: int


class Counters(Protocol):
    def increment(self, name: str, amount: int) -> None: ...

    def get_reading(self, name: str) -> Reading: ...


OPERATIONS = {
    "increment": Operation(writes=True, async_name="aincrement"),
    "get_reading": Operation({"required": ["name", "total"]}, async_name="aget_reading"),
}

CONTRACT = Contract(
    "counters", Counters, OPERATIONS, Path(__file__).with_name("requirements.md"), encode_object
)

"""The default clock and id generator, which callers can override."""

import time
import uuid
from collections.abc import Callable

Clock = Callable[[], int]
NewId = Callable[[], str]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def random_id() -> str:
    return str(uuid.uuid4())
